"""The ensemble as a pipeline model: it picks its interpolation and filter on validation data."""

import logging
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.interpolation import MAX_POINTS, Interpolation, interpolate
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.filters import (
    FILTERS,
    KEPT_SHARE,
    UNFILTERED,
    MemberForecasts,
)
from rollcast.forecasting.models.ensemble.method import forecast_members, train_ensemble
from rollcast.forecasting.models.ensemble.scaling import Scaling
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.gaps import fill_gaps
from rollcast.forecasting.settings.validation import suggestion

log = logging.getLogger(__name__)

MAX_VALIDATION_SERIES = 50
# Complexity is measured over two seasons or this many periods, however short the horizon.
MIN_MEASURED_PERIODS = 24


def _known_filter(name: str) -> str:
    if name not in FILTERS:
        raise ValueError(f"There is no such filter. {suggestion(name, list(FILTERS))}")
    return name


Points = Annotated[int, Field(ge=1, le=MAX_POINTS)]
Filter = Annotated[str, AfterValidator(_known_filter)]


class Ensemble(Model, Design):
    """Members learn from all of a panel's series. Each series keeps the members that suit it."""

    name = "ensemble"

    interpolations: tuple[Interpolation, ...] = Field(("none", "linear", "fractal"), min_length=1)
    """The interpolations to choose from."""

    points: tuple[Points, ...] = Field((1,), min_length=1)
    """The numbers of new points in each gap to choose from."""

    filters: tuple[Filter, ...] = Field(FILTERS, min_length=1)
    """The filters to choose from: none, a measure, or a pair such as hurst+svd."""

    keep: float = Field(default=KEPT_SHARE, gt=0, le=1)
    """The share of the members that a filter keeps."""

    def min_history(self, panel: Panel) -> int:
        return max(panel.season, 8)

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return self._train(panel, self._choose(panel, horizon, seed), seed)

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        """Choosing costs most, so the cutoffs between the first and the last reuse the first's."""
        for stop in cutoffs:
            if stop in (cutoffs[0], cutoffs[-1]):
                choice = self._choose(panel.until(stop), horizon, seed)
            yield Fitted(self, self._train(panel.until(stop), choice, seed))

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        forecasts = np.full((len(panel), horizon), np.nan)
        if state["members"] is None or not (usable := self._usable(panel)).any():
            return forecasts
        name, panel = state["filter"], panel.take(usable)
        scaling, each = self._forecast_members(state, panel, horizon, measure=name != UNFILTERED)
        means, diverged = zip(
            *((one.mean(one.kept(name, share=self.keep)), one.diverged) for one in each),
            strict=True,
        )
        if any(diverged):
            total = self.members * len(panel)
            log.info("ensemble: dropped %d of %d forecasts that diverged", sum(diverged), total)
        forecasts[usable] = scaling.undo(np.array(means)[:, :horizon], start=panel.length)
        return forecasts

    def _usable(self, panel: Panel) -> np.ndarray:
        return panel.live & (panel.counts >= self.min_history(panel))

    def _choose(self, panel: Panel, horizon: int, seed: int) -> dict[str, Any]:
        """The variant and filter that best forecast the panel's last periods from the rest."""
        variants = dict.fromkeys(
            (kind, 0 if kind == "none" else points)
            for kind in self.interpolations
            for points in self.points
        )
        choices = [
            {"interpolation": kind, "points": points, "filter": name}
            for kind, points in variants
            for name in self.filters
        ]
        held_out = max(min(horizon, panel.length // 4), 1)
        past, actuals = panel.until(panel.length - held_out), panel.values[:, -held_out:]
        rows = np.flatnonzero(self._usable(past) & np.isfinite(actuals).any(axis=1))
        if len(choices) == 1 or not len(rows):
            return choices[0]
        rows = np.random.default_rng(seed).permutation(rows)[:MAX_VALIDATION_SERIES]
        errors = [
            self._errors(self._train(past, choice, seed), past.take(rows), actuals[rows])
            for choice in choices[:: len(self.filters)]
        ]
        return choices[int(np.nan_to_num(np.concatenate(errors), nan=np.inf).argmin())]

    def _errors(self, state: State, past: Panel, actuals: Floats) -> Floats:
        """Each filter's mean squared error, in units of each series' range."""
        horizon = actuals.shape[1]
        scaling, each = self._forecast_members(state, past, horizon, measure=True)
        means = [[one.mean(one.kept(f, share=self.keep)) for f in self.filters] for one in each]
        forecasts = scaling.undo(np.swapaxes(means, 0, 1)[..., :horizon], start=past.length)
        return observed_mean(ratio(forecasts - actuals, scaling.span) ** 2, axis=(1, 2))

    def _train(self, panel: Panel, choice: dict[str, Any], seed: int) -> State:
        state = choice | {"seed": seed, "members": None}
        if (usable := self._usable(panel)).any():
            _, curves = _curves(panel.take(usable), state)
            density = choice["points"] + 1
            members = train_ensemble(self, curves, season=panel.season, density=density, seed=seed)
            state |= {"members": members.state, "loss": members.loss}
        return state

    def _forecast_members(
        self, state: State, panel: Panel, horizon: int, *, measure: bool
    ) -> tuple[Scaling, Iterator[MemberForecasts]]:
        from rollcast.forecasting.models.ensemble.members import Members

        scaling, curves = _curves(panel, state)
        density = state["points"] + 1
        measured = measure * max(2 * panel.season, MIN_MEASURED_PERIODS) * density
        points = max(horizon * density, measured)
        return scaling, forecast_members(
            Members.from_state(state["members"]),
            curves,
            points=points,
            density=density,
            measured=measured,
        )


def _curves(panel: Panel, state: State) -> tuple[Scaling, Floats]:
    filled = fill_gaps(panel.values, season=panel.season)
    scaling = Scaling.of(filled)
    kind, points = state["interpolation"], state["points"]
    return scaling, interpolate(scaling.apply(filled), kind, points=points, seed=state["seed"])
