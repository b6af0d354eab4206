"""What if the drivers were other than planned?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.second_table import SideTable, Source, matching
from rollcast.forecasting.ingest.spans import read_spans
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.workings import Workings
from rollcast.forecasting.series.columns import ALL
from rollcast.forecasting.series.hierarchy import TOTAL, hierarchy_of
from rollcast.forecasting.series.table import period_table
from rollcast.forecasting.series.usual import CATEGORY, NO_CATEGORY, kind_of
from rollcast.forecasting.settings.validation import suggestion
from rollcast.forecasting.tables.table import Column, folded
from rollcast.forecasting.tables.wording import quoted

FIGURES = ("plan", "scenario", "difference")


def what_if(workings: Workings, scenario: Source) -> pd.DataFrame:
    """The keys, period, plan, scenario and difference. Several series have their total first."""
    panel, plan = workings.panel, workings.forecast.mean
    if not panel.drivers:
        raise Refusal("A scenario changes drivers, and this forecast has none. Set 'drivers'.")
    other = replace(panel, drivers=_drivers(SideTable(scenario, panel), workings))
    difference = workings.finished(workings.blended_with(other)) - workings.finished(
        workings.blended
    )
    numbers = dict(zip(FIGURES, (plan, plan + difference, difference), strict=True))
    table = period_table(panel, numbers)
    addable = workings.ingested.addable and workings.settings.aggregate != "mean"
    if len(panel) == 1 or not addable or (panel.keys.iloc[0] == ALL).all():
        return table
    bottom = table["level"].iloc[-1] if hierarchy_of(panel).totals else "+".join(panel.keys)
    table = table if "level" in table else table.assign(level=bottom)
    total = table[table["level"] == bottom].groupby("period", as_index=False)[[*numbers]].sum()
    total = total.assign(**dict.fromkeys(panel.keys, ALL), level=TOTAL)
    return pd.concat([total[table.columns], table], ignore_index=True)


def _drivers(file: SideTable, workings: Workings) -> dict[str, Floats]:
    """An empty cell keeps the plan. Where lines overlap, the later one holds."""
    panel, year_start = workings.panel, workings.settings.fiscal_year_start
    keys, dates = file.keys().replace(ALL, ""), (file.period_column(), file.optional("to"))
    first, last = (read_spans(file, column, year_start) for column in dates)
    file.refuse_any(first["text"] == "", "has no period that can be read. Give one.")
    stop = last["stop"].where(last["text"] != "", first["stop"]).to_numpy()
    columns = panel.length + np.arange(workings.horizon)
    holds = (columns >= first[["start"]].to_numpy()) & (columns < stop[:, None])
    ends = " to ".join(map(panel.timeline.name, columns[[0, -1]]))
    file.refuse_any(~holds.any(axis=1), f"lies outside the forecast, {ends}. Correct or remove it.")
    pairs = matching(keys, panel.keys)
    file.refuse_unknown(keys, ~keys.index.isin(pairs["line"]), known=panel.keys)
    cells, steps = np.nonzero(holds[pairs["line"]])
    lines, rows = (pairs[name].to_numpy()[cells] for name in ("line", "row"))

    drivers = dict(panel.drivers)
    for name, column in _driver_columns(file, panel, dates).items():
        for own, values, shares in _values(file, column, name, panel):
            given = ~np.isnan(values[lines])
            at, line = (rows[given], columns[steps[given]]), lines[given]
            drivers[own] = driver = np.broadcast_to(
                drivers[own], (len(panel), columns[-1] + 1)
            ).copy()
            driver[at] = np.where(
                np.isnan(shares[line]), values[line], driver[at] * (1 + shares[line])
            )
    return drivers


def _driver_columns(
    file: SideTable, panel: Panel, dates: tuple[Column | None, ...]
) -> dict[str, Column]:
    names = list(dict.fromkeys(name.partition(CATEGORY)[0] for name in panel.drivers))
    found = {name: column for name in names if (column := file.find(name))}
    known = [*found.values(), *dates, *map(file.key_column, panel.keys), file.find("reason")]
    if others := [c.name for c in file.table.columns if c not in known and c.sample]:
        raise Refusal(
            f"{file.table.name} has the column {quoted(others[0])}, which is no driver. "
            f"{suggestion(others[0], names)}"
        )
    if not found:
        raise Refusal(f"{file.table.name} changes no driver. Add one of: {', '.join(names)}.")
    return found


def _values(
    file: SideTable, column: Column, name: str, panel: Panel
) -> list[tuple[str, Floats, Floats]]:
    """Each driver that the column sets, its values, and the changes such as -10% among them."""
    texts = column.texts()
    if name in panel.drivers:
        return [(name, *_amounts(file, column, name, panel))]
    kinds = {d.partition(CATEGORY)[2]: d for d in panel.drivers if d.startswith(name + CATEGORY)}
    chosen, absolute = texts.map(folded), np.full(len(texts), np.nan)
    file.refuse_any(
        np.asarray(~chosen.isin([*NO_CATEGORY, *map(folded, kinds)])),
        f"has a {quoted(name)} that the data lacks. Choose from: {', '.join(kinds)}, none.",
    )
    return [
        (driver, np.where(chosen == "", np.nan, chosen == folded(kind)), absolute)
        for kind, driver in kinds.items()
    ]


def _amounts(file: SideTable, column: Column, name: str, panel: Panel) -> tuple[Floats, Floats]:
    values, percent = file.numbers(column, switches=True), file.percentages(column, switches=True)
    past, plus = panel.drivers[name][:, : panel.length], column.texts().str.startswith("+")
    price = kind_of(name, past) == "price"
    # A spreadsheet drops the plus of +10%, and no price is a percentage.
    shares = np.where((percent < 0) | plus | price, percent / 100, np.nan)
    file.refuse_any(
        np.isnan(shares) & (plus | (values < 0)) & ~(past < 0).any(),
        f"has a signed amount for {quoted(column.name)}. Give the new value, or a change as -10%.",
    )
    file.refuse_any(
        np.where(np.isnan(shares), values == 0, shares <= -1) & price,
        f"leaves no {quoted(column.name)} above zero. Give the new price, or a change as -10%.",
    )
    # Typed, 20% is read as 20, which is a hundred times too much where the data says 0.2.
    fractions = np.isnan(shares) & ~np.isnan(percent) & ~(np.abs(past) > 1).any()
    return np.where(fractions, percent / 100, values), shares
