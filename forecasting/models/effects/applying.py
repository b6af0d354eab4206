"""Effects taken out of a history, and put on a forecast."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.effects.closures import open_share
from rollcast.forecasting.models.effects.learning import in_chunks
from rollcast.forecasting.models.effects.regression import MAX_LOG_EFFECT
from rollcast.forecasting.models.effects.terms import Terms, driver_sizes, terms_of
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.oddities import since_launch


class Ahead(NamedTuple):
    """(series, horizon): value = (baseline * factor + shift) * open.

    `doubt` is the standard deviation that the effects add, as a share of the value.
    """

    factor: Floats
    shift: Floats
    open: Floats
    doubt: Floats

    def on(self, baseline: Forecast) -> Forecast:
        forecast = baseline * self.factor + self.shift
        if forecast.quantiles is not None:
            forecast = replace(forecast, quantiles=self._widened(forecast))
        return forecast * self.open

    def _widened(self, forecast: Forecast) -> Floats:
        """Each quantile's distance from the median, with the doubt added as independent error."""
        from scipy.special import ndtri

        assert forecast.quantiles is not None
        normal = ndtri(forecast.levels)
        median = forecast.quantile(0.5) if 0.5 in forecast.levels else forecast.mean
        distance = forecast.quantiles - median[..., None]
        added = np.abs(forecast.mean)[..., None] * np.expm1(self.doubt[..., None] * normal)
        wider = np.sign(normal) * (np.hypot(distance, added) - np.abs(distance))
        return np.sort(forecast.quantiles + wider, axis=-1)


def _learnt_terms(effects: State, panel: Panel, rows: Ints, steps: int) -> Terms:
    """In the units that each series' slopes were learnt in.

    Beyond anything that a series has seen, a lift grows in a straight line. It would otherwise
    compound, and ten times the discount that added 30% would sell fourteen times as much.
    """
    sizes, new = effects["sizes"][rows], rows < 0
    if new.any():
        sizes[new] = driver_sizes(effects, panel.take(new))
    terms = terms_of(effects, panel, sizes, steps)
    past, plan = terms.own[..., : panel.length], terms.own[..., panel.length :]
    beyond = np.maximum(np.abs(plan) / np.abs(past).max(axis=2, keepdims=True).clip(1), 1)
    lift = effects["slopes"][rows, : plan.shape[1], None] * plan
    compounds = (lift > 0) & (beyond > 1) & effects["multiplies"][rows, None, None]
    lift, beyond = lift[compounds], beyond[compounds]
    plan[compounds] *= np.log1p(beyond * np.expm1(np.minimum(lift / beyond, MAX_LOG_EFFECT))) / lift
    return terms


def taken_out(effects: State, panel: Panel, horizon: int) -> tuple[Floats, Ahead]:
    """The history as it would have been at the usual levels, and the effects to come.

    What would have sold in a closed period is unknown.
    """
    plain, found = np.empty_like(panel.values), panel.rows_in(effects["ids"])

    def work(chunk: slice) -> Ahead:
        part, length = panel.take(chunk), panel.length
        rows = found[chunk]
        terms = _learnt_terms(effects, part, rows, horizon)
        slopes = effects["slopes"][rows]
        total, multiplies = terms.times(slopes), effects["multiplies"][rows, None]
        factor = np.exp((total * multiplies).clip(-MAX_LOG_EFFECT, MAX_LOG_EFFECT))
        shift = total * (~multiplies * effects["levels"][rows, None])
        share = open_share(
            effects["closures"], effects["closes"][rows], effects["kinds"], part, horizon
        )
        values = (since_launch(part.values) - shift[:, :length]) / factor[:, :length]
        values = np.maximum(values, part.floor[:, None])
        plain[chunk] = np.where(share[:, :length] > 0, values, np.nan)
        coming = terms.since(length)
        variance = coming.squared().times(effects["variances"][rows])
        variance += effects["scatter"] * coming.times(slopes) ** 2
        factor, shift, share = (each[:, length:].copy() for each in (factor, shift, share))
        return Ahead(factor, shift, share, np.sqrt(variance).clip(0, 1))

    return plain, Ahead(*map(np.concatenate, zip(*in_chunks(work, panel), strict=True)))
