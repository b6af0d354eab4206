"""Known drivers for any model: take their effects out, forecast what is left, put them back."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.effects import effect_of_drivers, learn_effects
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.oddities import since_launch

EFFECTS = "driver_effects"


class Drivers(Wrapper):
    name = "drivers"

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return next(self.fit_rolling(panel, [panel.length], horizon=horizon, seed=seed)).state

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        if not panel.drivers:
            fits = self.inner.fit_rolling(panel, cutoffs, horizon=horizon, seed=seed)
            yield from (Fitted(self, fitted.state) for fitted in fits)
            return
        plain = panel.once((EFFECTS, *cutoffs), partial(_rolling_baseline, panel, cutoffs))
        fits = self.inner.fit_rolling(plain, cutoffs, horizon=horizon, seed=seed)
        for cutoff, fitted in zip(cutoffs, fits, strict=True):
            yield Fitted(self, fitted.state | {EFFECTS: _effects(panel.until(cutoff))})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        if EFFECTS not in state:
            return self.inner.forecast(state, panel, horizon)
        # Every model of a blend holds the same effects, so they are taken out once for all.
        key = EFFECTS, hashlib.sha256(state[EFFECTS]["slopes"].tobytes()).digest(), horizon
        plain, factor, shift = panel.once(key, partial(_without, state[EFFECTS], panel, horizon))
        inner_state = {name: value for name, value in state.items() if name != EFFECTS}
        return self.inner.forecast(inner_state, plain, horizon) * factor + shift


def _effects(panel: Panel) -> State:
    return panel.once(EFFECTS, lambda: learn_effects(panel.holding(since_launch(panel.values))))


def _without(effects: State, panel: Panel, horizon: int) -> tuple[Panel, Floats, Floats]:
    """The history with the effects taken out, and the factor and shift of the periods ahead."""
    factor, shift = effect_of_drivers(effects, panel, horizon)
    past, future = slice(panel.length), slice(panel.length, None)
    plain = panel.holding(
        (since_launch(panel.values) - shift[:, past]) / factor[:, past], drivers={}
    )
    return plain, factor[:, future].copy(), shift[:, future].copy()


def _rolling_baseline(panel: Panel, cutoffs: Sequence[int]) -> Panel:
    """The inner model may carry work forward, so it gets one history for all cutoffs. Each
    stretch of it is adjusted by the effects known at the first cutoff that sees it."""
    baseline = panel.values.copy()
    for cutoff in reversed(cutoffs):
        past = panel.until(cutoff)
        baseline[:, :cutoff] = _without(_effects(past), past, 0)[0].values
    return panel.holding(baseline, drivers={})


def knowing_drivers(model: Model, panel: Panel) -> Model:
    """The model, wrapped if the panel has drivers that it would otherwise ignore."""
    takes_drivers = isinstance(model, Drivers) or getattr(model, "takes_drivers", False)
    return Drivers(inner=model) if panel.drivers and not takes_drivers else model
