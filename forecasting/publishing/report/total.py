"""The range and the past error of a total that was not forecast as a series of its own."""

from dataclasses import dataclass, replace

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.correlation import PRIOR_CORRELATION, step_correlation
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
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
    misses, actuals, together = _past_errors(result, backtest)
    levels, final = tuple(sorted(BOUNDS.values())), result.workings.forecast
    rows = np.arange(len(panel))[bottom][panel.live[bottom]]
    mean, bounds = np.empty(result.horizon), np.empty((result.horizon, len(levels)))
    for step in range(result.horizon):
        series = final[rows, step][None]
        mean[step] = series.mean.sum()
        bounds[step] = [mean[step] + distance_of_sum(series, q, together)[0] for q in levels]
    history = summed(panel.values[bottom])[None]
    alone = Panel(history, panel.keys.head(1).map(lambda _: ALL), panel.timeline)
    bounds = np.sort(np.maximum(bounds, np.minimum(alone.floor, mean)[:, None]))
    forecast = Forecast(mean[None], bounds[None], levels)

    low, high = forecast.interval(NARROW)
    correlation = step_correlation(misses[:, None], (high - low)[None], alone)
    forecaster = replace(result.forecaster, step_correlation=correlation, horizon=result.horizon)
    wape = ratio(np.nansum(np.abs(misses)), np.nansum(np.abs(actuals)))
    return Total(Sums(forecast, alone, forecaster), float(wape))


def summed(values: Floats) -> Floats:
    """Over the first axis. NaN only where nothing is known."""
    known = ~np.isnan(values)
    return np.where(known.any(axis=0), values.sum(axis=0, where=known), np.nan)


def _past_errors(result: Result, backtest: BacktestTables) -> tuple[Floats, Floats, Floats]:
    """The bottom level's summed errors and actuals, (windows, horizon), and the one correlation
    between all series that gives the sum the errors that it had."""
    panel = result.panel
    rows = np.arange(len(panel))[hierarchy_of(panel).bottom]
    windows, demand = backtest.of_series(panel, rows)[1], demand_of(panel)

    def of_block(block: slice) -> Floats:
        forecasts, actuals = np.full((2, len(rows[block]), len(windows), result.horizon), np.nan)
        for number, (start, forecast) in enumerate(windows.items()):
            steps = np.arange(min(forecast.shape[1], result.horizon))
            steps = steps[(start + steps >= 0) & (start + steps < panel.length)]
            forecasts[:, number, steps] = forecast[block, steps]
            actuals[:, number, steps] = demand[np.ix_(rows[block], start + steps)]
        errors = forecasts - actuals
        scored = errors * 0 + 1
        sizes = np.sqrt(observed_mean(errors**2, axis=(1, 2)))[:, None, None] * scored
        return np.stack([*map(summed, (errors, actuals * scored, sizes, errors**2, sizes**2))])

    errors, actuals, sizes, *squares = summed(np.stack(in_blocks(of_block, len(rows))))
    seen, most = np.nansum(np.square([errors, sizes]) - squares, axis=(1, 2))
    return errors, actuals, np.nan_to_num(ratio(seen, most), nan=PRIOR_CORRELATION).clip(0, 1)
