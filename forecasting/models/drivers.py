"""Known drivers for any model: take their effects out, forecast what is left, put them back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.effects import effect_of_drivers, learn_effects
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel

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
        learnt = {}
        baseline = panel.values.copy()
        # The inner model may carry work forward, so it gets one history for all cutoffs. Each
        # stretch of it is adjusted by the effects known at the first cutoff that sees it.
        for cutoff in reversed(cutoffs):
            past = panel.until(cutoff)
            learnt[cutoff] = past.once(EFFECTS, partial(learn_effects, past))
            factor, shift = effect_of_drivers(learnt[cutoff], past, 0)
            baseline[:, :cutoff] = (past.values - shift) / factor
        plain = replace(panel, values=baseline, drivers={})
        fits = self.inner.fit_rolling(plain, cutoffs, horizon=horizon, seed=seed)
        for cutoff, fitted in zip(cutoffs, fits, strict=True):
            yield Fitted(self, fitted.state | {EFFECTS: learnt[cutoff]})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        if EFFECTS not in state:
            return self.inner.forecast(state, panel, horizon)
        factor, shift = effect_of_drivers(state[EFFECTS], panel, horizon)
        past, future = slice(panel.length), slice(panel.length, None)
        plain = replace(panel, values=(panel.values - shift[:, past]) / factor[:, past], drivers={})
        inner_state = {name: value for name, value in state.items() if name != EFFECTS}
        baseline = self.inner.forecast(inner_state, plain, horizon)
        return baseline * factor[:, future] + shift[:, future]


def knowing_drivers(model: Model, panel: Panel) -> Model:
    """The model, wrapped if the panel has drivers that it would otherwise ignore."""
    takes_drivers = isinstance(model, Drivers) or getattr(model, "takes_drivers", False)
    return Drivers(inner=model) if panel.drivers and not takes_drivers else model
