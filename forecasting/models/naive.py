"""Random walks: the baselines that every other model has to beat."""

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel


def _first_observed(values: Floats) -> tuple[Floats, Ints]:
    """The first value along the last axis, and its position. NaN where there is none."""
    position = np.isnan(values).argmin(axis=-1, keepdims=True)
    return np.take_along_axis(values, position, axis=-1), position


class Naive(Model):
    name = "naive"

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        return _first_observed(panel.values[:, ::-1])[0].repeat(horizon, axis=1)


class Drift(Model):
    name = "drift"

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        first, start = _first_observed(panel.values)
        last, silence = _first_observed(panel.values[:, ::-1])
        slope = (last - first) / np.maximum(panel.length - 1 - silence - start, 1)
        return last + slope * (silence + np.arange(1, horizon + 1))


class SeasonalNaive(Model):
    """The latest value at each point of the season; the last value where there is none."""

    name = "seasonal_naive"

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        season = panel.season
        latest = panel.values[:, -season:].copy()
        latest = np.pad(latest, ((0, 0), (season - latest.shape[1], 0)), constant_values=np.nan)
        gappy = np.isnan(latest).any(axis=1)
        if gappy.any():
            padding = ((0, 0), (-panel.length % season, 0))
            history = np.pad(panel.values[gappy], padding, constant_values=np.nan)
            newest_first = history.reshape(len(history), -1, season)[:, ::-1].transpose(0, 2, 1)
            found = _first_observed(newest_first)[0][..., 0]
            latest[gappy] = np.where(np.isnan(found), _first_observed(history[:, ::-1])[0], found)
        return latest[:, np.arange(horizon) % season]
