"""Are the latest periods anywhere near what was expected of them?

Periods are judged a delivery at a time, by their total. It may lie anywhere between what the last
publication expected and what the deliveries before it suggest, or a margin beyond. So a correction
passes, and so does a change of level once a second delivery shows it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, Ints, ratio
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import amount, series_names
from rollcast.forecasting.series.gaps import fill_gaps

# No total is held for lying within these factors, however sure the forecast was.
ORDINARY_FACTORS = 0.8, 1.25
# Beyond these, a later delivery confirms nothing: it looks like a repeated load or another unit.
CONFIRMED_FACTORS = 0.125, 1.5
# Shares of the usual volume. A missing value is filled in, but a false zero misleads the models.
MOST_MISSING, MOST_TAKEN_FOR_ZERO = 0.1, 0.02
COINCIDENCE = 1e-5
PRECEDENT_CYCLES, PRECEDENT_DELIVERIES = 3, 12
_IN_A_MONTH = {"hourly": 730, "daily": 30, "weekly": 4}


@dataclass(frozen=True)
class Margins:
    """`python -m benchmarks.guards --fit` chooses these: they are its first row.

    Attributes:
        interval: Times the width of the publication's 95% interval for the total.
        correlation: Between the series' errors, for that interval.
        history: Times the median miss of the deliveries before.
    """

    interval: float = 1.5
    correlation: float = 0.01
    history: float = 6


MARGINS = Margins()


@dataclass(frozen=True, eq=False)
class Expectation:
    """What the last publication saw and said. Rows are those of today's panel, NaN for new series.

    Attributes:
        start: The panel's column for its first forecast.
        forecasts: As published, and without the planners' overrides. Each (series, steps).
        below, above: How far its 95% interval reached from the forecast.
        gap: Periods since the publication before it, if there was one.
    """

    start: int
    forecasts: tuple[Floats, ...]
    below: Floats
    above: Floats
    gap: int | None = None

    def take(self, rows: Ints | slice) -> "Expectation":
        forecasts = tuple(forecast[rows] for forecast in self.forecasts)
        return Expectation(self.start, forecasts, self.below[rows], self.above[rows], self.gap)


def surprises(
    new: Panel,
    expected: Expectation,
    seen: Floats,
    *,
    absent_is_zero: bool = False,
    margins: Margins = MARGINS,
) -> str | None:
    """The first fault in the periods that are new or restated.

    Args:
        seen: The last publication's data, on the rows and columns of `new`. NaN where unknown.
    """
    added, width = new.length - expected.start, delivery_width(new, expected)
    widths = sorted({width, 1}, reverse=True)
    zeros = MOST_TAKEN_FOR_ZERO if absent_is_zero else MOST_MISSING
    limits = {_is_blank: MOST_MISSING, _is_zero: zeros}
    for each, (is_silent, limit) in product(widths, limits.items()):
        if fault := _silence(new, expected, seen, each, is_silent, limit):
            return fault
    totals = _Totals(new, expected, seen, margins, _span(new, width) + added)
    earlier = [*range(new.length - width, expected.start + width - 1, -width), expected.start]
    faults = [totals.fault(new.length, each) for each in widths]
    faults += [totals.fault(stop, width, confirmed=True) for stop in earlier if added]
    return next(filter(None, faults), None) or _multiplied(new, expected, seen, width)


def delivery_width(new: Panel, expected: Expectation) -> int:
    """Periods in one delivery: a month's, or fewer where the project publishes more often."""
    month = _IN_A_MONTH.get(new.timeline.frequency, 1)
    usual, added = min(expected.gap or month, month), new.length - expected.start
    return added // max(round(added / usual), 1) or usual


def _silence(
    new: Panel,
    expected: Expectation,
    seen: Floats,
    width: int,
    is_silent: Callable[[Floats], Bools],
    limit: float,
) -> str | None:
    """Series that sold in the delivery before, and at this point of the season, and now do not."""
    lag = -(-width // new.season) * new.season
    sizes = np.abs(new.values[:, -_span(new, width) :])
    usual = np.nan_to_num(np.fmin(_lagged(sizes, width), _lagged(sizes, lag)))
    usual[np.isnan(_lagged(sizes, width))] = 0
    lost = usual * is_silent(sizes)
    if new.length == expected.start:
        lost[:, -width:] *= ~is_silent(seen[:, -width:])
    shares = ratio(_sums(lost.sum(axis=0), width), _sums(usual.sum(axis=0), width))
    precedent = np.nan_to_num(shares[:-width]).max(initial=0)
    if not shares[-1] > limit + precedent:
        return None
    by_series = lost[:, -width:].sum(axis=1)
    example = series_names(new.keys.iloc[[int(by_series.argmax())]]).iloc[0]
    which = f" It belongs to {np.count_nonzero(by_series):,} series, such as {example}."
    return (
        f"Rows seem to be missing: in {_named(new, new.length, width)}, {shares[-1]:.0%} of the "
        f"usual volume has no value, or zero.{which * (len(new) > 1)}"
    )


def _multiplied(new: Panel, expected: Expectation, seen: Floats, width: int) -> str | None:
    """Counts that were loaded twice are all even, even if their total is too erratic to tell."""
    latest = new.values[:, -width:]
    earlier = seen[:, max(expected.start - width, 0) : expected.start]
    latest, earlier = (cells[np.abs(cells) > 0] for cells in (latest, earlier))
    if not (len(latest) and len(earlier)) or (latest % 1).any() or np.abs(latest).max() > 2**53:
        return None
    factor = np.gcd.reduce(latest.astype(np.int64))
    # With one more multiple than was seen, because a few values prove no rule.
    usual = (np.count_nonzero(earlier % factor == 0) + 1) / (len(earlier) + 1)
    if (earlier % 1).any() or max(usual, 1 / factor) ** len(np.unique(latest)) > COINCIDENCE:
        return None
    return (
        f"Every value in {_named(new, new.length, width)} is a multiple of {factor:,}, unlike "
        "those before. Was it loaded more than once, or have the units changed?"
    )


@dataclass(frozen=True, eq=False)
class _Totals:
    """Of the series that the publication forecast and that have a value in the last period."""

    new: Panel
    expected: Expectation
    seen: Floats
    margins: Margins
    span: int

    @cached_property
    def rows(self) -> Ints:
        is_new = np.isnan(self.expected.forecasts[0]).any(axis=1)
        return np.flatnonzero(~is_new & ~np.isnan(self.new.values[:, -1]))

    @cached_property
    def sizes(self) -> Floats:
        recent = self.new.values[self.rows, -self.span :]
        return np.nan_to_num(np.abs(fill_gaps(recent, season=self.new.season)))

    def fault(self, stop: int, width: int, *, confirmed: bool = False) -> str | None:
        """Of the `width` periods before column `stop`. `confirmed`: later ones have arrived."""
        totals = self.sizes.sum(axis=0)[: self.sizes.shape[1] - self.new.length + stop]
        if len(totals) <= width:
            return None
        sums = _sums(totals, width)
        ranges = [*self._published(stop, width), *self._suggested(sums, width)]
        if not ranges:
            return None
        lows, centres, highs = np.transpose(ranges)
        least, most = CONFIRMED_FACTORS if confirmed else ORDINARY_FACTORS
        low, high = min(*lows, centres.min() * least), max(*highs, centres.max() * most)
        if low <= sums[-1] <= high or high == 0:
            return None
        found = f"{_named(self.new, stop, width)} totals {amount(sums[-1])}"
        hint = "Was it loaded twice," if sums[-1] > high else "Is part of it missing,"
        return (
            f"{found}, where about {amount(centres[0])} was expected, and "
            f"{amount(max(low, 0))} to {amount(high)} would pass. {hint} or have the units changed?"
        )

    def _published(self, stop: int, width: int) -> list[tuple[float, float, float]]:
        """The low end, centre and high end of what the publication forecast, or else saw."""
        expected, margins = self.expected, self.margins
        if stop <= expected.start:
            cells = np.s_[self.rows, stop - width : stop]
            seen = np.where(np.isnan(self.seen[cells]), self.new.values[cells], self.seen[cells])
            return [(total := float(np.nansum(np.abs(seen))), total, total)]
        steps = np.s_[self.rows, stop - width - expected.start : stop - expected.start]
        if stop - expected.start > expected.below.shape[1]:
            return []
        reach = []
        for side in (expected.below, expected.above):
            each = side[steps].sum(axis=1)
            together, apart = each.sum() ** 2, each @ each
            variance = apart + margins.correlation * (together - apart)
            reach.append(margins.interval * np.sqrt(variance))
        centres = (float(np.abs(forecast[steps]).sum()) for forecast in expected.forecasts)
        return [(centre - reach[0], centre, centre + reach[1]) for centre in centres]

    def _suggested(self, sums: Floats, width: int) -> list[tuple[float, float, float]]:
        """Likewise for each of the two deliveries before, carried on as they were a cycle ago."""
        cycles = [c for c in self.new.timeline.whole_cycles if width < c < len(sums) - 4 * width]
        guesses = []
        for lag in (width, 2 * width):
            guess = _lagged(sums, lag)
            if cycles:
                guess = guess * _lagged(ratio(sums, guess), max(cycles))
            guesses.append(guess)
        misses = ratio(np.abs(sums - guesses[0]), np.minimum(sums, guesses[0]))[:-width]
        misses = misses[np.isfinite(misses)]
        factor = 1 + self.margins.history * float(np.median(misses)) if len(misses) else 1
        centres = (float(guess[-1]) for guess in guesses if np.isfinite(guess[-1]))
        return [(centre / factor, centre, centre * factor) for centre in centres]


def _span(panel: Panel, width: int) -> int:
    """The periods that count as precedent, and one more cycle to compare them with."""
    cycle = int(panel.timeline.whole_cycles.max())
    return max(PRECEDENT_CYCLES * cycle, PRECEDENT_DELIVERIES * width) + cycle


def _is_blank(values: Floats) -> Bools:
    return np.asarray(np.isnan(values))


def _is_zero(values: Floats) -> Bools:
    return np.asarray(values == 0)


def _lagged(values: Floats, lag: int) -> Floats:
    """What stood `lag` places earlier along the last axis, or NaN."""
    lagged = np.full(values.shape, np.nan)
    lagged[..., lag:] = values[..., :-lag]
    return lagged


def _sums(values: Floats, width: int) -> Floats:
    """Of each run of `width` values."""
    return np.convolve(values, np.ones(min(width, len(values))), "valid")


def _named(panel: Panel, stop: int, width: int) -> str:
    first, last = panel.timeline.name(max(stop - width, 0)), panel.timeline.name(stop - 1)
    return last if first == last else f"{first} to {last}"
