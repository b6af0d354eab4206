"""Intervals for each level: a total's errors are not those of its series."""

from collections.abc import Iterator
from dataclasses import dataclass

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


@dataclass(frozen=True, eq=False)
class LevelIntervals:
    """A level that was not learnt from takes the intervals of the last, the bottom level."""

    levels: dict[str, Intervals]

    @classmethod
    def learn(cls, backtest: Floats, windows: Windows, panel: Panel) -> "LevelIntervals":
        parts = _levels(panel)
        return cls(
            {n: Intervals.learn(backtest[:, rows], windows, part) for n, rows, part in parts}
        )

    def around(self, forecast: Forecast, panel: Panel) -> Forecast:
        *_, bottom = self.levels.values()
        return Forecast.joined(
            [self.levels.get(n, bottom).around(forecast[r], part) for n, r, part in _levels(panel)]
        )


def _levels(panel: Panel) -> Iterator[tuple[str, slice, Panel]]:
    hierarchy = hierarchy_of(panel)
    for name, rows in hierarchy.rows_by_level().items():
        yield name, rows, panel.take(rows) if hierarchy.totals else panel
