"""Planners' own numbers in place of the models'."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.second_table import matching
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.sums import so_far
from rollcast.forecasting.series.columns import ALL, find_rows, series_names
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.limits import PLANNER, limits_of, shared_out, within_limits
from rollcast.forecasting.series.spans import span_of

FOLLOWS = "follows an override at another level"
_NO_REASON = "no reason given"


@dataclass(frozen=True, eq=False)
class Overridden:
    """`reasons` is (series, horizon), None where the model's forecast stands."""

    forecast: Forecast
    reasons: np.ndarray
    findings: tuple[Finding, ...]


def apply_overrides(forecast: Forecast, overrides: pd.DataFrame, panel: Panel) -> Overridden:
    """The narrowest override comes first, and a wider one moves only what is still free."""
    hierarchy, horizon, live = hierarchy_of(panel), forecast.mean.shape[1], panel.live[:, None]
    model = np.where(live, forecast.mean, 0)
    low, high = limits_of(panel, horizon)
    low = np.maximum(low, np.minimum(panel.floor[:, None], model))
    sheet = _Sheet(panel, model.copy(), np.zeros(model.shape, bool), low, high)
    reasons, typed = np.full(model.shape, None), np.full(model.shape, np.nan)
    entries, limited, written = _entries(overrides, panel, horizon), [], []
    for tier, steps in _tiers(entries[panel.live[entries["row"]]], panel, horizon):
        missed, crowded = sheet.take(tier, steps)
        valued = tier["override"].notna()
        # What has been sold, or a limit, may stand in the way. Other overrides must not.
        if (clash := missed & crowded & valued & (tier["past"] == 0)).any():
            series, period = _first(overrides.loc[tier["line"][clash]], panel)
            raise Refusal(
                f"The override of {series} in {period} cannot be met: "
                "other overrides fix too much of that total. Change or remove one."
            )
        limited += tier["line"][missed & (~crowded | valued)].tolist()
        own = tier["row"].to_numpy()[steps.row], steps.col
        written.append((tier["line"].to_numpy()[steps.row], own))
        said = tier["override_reason"].replace("", _NO_REASON).to_numpy()[steps.row]
        reasons[own] = np.where(pd.isna(reasons[own]), said, reasons[own])
        typed[own] = np.fmax(
            typed[own], tier["override"].where(tier["months"] == 0).to_numpy()[steps.row]
        )

    wanted = hierarchy.add_up(sheet.values[hierarchy.bottom])
    summed = within_limits(Forecast(wanted), panel, fixed=sheet.fixed).mean
    for lines, own in written:
        limited += lines[~_close(summed[own], wanted[own])].tolist()
    changed = (hierarchy.add_up((summed != model)[hierarchy.bottom] * 1.0) > 0) & live
    # A number is published as it was typed, not as rounding has summed it.
    final = np.where(_close(typed, summed), typed, np.where(changed, summed, forecast.mean))
    reasons[changed & pd.isna(reasons)] = FOLLOWS
    findings = _findings(overrides, entries, limited, panel)
    return Overridden(_moved(forecast, final, pd.notna(reasons), low, high), reasons, findings)


@dataclass(frozen=True, eq=False)
class _Sheet:
    """The forecast while it is overridden. Each array is (series, horizon)."""

    panel: Panel
    values: Floats
    fixed: Bools
    low: Floats
    high: Floats

    def take(self, tier: pd.DataFrame, steps: sparse.coo_array) -> tuple[Bools, Bools]:
        """Share each entry among its free cells. Returns which entries could not be met, and
        which had cells that were fixed already."""
        hierarchy = hierarchy_of(self.panel)
        members = sparse.vstack([hierarchy.sums, sparse.eye_array(hierarchy.sums.shape[1])], "csr")
        series = members[tier["row"].to_numpy()[steps.row]].tocoo()
        alive = self.panel.live[hierarchy.totals + series.col]
        step, rows = series.row[alive], hierarchy.totals + series.col[alive]
        cells, owners, shares = (rows, steps.col[step]), steps.row[step], steps.data[step]

        def summed(values: Floats | Bools) -> Floats:
            return np.bincount(owners, values * shares, len(tier)).astype(float)

        values, fixed = self.values[cells], self.fixed[cells]
        changes = _changes(tier, summed(values), summed(values * ~fixed))
        low, high = (np.where(fixed, values, side[cells]) for side in (self.low, self.high))
        self.values[cells] = shared_out(changes, owners, values, low, high, shares)
        self.fixed[cells] = True
        return ~_close(summed(self.values[cells]), summed(values) + changes), summed(fixed) > 0


def _close(first: Floats, second: Floats) -> Bools:
    return np.isclose(first, second, rtol=1e-9, atol=1e-6)


def _entries(overrides: pd.DataFrame, panel: Panel, horizon: int) -> pd.DataFrame:
    """A row for each series and span of each line that the forecast can take now."""
    hierarchy, keys = hierarchy_of(panel), overrides[panel.keys.columns]
    single = pd.DataFrame({"line": overrides.index, "row": find_rows(panel, keys)})
    several = matching(keys[single["row"] < 0], panel.keys[hierarchy.bottom])
    lines = pd.concat(
        [single[single["row"] >= 0], several.assign(row=several["row"] + hierarchy.totals)]
    )
    places = ["override_first", "override_last", "override_months"]
    ends = panel.timeline.labels(np.array([panel.length - 1, panel.length + horizon]))
    earliest, latest = ends.to_numpy().astype("M8[M]").astype(int).tolist()
    spans = []
    for first, last, months in overrides[places].drop_duplicates().to_numpy().tolist():
        near = (panel.length, panel.length + horizon)
        if months:
            near = (earliest - months, latest + 1)
        stride = months or 1
        for begins in range(
            first + max(near[0] - first, 0) // stride * stride, min(last + 1, near[1]), stride
        ):
            columns = span_of(panel.timeline, begins, months).columns
            if columns[-1] >= panel.length and columns[0] < panel.length + horizon:
                spans.append((first, last, months, begins, columns[-1] < panel.length + horizon))
    found = pd.DataFrame(spans, columns=[*places, "first", "whole"]).astype(int)
    facts = overrides.drop(columns=keys.columns).assign(empty=(keys == "").sum(axis=1))
    facts["pattern"] = (keys == "").to_numpy(int) @ 2 ** np.arange(keys.shape[1])
    entries = (
        lines.join(facts, on="line").merge(found).rename(columns={"override_months": "months"})
    )
    # An amount cannot be shared among periods that have no forecast yet.
    return entries[(entries["whole"] > 0) | entries["override_percent"].notna()]


def _tiers(
    entries: pd.DataFrame, panel: Panel, horizon: int
) -> Iterator[tuple[pd.DataFrame, sparse.coo_array]]:
    """Sets of entries that share no cell, the narrowest first, each with its share of each step."""
    hierarchy = hierarchy_of(panel)
    level = hierarchy.levels.codes[entries["row"]]
    fineness = np.bincount(hierarchy.levels.codes)[level]
    # Neighbouring months may share a week.
    odd = entries["first"] // entries["months"].clip(1) % 2 * (entries["months"] > 0)
    order = [-fineness, -level, entries["empty"], entries["pattern"], entries["months"], odd]
    for _, tier in entries.groupby(order):
        firsts, which = np.unique(tier["first"], return_inverse=True)
        shares, past = sparse.lil_array((len(firsts), horizon)), np.zeros(len(tier))
        for number, first in enumerate(firsts):
            span = span_of(panel.timeline, first, tier["months"].iloc[0])
            ahead = span.between(panel.length, panel.length + horizon)
            shares[number, ahead.columns - panel.length] = ahead.shares
            if span.columns[0] < panel.length:
                past[which == number] = np.add(*so_far(panel, span))[tier["row"][which == number]]
        yield tier.assign(past=past), shares.tocsr()[which].tocoo()


def _changes(tier: pd.DataFrame, ahead: Floats, unfixed: Floats) -> Floats:
    """A quarter's value includes its actuals so far, and these take their share of a change."""
    to_come = np.nan_to_num(ratio(np.abs(ahead), np.abs(ahead) + tier["past"].abs()), nan=1)
    changes = (tier["override"] - tier["past"] - ahead).fillna(tier["override_change"] * to_come)
    return changes.fillna(tier["override_percent"] / 100 * unfixed).to_numpy()


def _moved(
    forecast: Forecast, final: Floats, touched: Bools, low: Floats, high: Floats
) -> Forecast:
    """Intervals move with the forecast. Whoever says zero leaves no doubt."""
    moved = forecast.moved_to(final, part=PLANNER)
    if moved.quantiles is None:
        return moved
    point, levels = final[touched][:, None], np.array(moved.levels)
    # Rounding must not carry a bound across the forecast.
    least = np.where(levels >= 0.9, point, np.minimum(low[touched][:, None], point))
    most = np.where(levels <= 0.1, point, high[touched][:, None])
    moved.quantiles[touched] = np.sort(moved.quantiles[touched].clip(least, most)) * (point != 0)
    return moved


def _findings(
    overrides: pd.DataFrame, entries: pd.DataFrame, limited: list[int], panel: Panel
) -> tuple[Finding, ...]:
    lines, expired = overrides.index, (overrides["override_stop"] <= panel.length).to_numpy()
    due, applied = (lines.isin(e["line"]) for e in (entries, entries[panel.live[entries["row"]]]))
    findings = []
    for kind, chosen, what in (
        ("overrides", applied, "Overridden"),
        ("limited_overrides", lines.isin(limited), "Overrides that events or actuals held back"),
        ("expired_overrides", expired, "Overrides for past periods have expired"),
        ("waiting_overrides", ~due & ~expired, "Overrides past the horizon are waiting"),
        ("unused_overrides", due & ~applied, "Overrides for ended series are unused"),
    ):
        if count := int(chosen.sum()):
            series, period = _first(overrides[chosen], panel)
            wording = (
                what + ": " + "{count:,} in all, such as " * (count > 1) + "{series} in {period}."
            )
            findings.append(Finding.of(kind, count, wording, series=series, period=period))
    return tuple(findings)


def _first(overrides: pd.DataFrame, panel: Panel) -> tuple[str, str]:
    """The names of the first override's series and period."""
    first = overrides.iloc[0]
    period = first["period"].replace("M", "-")
    if not first["override_months"]:
        period = panel.timeline.name(first["override_first"])
    return series_names(overrides[panel.keys.columns][:1].replace("", ALL)).iloc[0], period
