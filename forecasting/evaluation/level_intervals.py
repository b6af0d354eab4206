"""Intervals for each level: a total's errors are not those of its series."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.format_1_intervals import Format1Intervals
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


@dataclass(frozen=True, eq=False)
class LevelIntervals:
    """A level that was not learnt from takes the intervals of the last, the bottom level."""

    levels: Mapping[str, Intervals | Format1Intervals]

    @classmethod
    def learn(
        cls, means: Floats, guides: Forecast, windows: Windows, panel: Panel
    ) -> "LevelIntervals":
        return cls(
            {
                name: Intervals.learn(means[:, rows], guides[:, rows], windows, part)
                for name, rows, part in _levels(panel)
            }
        )

    def around(self, forecast: Forecast, guide: Forecast | None, panel: Panel) -> Forecast:
        *_, bottom = self.levels.values()
        return Forecast.joined(
            [
                self.levels.get(name, bottom).around(forecast[rows], guide and guide[rows], part)
                for name, rows, part in _levels(panel)
            ]
        )


def _levels(panel: Panel) -> Iterator[tuple[str, slice, Panel]]:
    hierarchy = hierarchy_of(panel)
    for name, rows in hierarchy.rows_by_level().items():
        yield name, rows, panel.take(rows) if hierarchy.totals else panel
