"""The smallest change to a set of forecasts that makes them add up."""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.metrics import seasonal_scale
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.events import comings_and_goings
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of

RECONCILIATION = "reconciliation"
# The share of the adjustment that may be left unmade. Totals add up exactly regardless.
TOLERANCE = 1e-7


def reconcile(forecast: Forecast, panel: Panel) -> Forecast:
    """Weighted least squares on (series, horizon) forecasts made at the end of `panel`.

    Minimises sum((new - old)**2 / variance) such that every total is the sum of its series,
    and none that was never negative goes below zero. A total's variance is the sum of its
    series', so the condition number is at most the number of levels. Nesterov's projected
    gradient therefore needs a known number of sparse products, however many series there are.

    Where series have drivers or holidays of their own, totals have no say. A total cannot see
    which item is promoted, and its miss would be spread over the items that are not.
    """
    hierarchy = hierarchy_of(panel)
    if not hierarchy.totals:
        return forecast
    live, sums = panel.live[:, None], hierarchy.sums
    floor = panel.floor[:, None]
    totals, base = np.split(np.where(live, forecast.mean, 0), [hierarchy.totals])
    # No total's history knows of a series that is not on sale. It is added as it stands.
    absent, moves = comings_and_goings(panel)
    apart, base = base * absent[:, None], base * ~absent[:, None]
    if absent.any() or moves.any():
        say = _say_of_totals(moves * np.abs(apart + base).mean(axis=1), panel)[:, None]
        totals = say * np.nan_to_num(totals) + (1 - say) * (sums @ base)
    own_holidays = panel.timeline.holidays in panel.keys
    if own_holidays or any(len(driver) > 1 for driver in panel.drivers.values()):
        totals = sums @ base
    variance = (_variances(panel) * ~absent)[:, None]
    # Each series' share of the amount by which each of its totals is missed.
    shares = sums.multiply(np.nan_to_num(ratio(1, sums @ variance))).T.multiply(variance).tocsr()
    condition = len(hierarchy.levels.categories)
    momentum = (np.sqrt(condition) - 1) / (np.sqrt(condition) + 1)
    ahead = bottom = base
    for _ in range(int(np.log(TOLERANCE) / np.log(1 - condition**-0.5)) + 1):
        gradient = ahead - base + shares @ (sums @ ahead - totals)
        previous, bottom = bottom, np.maximum(ahead - gradient / condition, floor[hierarchy.bottom])
        ahead = bottom + momentum * (bottom - previous)
    reconciled = hierarchy.add_up(_keeping_totals_above_zero(bottom + apart, panel))
    mean = np.where(live, np.maximum(reconciled, floor), forecast.mean)
    return forecast.moved_to(mean, part=RECONCILIATION)


def bottom_up(forecasts: Floats, panel: Panel) -> Floats:
    """The plain alternative: each total is the sum of its live series' own forecasts."""
    hierarchy = hierarchy_of(panel)
    return hierarchy.add_up(np.where(panel.live[:, None], forecasts, np.nan)[hierarchy.bottom])


def _say_of_totals(moves: Floats, panel: Panel) -> Floats:
    """From 0 to 1. A total's models cannot know that a recent jump was a launch or an end, so it
    has less say the larger that was beside its usual change."""
    hierarchy = hierarchy_of(panel)
    usual = seasonal_scale(panel.values[: hierarchy.totals], season=panel.season)
    say = np.nan_to_num(1 / (1 + (hierarchy.sums @ moves / usual) ** 2))
    return say if panel.borrowed is None else say * (panel.borrowed[: hierarchy.totals] == 0)


def _variances(panel: Panel) -> Floats:
    """How far each bottom series may move: its usual change over a season.

    A total's own variance would give it too little say, because the errors of its series are
    correlated and their sum is less certain than their variances suggest.
    """
    bottom = hierarchy_of(panel).bottom
    values = panel.values[bottom]
    scale = seasonal_scale(values, season=panel.season)
    # A series that has never changed is trusted, unless it is too new to have had the chance.
    flat = np.isnan(scale)
    size = np.abs(observed_mean(values[flat], axis=1))
    scale[flat] = size * np.where(panel.counts[bottom][flat] < 3, 0.5, 1e-4)
    return np.where(panel.live[bottom], scale, 0)


def _keeping_totals_above_zero(bottom: Floats, panel: Panel) -> Floats:
    """Shrink negative forecasts, such as returns, where they outweigh a never negative total.

    That can only raise the other totals, so one pass over the levels is enough.
    """
    hierarchy = hierarchy_of(panel)
    *levels, _ = hierarchy.rows_by_level().values()
    for rows in levels if (bottom < 0).any() else ():
        sums, negative = hierarchy.sums[rows], np.minimum(bottom, 0)
        shortfall = np.minimum(sums @ bottom, 0) * panel.never_negative[rows, None]
        bottom = bottom - negative * (sums.T @ np.nan_to_num(ratio(shortfall, sums @ negative)))
    return bottom
