"""Known drivers for any model: take their effects out, forecast what is left, put them back."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.effects import format_1
from rollcast.forecasting.models.effects.applying import Ahead, taken_out
from rollcast.forecasting.models.effects.learning import effects_of
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.calendars import has_calendar
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.usual import with_expected_future

EFFECTS = "effects"


class Drivers(Wrapper):
    """A member that `takes_drivers` is given them, and loses only the calendar and closed days.

    One that `reads_drivers` is given them too, to find what the effects have missed.
    """

    name = "drivers"

    @property
    def _leaves_effects(self) -> bool:
        return getattr(self.inner, "takes_drivers", False)

    @property
    def _passes_drivers(self) -> bool:
        member = self.inner
        while isinstance(member, Wrapper):
            member = member.inner
        return self._leaves_effects or getattr(member, "reads_drivers", False)

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return next(self.fit_rolling(panel, [panel.length], horizon=horizon, seed=seed)).state

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        if not _has_effects(panel):
            fits = self.inner.fit_rolling(panel, cutoffs, horizon=horizon, seed=seed)
            yield from (Fitted(self, fitted.state) for fitted in fits)
            return
        key = EFFECTS, self._leaves_effects, horizon, *cutoffs
        plain = panel.once(key, partial(self._rolling_baseline, panel, cutoffs, horizon))
        plain = self._given(plain, effects_of(panel), panel, horizon)
        fits = self.inner.fit_rolling(plain, cutoffs, horizon=horizon, seed=seed)
        for cutoff, fitted in zip(cutoffs, fits, strict=True):
            yield Fitted(self, fitted.state | {EFFECTS: effects_of(panel.until(cutoff))})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        if format_1.EFFECTS in state:
            return format_1.forecast(self.inner, state, panel, horizon)
        if EFFECTS not in state:
            return self.inner.forecast(state, panel, horizon)
        plain, ahead = self._without(state[EFFECTS], panel, horizon)
        plain = self._given(plain, state[EFFECTS], panel, horizon)
        return ahead.on(self._baseline(state, plain, horizon))

    def reforecast(
        self, state: State, panel: Panel, other: Panel, horizon: int
    ) -> Floats | Forecast:
        """The history is the same, so the member forecasts once for any number of plans."""
        if EFFECTS not in state or self._passes_drivers:
            return self.forecast(state, other, horizon)
        plain, _ = self._without(state[EFFECTS], panel, horizon)
        # The state is kept beside its forecast, so that no other can come to have its id.
        _, baseline = plain.once(id(state), lambda: (state, self._baseline(state, plain, horizon)))
        return self._without(state[EFFECTS], other, horizon)[1].on(baseline)

    def _baseline(self, state: State, plain: Panel, horizon: int) -> Forecast:
        own = {name: value for name, value in state.items() if name != EFFECTS}
        return Forecast.of(self.inner.forecast(own, plain, horizon))

    def _without(self, effects: State, panel: Panel, horizon: int) -> tuple[Panel, Ahead]:
        """Every model of a blend holds the same effects, so they are taken out once for all."""
        leaves = self._leaves_effects

        def compute() -> tuple[Panel, Ahead]:
            values, ahead = taken_out(_of_calendar(effects) if leaves else effects, panel, horizon)
            return panel.holding(values, drivers={}), ahead

        digest = hashlib.sha256(effects["slopes"].tobytes()).digest()
        return panel.once((EFFECTS, digest, leaves, horizon), compute)

    def _rolling_baseline(self, panel: Panel, cutoffs: Sequence[int], horizon: int) -> Panel:
        """The inner model may carry work forward, so it gets one history for all cutoffs. Each
        stretch of it is adjusted by the effects known at the first cutoff that sees it."""
        baseline = panel.values.copy()
        for cutoff in reversed(cutoffs):
            past = panel.until(cutoff)
            baseline[:, :cutoff] = self._without(effects_of(past), past, horizon)[0].values
        return panel.holding(baseline, drivers={})

    def _given(self, plain: Panel, effects: State, panel: Panel, horizon: int) -> Panel:
        """With the drivers of `panel` if the member wants them, and a whole horizon of each."""
        if not (self._passes_drivers and panel.drivers):
            return plain
        kinds = {name: effects["kinds"][name] for name in panel.drivers if name in effects["kinds"]}

        def compute() -> Panel:
            drivers = {
                name: with_expected_future(panel.drivers[name], kind, panel, horizon)
                for name, kind in kinds.items()
            }
            return plain.holding(plain.values, drivers=drivers)

        # One panel for all members, so that networks share their examples.
        return plain.once(("given", *kinds.items()), compute)


def _of_calendar(effects: State) -> State:
    days = np.arange(effects["slopes"].shape[1]) >= len(effects["drivers"])
    return effects | {name: effects[name] * days for name in ("slopes", "variances")}


def _has_effects(panel: Panel) -> bool:
    return bool(panel.drivers) or has_calendar(panel.timeline)


def knowing_drivers(model: Model, panel: Panel) -> Model:
    """The model, wrapped if the panel has drivers or a calendar."""
    inside = model
    while isinstance(inside, Wrapper) and not isinstance(inside, Drivers):
        inside = inside.inner
    return (
        Drivers(inner=model) if _has_effects(panel) and not isinstance(inside, Drivers) else model
    )


def hold_effects(members: Iterable[Fitted]) -> bool:
    """If none does, either there are no drivers, or these are models of format 1."""
    return any(EFFECTS in member.state for member in members)
