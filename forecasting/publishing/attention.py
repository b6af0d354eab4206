"""The series that a planner should look at first, and why."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, first_and_last, observed_mean, ratio
from rollcast.forecasting.publishing.earlier import Earlier, before_this_cutoff, to_compare_with
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import amount, period_names, series_names
from rollcast.forecasting.series.hierarchy import hierarchy_of

MAX_LISTED = 1000
LARGE_REVISION = 0.1
BIAS_RUN = 6
LARGE_BIAS = 0.05
OUTLIER_SPREADS = 6
NEW_OBSERVATIONS = 3
_NORMAL_UPPER_QUARTILE = 1.15


@dataclass(frozen=True, eq=False)
class Concern:
    """`size` is what is at stake in one period, in the data's units. `detail` words one row."""

    reason: str
    flagged: Bools
    size: Floats
    detail: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Attention:
    """`listed` has the MAX_LISTED largest concerns: row, series, reason, detail and size.

    `counts` counts every concern by its reason, and `series` those that have any.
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
    counts = {c.reason: len(part) for c, part in zip(concerns, parts, strict=True) if len(part)}
    flagged = pd.concat(parts)
    ranked = flagged.sort_values("size", ascending=False, kind="stable").head(MAX_LISTED)
    listed = [(concerns[n], row) for n, row in zip(ranked["concern"], ranked["row"], strict=True)]
    table = {
        "row": ranked["row"].to_numpy(),
        "series": series_names(result.panel.keys.iloc[ranked["row"]]).array,
        "reason": pd.array([concern.reason for concern, _ in listed], dtype="str"),
        "detail": pd.array([concern.detail(row) for concern, row in listed], dtype="str"),
        "size": ranked["size"].to_numpy(),
    }
    return Attention(pd.DataFrame(table), counts, flagged["row"].nunique())


def _revisions(result: Result, last: Earlier) -> Concern:
    before = last.still_ahead(last.read("forecast"), result.panel, result.horizon)
    periods = before.shape[1]
    new, old = observed_mean(result.wide()[:, :periods], axis=1), observed_mean(before, axis=1)
    # A slow seller's forecast swings by large shares that are small beside its noise.
    noise = observed_mean((result.wide("hi_80") - result.wide("lo_80"))[:, :periods], axis=1) / 4
    large = np.abs(new - old) > np.maximum(LARGE_REVISION * np.abs(old), noise)

    def detail(row: int) -> str:
        ends = (_period(result, result.panel.length + step) for step in (0, periods - 1))
        span = " to ".join(dict.fromkeys(ends))
        share = f" ({(new[row] - old[row]) / abs(old[row]):+.0%})" if old[row] else ""
        return (
            f"The forecast for {span} went from {amount(old[row] * periods)} "
            f"to {amount(new[row] * periods)}{share}."
        )

    return Concern("Large revision", large, new - old, detail)


def _surprises(result: Result, last: Earlier) -> Concern:
    actuals, low, high = last.actuals(result.panel), last.read("lo_95"), last.read("hi_95")
    # By how far outside: one actual in twenty lies just outside by chance.
    misses = np.fmax(np.maximum(low - actuals, actuals - high), 0)
    worst = misses.argmax(axis=1)

    def detail(row: int) -> str:
        cell = row, worst[row]
        return (
            f"{_period(result, last.start + worst[row])} came in at {amount(actuals[cell])}. "
            f"The 95% interval was {amount(low[cell])} to {amount(high[cell])}."
        )

    return Concern("Outside interval", misses.max(axis=1) > 0, misses.max(axis=1), detail)


def _lasting_bias(result: Result, run: Sequence[Earlier]) -> Concern:
    # One step ahead only: a single surprise would put every longer forecast on the same side.
    actuals = np.stack([e.actuals(result.panel)[:, 0].copy() for e in run], axis=1)
    errors = np.stack([e.read("forecast")[:, 0].copy() for e in run], axis=1) - actuals
    share = ratio(errors.sum(axis=1), np.abs(actuals).sum(axis=1))
    lasting = (np.abs(np.sign(errors).sum(axis=1)) == len(run)) & (np.abs(share) > LARGE_BIAS)

    def detail(row: int) -> str:
        side = "high" if share[row] > 0 else "low"
        return f"Too {side} {len(run)} times in a row, by {abs(share[row]):.0%} on average."

    return Concern("Lasting bias", lasting, errors.mean(axis=1), detail)


def _outliers(result: Result) -> Concern:
    """Recent values far from both their neighbours in time and the season before."""
    panel = result.panel
    season, recent = panel.season, max(panel.season, 4)
    values = panel.values[:, -max(5 * season, 30) :]
    departures = []
    for lag in (1, season):
        change = np.full(values.shape, np.nan)
        change[:, lag:] = values[:, lag:] - values[:, :-lag]
        change -= _quantile(change, 0.5)
        # The upper quartile, since a slow seller's median change is zero.
        spread = _quantile(np.abs(change), 0.75) / _NORMAL_UPPER_QUARTILE
        far = (np.abs(change) > OUTLIER_SPREADS * spread) & (spread > 0)
        departures.append(np.where(far, change, 0)[:, -recent:])
    agreed = np.where(departures[0] * departures[1] > 0, departures[1], 0)
    worst = np.abs(agreed).argmax(axis=1)
    size = agreed[np.arange(len(panel)), worst]

    def detail(row: int) -> str:
        column = panel.length - agreed.shape[1] + worst[row]
        value = panel.values[row, column]
        return (
            f"{_period(result, column)} was {amount(value)}, where about "
            f"{amount(value - size[row])} was usual. It is kept in the history."
        )

    return Concern("Outlier", panel.live & (size != 0), size, detail)


def _quantile(values: Floats, share: float) -> Floats:
    """Of each row's known values, (series, 1); NaN for fewer than ten. nanquantile loops."""
    counts = (~np.isnan(values)).sum(axis=1, keepdims=True)
    found = np.take_along_axis(np.sort(values, axis=1), (share * counts).astype(int), axis=1)
    return np.where(counts >= 10, found, np.nan)


def _fallbacks(result: Result, new: Bools) -> Concern:
    """A new series is listed as such, and is too short for some models as a matter of course."""
    live = result.panel.live
    labels = result.table["model"].iloc[:: result.horizon].set_axis(np.flatnonzero(live))
    flagged = np.zeros_like(live)
    flagged[live] = labels.str.contains("(", regex=False)
    doubt = (result.wide("hi_80") - result.wide("lo_80")).mean(axis=1) / 4
    return Concern("Fallback", flagged & ~new, doubt, lambda row: f"Forecast by {labels[row]}.")


def _comings_and_goings(result: Result, earlier: Sequence[Earlier]) -> Iterator[Concern]:
    panel = result.panel
    first, last = first_and_last(~np.isnan(panel.values))
    if earlier:
        was_forecast = earlier[-1].positions >= 0
        new, ended = ~was_forecast, was_forecast
    else:
        new = (first > 0) & (first >= panel.length - NEW_OBSERVATIONS)
        ended = (panel.counts > 0) & (last >= panel.length - 2 * (panel.grace or 1))
    ahead, latest = result.wide().mean(axis=1), panel.values[np.arange(len(panel)), last]
    yield Concern(
        "New series",
        panel.live & new,
        ahead,
        lambda row: (
            f"Its history starts in {_period(result, first[row])}. "
            f"It is forecast at about {amount(ahead[row])} a period."
        ),
    )
    yield Concern(
        "Ended series",
        ~panel.live & ended,
        latest,
        lambda row: (
            f"No value since {amount(latest[row])} in {_period(result, last[row])}, "
            "so it is no longer forecast."
        ),
    )


def _period(result: Result, column: int) -> str:
    timeline = result.panel.timeline
    return period_names(timeline.labels(np.array([column])), timeline.frequency)[0]
