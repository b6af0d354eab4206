"""The range and the past error of a total that was not forecast as a series of its own."""

from dataclasses import dataclass, replace

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.correlation import PRIOR_CORRELATION, step_correlation
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.sums import Sums, distance_of_sum
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import ALL, BOUNDS, NARROW
from rollcast.forecasting.series.events import demand_of
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


@dataclass(frozen=True, eq=False)
class Total:
    """`sums` holds the total as its only series. `wape` is NaN where there was no backtest."""

    sums: Sums
    wape: float


def total_of(result: Result, backtest: BacktestTables) -> Total:
    """Bounds do not add up, as misses partly cancel. The backtest's summed errors say how far."""
    panel = result.panel
    bottom = hierarchy_of(panel).bottom
    errors, actuals = _backtest_errors(result, backtest)
    levels = tuple(sorted(BOUNDS.values()))
    series = result.workings.forecast.at_levels(levels)[bottom][panel.live[bottom]]
    assert series.quantiles is not None
    by_step = Forecast(series.mean.T, series.quantiles.swapaxes(0, 1), levels)
    together, mean = np.array(_moving_together(errors)), by_step.mean.sum(axis=1)
    bounds = np.column_stack([mean + distance_of_sum(by_step, q, together) for q in levels])
    history = summed(panel.values[bottom])[None]
    alone = Panel(history, panel.keys.head(1).map(lambda _: ALL), panel.timeline)
    bounds = np.sort(np.maximum(bounds, np.minimum(alone.floor, mean)[:, None]))
    forecast = Forecast(mean[None], bounds[None], levels)

    misses, (low, high) = summed(errors), forecast.interval(NARROW)
    correlation = step_correlation(misses[:, None], (high - low)[None], alone)
    forecaster = replace(result.forecaster, step_correlation=correlation, horizon=result.horizon)
    wape = ratio(np.nansum(np.abs(misses)), np.nansum(np.abs(summed(actuals))))
    return Total(Sums(forecast, alone, forecaster), float(wape))


def summed(values: Floats) -> Floats:
    """Over the first axis. NaN only where nothing is known."""
    return np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))


def _backtest_errors(result: Result, backtest: BacktestTables) -> tuple[Floats, Floats]:
    """Errors and actuals of the bottom level, (series, windows, horizon), NaN in the same cells."""
    panel = result.panel
    rows = np.arange(len(panel))[hierarchy_of(panel).bottom]
    windows, demand = backtest.of_series(panel, rows)[1], demand_of(panel)
    forecasts, actuals = np.full((2, len(rows), len(windows), result.horizon), np.nan)
    for number, (start, forecast) in enumerate(windows.items()):
        steps = np.arange(min(forecast.shape[1], result.horizon))
        steps = steps[(start + steps >= 0) & (start + steps < panel.length)]
        forecasts[:, number, steps] = forecast[:, steps]
        actuals[:, number, steps] = demand[np.ix_(rows, start + steps)]
    return forecasts - actuals, np.where(np.isnan(forecasts), np.nan, actuals)


def _moving_together(errors: Floats) -> float:
    """The one correlation between all series that gives the sum the errors that it had."""
    errors = errors.reshape(len(errors), errors[0].size)
    sizes = np.sqrt(observed_mean(errors**2, axis=1))[:, None] * (errors * 0 + 1)
    seen, most = (np.nansum(summed(v) ** 2) - np.nansum(v**2) for v in (errors, sizes))
    return float(np.nan_to_num(ratio(seen, most), nan=PRIOR_CORRELATION).clip(0, 1))
