"""Finding the columns that hold the periods, and reading them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rollcast.forecasting.arrays import Bools, Ints
from rollcast.forecasting.ingest.doubts import fiscal_years, settle
from rollcast.forecasting.settings.data import DataSettings, DateOrder
from rollcast.forecasting.tables.labels import (
    NUMBERED,
    QUARTER_WORDS,
    Stamps,
    is_period,
    month_number,
    read_labels,
    run_on,
    unformatted,
)
from rollcast.forecasting.tables.numbers import is_number
from rollcast.forecasting.tables.table import Column, Table, a_row_of_each, combined, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import quoted

_PARTS = {
    "year": r"(fiscal |calendar |iso )?(year|yr)|jahr|année|año|ano|anno|jaar|år|rok|vuosi|год",
    "quarter": r"(fiscal )?(quarter|qtr)|quartal|trimestre",
    "month": r"(month|mon|mo|mth)( name| no| num| number)?|monat|mois|m[eê]s|mese|maand|m[åa]n[ae]d"
    r"|miesiąc|měsíc|kuukausi|месяц|(fiscal |posting )?period[eo]?",
    "week": r"(iso )?(week|wk)( no| num| number)?|woche|kw|semaine|semana",
    "day": r"day( of month)?|tag|jour|día|dia",
    "hour": r"hour|hr|stunde|heure|hora",
}
_VOTERS = 25
_LEDGER_PERIOD = r"(?:^|[^a-z])p(?:eriode?)? ?\d|^\d{4}\W?0\d\d$|^0\d\d\W"
_STEP_NAMES = r"ds|t|time|step|time step|timestep|time idx|period|index"
_TIME_NAMES = r"\b(date|datetime|timestamp|time|period|year|month|week|d[st]|datum|fecha|yyyy\w*)\b"
_CLOCK = r"([01]?\d|2[0-4])(:[0-5]\d(:[0-5]\d(\.\d+)?)?|\.[0-5]\d\.[0-5]\d)( ?[ap]m)?"
_QUARTER = f"({'|'.join(QUARTER_WORDS)})"
_SHOWN_PARTS: dict[str, Callable[[str], object]] = {
    "month": month_number,
    "quarter": re.compile(rf"(?i){_QUARTER} ?[1-4]|[1-4]\S{{0,3}} {_QUARTER}").fullmatch,
    "clock": re.compile(_CLOCK, re.IGNORECASE).fullmatch,
}


@dataclass(frozen=True)
class Periods:
    """Row r is in period `distinct[codes[r]]`. Undated steps are held as seconds since 1970.

    `numbered` labels count a ledger's periods, as P03 does, where others name months.
    """

    codes: Ints
    distinct: Stamps
    units: NDArray[Any]
    date_order: DateOrder | None = None
    numbered: bool = False

    @property
    def stamps(self) -> Stamps:
        return self.distinct[self.codes]

    @property
    def undated(self) -> bool:
        return bool(self.units[0] == "undated")

    def holding(self, rows: Bools) -> Bools:
        """The distinct periods in which any of these rows lies."""
        held = np.full(len(self.distinct), rows.all())
        if not held.all():
            held[self.codes[rows]] = True
        return held

    def counted_within(self, series: Ints) -> "Periods":
        """Undated rows as the steps of their own series."""
        return replace(self, codes=pd.Series(series).groupby(series).cumcount().to_numpy()).take(
            np.arange(len(series))
        )

    def take(self, rows: Ints) -> "Periods":
        codes, used = pd.factorize(self.codes[rows])
        return replace(self, codes=codes, distinct=self.distinct[used], units=self.units[used])


def calendar_part(column: Column) -> str | None:
    """The part of a date that the column holds, if it holds nothing else."""
    for shown, fits in _SHOWN_PARTS.items():
        if not column.is_numeric and _mostly(column, fits):
            return shown
    name = " ".join(column.words)
    part = next((part for part, pattern in _PARTS.items() if re.fullmatch(pattern, name)), None)
    form = r"\d{4}(\.0)?" if part == "year" else r"[MmPpWw]?0?\d{1,2}(\.0)?"
    return part if part and _mostly(column, lambda text: re.fullmatch(form, text)) else None


def find_time(table: Table, columns: Sequence[Column]) -> list[Column]:
    """The column of periods, or the columns of their parts; none if the table has no periods."""
    parts = {part: column for column in reversed(columns) if (part := calendar_part(column))}
    others = [column for column in columns if column not in parts.values()]
    within_day = [parts[part] for part in ("clock", "hour") if part in parts][:1]
    # The shape of a period is the slowest test, so it comes last.
    spelled = _shaped(column for column in others if not _mostly(column, is_number))
    numbered = _shaped(c for c in others if re.search(_TIME_NAMES, " ".join(c.words)) and _whole(c))
    # A date that is the same in every row says when the table was made.
    if dates := _varying(spelled) or _varying(numbered):
        finest = _finest(table, dates)
        within_year = [parts[part] for part in ("month", "quarter") if part in parts][:1]
        return [finest, *(within_year if within_year and names_years(finest) else within_day)]
    # Beside a part of a year, a column of years needs no heading that is understood.
    years = [parts["year"]] if "year" in parts else filter(holds_years, others)
    for year in years:
        within_year = [parts[part] for part in ("week", "month", "quarter") if part in parts][:1]
        if "month" in parts and "day" in parts:
            return [year, parts["month"], parts["day"], *within_day]
        unnamed = [c for c in others[:-1] if c.is_unnamed and c is not year]
        within_year = within_year or [c for c in unnamed if counts_to(c) in (4, 12, 13, 52, 53)][:1]
        if within_year or "year" in parts:
            return [year, *within_year, *[c for c in unnamed if counts_to(c) == 31][:1]]
    if spelled:
        return [spelled[0], *within_day]
    steps = [c for c in columns if re.fullmatch(_STEP_NAMES, " ".join(c.words)) and _whole(c)]
    steps += [
        parts[part] for part in ("month", "week", "day") if part in parts and _whole(parts[part])
    ]
    running = (c for c in _shaped(others) if len(c.labels) > 2 and run_on(c.labels))
    return [*steps, *running][:1] if columns[1:] else []


def holds_years(column: Column) -> bool:
    """Whether the cells are years that follow each other, whatever the heading."""
    if not _mostly(column, lambda text: re.fullmatch(r"(1[89]|20)\d\d", unformatted(text))):
        return False
    return run_on(column.labels) or column.labels.str.fullmatch(r"\d+").sum() == 1


def counts_to(column: Column) -> int:
    """12 for a column that holds each of the numbers from 1 to 12 and no other; else 0."""
    if not _mostly(column, re.compile(r"0?\d\d?").fullmatch):
        return 0
    numbers = {int(text) for text in column.labels if text.isdecimal()}
    return len(numbers) if numbers == set(range(1, len(numbers) + 1)) else 0


def names_years(column: Column) -> bool:
    return "yearly" in read_labels(pd.Index(column.sample), order=None, weekly=False).units


def read_periods(table: Table, columns: Sequence[Column], settings: DataSettings) -> Periods:
    """One column of labels, or several of their parts. Without any, each row is a step."""
    if not columns:
        rows = np.arange(len(table))
        return Periods(rows, (rows + 1).astype("M8[s]"), np.full(len(rows), "undated"))
    codes, labels = columns[0].coded if len(columns) == 1 else _joined(columns, settings)
    if settings.frequency == "undated" or (settings.frequency is None and _are_steps(labels)):
        steps = pd.to_numeric(labels.where(labels.str.fullmatch(r"-?[0-9]{1,15}")))
        stamps = pd.to_datetime(steps, unit="s").to_numpy("M8[s]")
        return Periods(codes, stamps, np.full(len(labels), "undated"))
    weekly = settings.frequency == "weekly" or "week" in columns[0].words
    read = read_labels(labels, order=settings.date_order, weekly=weekly)
    orders = read.orders
    if len(orders) > 1 and settings.frequency in ("daily", "monthly", "quarterly"):
        readings = [read_labels(labels, order=order, weekly=weekly) for order in orders]
        fitting = [
            r for r in readings if on_month_starts(r.stamps) != (settings.frequency == "daily")
        ]
        read = fitting[0] if len(fitting) == 1 else read
    if len(read.orders) > 1:
        rival = read_labels(labels, order=orders[1], weekly=weekly)
        row = int(((rival.stamps != read.stamps) & ~np.isnat(read.stamps))[codes].argmax())
        raise Unsettled(
            f"{table.place(row)}: {quoted(labels[codes[row]])} can be read {' or '.join(orders)}, "
            f"and no other date in {names(columns)} settles it.",
            f"Give --date-order {' or --date-order '.join(orders)}.",
            {"date_order": orders[0]},
        )
    read = settle(read, labels, codes, table=table, columns=columns, settings=settings)
    # Two spellings of one period get one code.
    units, kinds = pd.factorize(read.units)
    merged, _ = pd.factorize(pd.factorize(read.stamps.view(np.int64))[0] * len(kinds) + units)
    kept = a_row_of_each(merged, merged.max() + 1)
    codes = codes if len(kept) == len(merged) else merged[codes]
    numbered = labels[:_VOTERS].str.contains(_LEDGER_PERIOD, case=False).any()
    numbered = numbered or any("period" in column.words for column in columns[1:])
    order = next(iter(read.orders), None)
    return Periods(codes, read.stamps[kept], read.units[kept], order, bool(numbered))


def _joined(columns: Sequence[Column], settings: DataSettings) -> tuple[Ints, pd.Index]:
    """The parts of each period as one label, such as "2007 q1" or "10/03/2004 18:00"."""
    codes, count = combined([column.coded for column in columns], len(columns[0].cells))
    rows = a_row_of_each(codes, count)
    order = [None, *_PARTS, "clock"]
    labels = pd.Index([""] * count, dtype="str")
    for column in sorted(columns, key=lambda column: order.index(calendar_part(column))):
        part, texts = (
            calendar_part(column),
            column.labels.map(unformatted).str.replace(r"^(\d+)\.0$", r"\1", regex=True),
        )
        if part in ("quarter", "week"):
            texts = texts.str.replace(r"^(\d+)$", part[0] + r"\1", regex=True)
        elif part == "hour":
            texts = texts.str.replace(r"^(\d+)$", r"\1:00", regex=True)
        elif part == "clock":
            texts = texts.str.replace(r"^(\d+)\.(\d+)\.", r"\1:\2:", regex=True)
        else:
            texts = fiscal_years(texts, settings)
            texts = texts.str.replace(r"[ T]00:00(:00[.0]*)?$", "", regex=True)
        labels = labels + " " + texts.take(column.coded[0][rows])
    return codes, labels.str.strip()


def _finest(table: Table, dates: list[Column]) -> Column:
    """Of several date columns, the one from which the others follow."""
    if not dates[1:]:
        return dates[0]
    finest = max(dates, key=lambda column: len(column.labels))
    following = [table.columns[table.columns.index(c) + 1 :][:1] for c in dates]
    # Tables pasted side by side each have their own dates.
    own = [
        c
        for c, after in zip(dates, following, strict=True)
        if after and _mostly(after[0], is_number)
    ]
    if combined([column.coded for column in dates], len(table))[1] > len(finest.labels) or any(
        len(c.labels) > len(finest.labels) / 2 and not c.texts().equals(own[0].texts())
        for c in own[1:]
    ):
        raise Unsettled(
            f"{table.name} has several columns of dates: {names(dates)}.",
            "Choose one with --time.",
            {"time": [dates[0].name]},
        )
    return finest


def _mostly(column: Column, fits: Callable[[str], object]) -> bool:
    texts = column.sample[:_VOTERS]
    # Voting stops once it is lost, as it is in nearly every column of a wide table.
    against = (text for text in texts if not fits(text))
    enough = (len(texts) + 1) // 2
    return len(list(islice(against, enough))) < enough


def _shaped(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if _mostly(column, is_period)]


def _whole(column: Column) -> bool:
    return _mostly(
        column,
        lambda t: re.fullmatch(
            rf"-?\d+(\.0)?|\d{{4}}\.\d\d|\d{{5}}\.\d+|{NUMBERED}", unformatted(t)
        ),
    )


def _varying(columns: list[Column]) -> list[Column]:
    return [column for column in columns if len(set(column.sample)) > 1]


def _are_steps(labels: pd.Index) -> bool:
    whole = labels.str.fullmatch(r"-?[0-9]+")
    return bool(whole.mean() > 0.5 and (labels[whole].str.len() < 4).sum() > 1)


def on_month_starts(stamps: Stamps) -> bool:
    dated = stamps[~np.isnat(stamps)]
    return bool((dated == dated.astype("M8[M]")).all())
