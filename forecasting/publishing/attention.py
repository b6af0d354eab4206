"""The series that a planner should look at first, and why."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, first_and_last, observed_mean, ratio
from rollcast.forecasting.publishing.earlier import Earlier, before_this_cutoff, to_compare_with
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import INTERVALS, NARROW, WIDE, amount, series_names
from rollcast.forecasting.series.events import demand_of
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.outliers import departures

MAX_LISTED = 1000
LARGE_REVISION = 0.1
BIAS_RUN = 6
LARGE_BIAS = 0.05
NEW_OBSERVATIONS = 3


class Reason(NamedTuple):
    """`wording` is a template over a concern's fields. Amounts and shares are rounded for it."""

    title: str
    wording: str


REASONS = {
    "revision": Reason(
        "Large revision", "The forecast for {span} went from {old} to {new}{change}."
    ),
    "outside_interval": Reason(
        "Outside interval",
        "{period} came in at {actual}. The {percent}% interval was {low} to {high}.",
    ),
    "bias": Reason("Lasting bias", "Too {side} {times} times in a row, by {share} on average."),
    "new": Reason(
        "New series", "Its history starts in {period}. It is forecast at about {ahead} a period."
    ),
    "ended": Reason(
        "Ended series", "No value since {latest} in {period}, so it is no longer forecast."
    ),
    "outlier": Reason(
        "Outlier", "{period} was {value}, where about {usual} was usual. It is kept in the history."
    ),
    "fallback": Reason("Fallback", "Forecast by {model}."),
}


@dataclass(frozen=True, eq=False)
class Concern:
    """`size` is what is at stake in one period, in the data's units. `fields` describe one row."""

    kind: str
    flagged: Bools
    size: Floats
    fields: Callable[[int], dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Attention:
    """`listed` has the MAX_LISTED largest concerns: row, series, kind, fields and size, and the
    same in words as reason and detail. `counts` counts every concern by its kind,
    and `series` those that have any.
    """

    listed: pd.DataFrame
    counts: dict[str, int]
    series: int


def needing_attention(result: Result, earlier: Sequence[Earlier]) -> Attention:
    bottom = np.arange(len(result.panel)) >= hierarchy_of(result.panel).totals
    compared, scored = (
        to_compare_with(earlier, result.panel),
        before_this_cutoff(earlier, result.panel),
    )
    concerns = [_revisions(result, compared[-1])] if compared else []
    if scored:
        concerns.append(_surprises(result, scored[-1]))
    if len(scored) >= BIAS_RUN:
        concerns.append(_lasting_bias(result, scored[-BIAS_RUN:]))
    new, ended = _comings_and_goings(result, scored)
    concerns += [new, ended, _outliers(result), _fallbacks(result, new.flagged)]
    parts = []
    for number, concern in enumerate(concerns):
        rows = np.flatnonzero(concern.flagged & bottom)
        size = np.abs(np.nan_to_num(concern.size[rows]))
        parts.append(pd.DataFrame({"row": rows, "concern": number, "size": size}))
    counts = {c.kind: len(part) for c, part in zip(concerns, parts, strict=True) if len(part)}
    flagged = pd.concat(parts)
    ranked = flagged.sort_values("size", ascending=False, kind="stable").head(MAX_LISTED)
    listed = [
        (concerns[number].kind, concerns[number].fields(row))
        for number, row in zip(ranked["concern"], ranked["row"], strict=True)
    ]
    table = {
        "row": ranked["row"].to_numpy(),
        "series": series_names(result.panel.keys.iloc[ranked["row"]]).array,
        "kind": pd.array([kind for kind, _ in listed], dtype="str"),
        "fields": pd.Series([fields for _, fields in listed], dtype=object),
        "reason": pd.array([REASONS[kind].title for kind, _ in listed], dtype="str"),
        "detail": pd.array([_worded(*entry) for entry in listed], dtype="str"),
        "size": ranked["size"].to_numpy(),
    }
    return Attention(pd.DataFrame(table), counts, flagged["row"].nunique())


def _worded(kind: str, fields: dict[str, Any]) -> str:
    words = {name: amount(v) if isinstance(v, float) else v for name, v in fields.items()}
    if "share" in fields:
        words["share"] = f"{fields['share']:.0%}"
    if "change" in fields:
        words["change"] = f" ({fields['change']:+.0%})" if np.isfinite(fields["change"]) else ""
    return REASONS[kind].wording.format(**words)


def _noise(result: Result) -> Floats:
    low, high = map(result.wide, INTERVALS[NARROW])
    return (high - low) / 4


def _revisions(result: Result, last: Earlier) -> Concern:
    panel = result.panel
    before = last.still_ahead(last.read("forecast"), panel, result.horizon)
    periods = before.shape[1]
    new, old = observed_mean(result.wide()[:, :periods], axis=1), observed_mean(before, axis=1)
    # A slow seller's forecast swings by large shares that are small beside its noise.
    noise = observed_mean(_noise(result)[:, :periods], axis=1)
    large = np.abs(new - old) > np.maximum(LARGE_REVISION * np.abs(old), noise)
    ends = (panel.timeline.name(panel.length + step) for step in (0, periods - 1))
    span, change = " to ".join(dict.fromkeys(ends)), ratio(new - old, np.abs(old))

    def fields(row: int) -> dict[str, Any]:
        totals = {"old": old[row] * periods, "new": new[row] * periods}
        return {"span": span, **totals, "change": change[row]}

    return Concern("revision", large, new - old, fields)


def _surprises(result: Result, last: Earlier) -> Concern:
    actuals, (low, high) = last.actuals(result.panel), map(last.read, INTERVALS[WIDE])
    # By how far outside: one actual in twenty lies just outside by chance.
    misses = np.fmax(np.maximum(low - actuals, actuals - high), 0)
    worst = misses.argmax(axis=1)

    def fields(row: int) -> dict[str, Any]:
        cell, period = (row, worst[row]), result.panel.timeline.name(last.start + worst[row])
        interval = {"percent": WIDE, "low": low[cell], "high": high[cell]}
        return {"period": period, "actual": actuals[cell], **interval}

    return Concern("outside_interval", misses.max(axis=1) > 0, misses.max(axis=1), fields)


def _lasting_bias(result: Result, run: Sequence[Earlier]) -> Concern:
    # One step ahead only: a single surprise would put every longer forecast on the same side.
    actuals = np.stack([e.actuals(result.panel)[:, 0].copy() for e in run], axis=1)
    errors = np.stack([e.read("forecast")[:, 0].copy() for e in run], axis=1) - actuals
    share = ratio(errors.sum(axis=1), np.abs(actuals).sum(axis=1))
    lasting = (np.abs(np.sign(errors).sum(axis=1)) == len(run)) & (np.abs(share) > LARGE_BIAS)

    def fields(row: int) -> dict[str, Any]:
        side = "high" if share[row] > 0 else "low"
        return {"side": side, "times": len(run), "share": abs(share[row])}

    return Concern("bias", lasting, errors.mean(axis=1), fields)


def _outliers(result: Result) -> Concern:
    """The largest of each series in the last season."""
    panel, season = result.panel, result.panel.season
    recent = demand_of(panel)[:, -max(5 * season, 30) :]
    found = departures(recent, season=season, last=max(season, 4))
    worst = np.abs(found).argmax(axis=1)
    size = found[np.arange(len(panel)), worst]

    def fields(row: int) -> dict[str, Any]:
        column = panel.length - found.shape[1] + worst[row]
        value = panel.values[row, column]
        return {"period": panel.timeline.name(column), "value": value, "usual": value - size[row]}

    return Concern("outlier", panel.live & (size != 0), size, fields)


def _fallbacks(result: Result, new: Bools) -> Concern:
    """A new series is listed as such, and is too short for some models as a matter of course."""
    live = result.panel.live
    labels = result.table["model"].iloc[:: result.horizon].set_axis(np.flatnonzero(live))
    flagged = result.fallbacks.to_numpy().any(axis=1) & live & ~new
    doubt = _noise(result).mean(axis=1)
    return Concern("fallback", flagged, doubt, lambda row: {"model": labels[row]})


def _comings_and_goings(result: Result, earlier: Sequence[Earlier]) -> Iterator[Concern]:
    panel, name = result.panel, result.panel.timeline.name
    first, last = first_and_last(~np.isnan(panel.values))
    if earlier:
        was_forecast = earlier[-1].positions >= 0
        new, ended = ~was_forecast, was_forecast
    else:
        new = (first > 0) & (first >= panel.length - NEW_OBSERVATIONS)
        ended = (panel.counts > 0) & (last >= panel.length - 2 * (panel.grace or 1))
    new, ended = new & panel.live & (panel.counts > 0), ended & ~panel.live
    ahead, latest = result.wide().mean(axis=1), panel.values[np.arange(len(panel)), last]
    yield Concern("new", new, ahead, lambda r: {"period": name(first[r]), "ahead": ahead[r]})
    yield Concern("ended", ended, latest, lambda r: {"period": name(last[r]), "latest": latest[r]})
