"""Intervals for each level: a total's errors are not those of its series."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.format_1_intervals import Format1Intervals
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.events import comings_and_goings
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
        guide = guide and _with_absent_series(guide, forecast.mean, panel)
        return Forecast.joined(
            [
                self.levels.get(name, bottom).around(forecast[rows], guide and guide[rows], part)
                for name, rows, part in _levels(panel)
            ]
        )


def _with_absent_series(guide: Forecast, mean: Floats, panel: Panel) -> Forecast:
    """A total's mean still holds the series that are to come or have ended, which its guide may
    know nothing of. That is no disagreement between models, and must not widen its intervals."""
    hierarchy = hierarchy_of(panel)
    absent = comings_and_goings(panel)[0] & panel.live[hierarchy.bottom]
    if panel.borrowed is None or not (hierarchy.totals and absent.any()):
        return guide
    unseen, own = panel.borrowed == panel.length, mean[hierarchy.bottom]
    coming, ended = (
        hierarchy.add_up(np.where(chosen[:, None], own, 0))
        for chosen in (absent & unseen[hierarchy.bottom], absent & ~unseen[hierarchy.bottom])
    )
    # The guide forgets an ended series only by and by.
    added = coming + np.nan_to_num((mean - coming - guide.mean).clip(0, ended.clip(0)))
    added[hierarchy.bottom] = added[unseen] = 0
    return guide + added


def _levels(panel: Panel) -> Iterator[tuple[str, slice, Panel]]:
    hierarchy = hierarchy_of(panel)
    for name, rows in hierarchy.rows_by_level().items():
        yield name, rows, panel.take(rows) if hierarchy.totals else panel
