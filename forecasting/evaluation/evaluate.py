"""Score the candidates, blend them, and score the blend out of sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, observed_mean, ratio
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.evaluation.backtest import LEAD_IN_SERIES, Candidate, FailedModel, train
from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.correlation import step_correlation
from rollcast.forecasting.evaluation.fallback import FALLBACK, or_fallback
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.gate import Gate
from rollcast.forecasting.evaluation.level_intervals import LevelIntervals
from rollcast.forecasting.evaluation.metrics import (
    Tally,
    coverage,
    inside,
    of_means,
    pinball,
    score,
    window_scales,
)
from rollcast.forecasting.evaluation.reconcile import bottom_up, reconcile
from rollcast.forecasting.evaluation.windows import Windows, sample_rows
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.models.pretrained.model import Pretrained
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import BOUNDS, INTERVALS, KEY_SUFFIX, NARROW
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.limits import member_within_limits, within_limits
from rollcast.forecasting.spilling import let_go, spilled

BLEND = "blend"
GUIDES = ("pretrained", "drivers+pretrained")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Arrays are (windows, series, horizon).

    Attributes:
        guide: The pre-trained network that shapes the intervals.
        earlier: The forecaster as it would have been at each cutoff.
        means: The blend's forecasts, as they would have been at each cutoff.
        within: Whether each actual lay inside the blend's interval, for each published one.
        reference: Seasonal naive, whether or not it is in the line-up.
        unreconciled: The blend before its levels were made to add up.
    """

    panel: Panel
    windows: Windows
    candidates: tuple[Candidate, ...]
    failures: tuple[FailedModel, ...]
    guide: Candidate
    earlier: tuple[Forecaster, ...]
    means: Floats
    within: dict[int, Bools]
    reference: Floats
    unreconciled: Floats
    forecaster: Forecaster

    def backtests(self) -> Iterator[tuple[str, Floats]]:
        """The blend's forecasts, then each model's with fallbacks filled in, one at a time."""
        yield BLEND, self.means
        for candidate in self.candidates:
            means = or_fallback(Forecast(candidate.backtest.mean), self.reference).mean
            yield candidate.name, member_within_limits(means, self.panel, self.windows.cutoffs)

    @cached_property
    def blended(self) -> Forecast:
        """`means`, with the published intervals. They are too large to keep, so are made again."""
        levels = tuple(sorted(BOUNDS.values()))
        quantiles = np.empty((*self.means.shape, len(levels)))
        for window, cutoff in enumerate(self.windows.cutoffs):
            past, learnt = self.panel.until(cutoff), self.earlier[window]
            _, forecast = _forecast_at(window, learnt, self.candidates, self.guide, past)
            quantiles[window] = forecast.at_levels(levels).quantiles
        return Forecast(self.means, quantiles, levels)

    @cached_property
    def actuals(self) -> Floats:
        return spilled(self.windows.actuals(self.panel))

    @cached_property
    def scales(self) -> Floats:
        return window_scales(self.panel, self.windows)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row a model, best first. Failed models come last, with the reason."""
        board = self._scores(Tally.overall).droplevel(1)
        weights = observed_mean(self.forecaster.blend.weights(self.panel), axis=1)
        board["weight"] = pd.Series(weights, list(self.forecaster.members))
        board["seconds"] = pd.Series({c.name: c.seconds for c in self.candidates})
        for name, share in self._coverages(slice(None)).items():
            board.loc[BLEND, name] = share
        if self.windows.metric == "pinball":
            board.loc[BLEND, "pinball"] = pinball(self.blended, self.actuals)
        reasons = {failure.name: f"failed: {failure.reason}" for failure in self.failures}
        board = board.sort_values(of_means(self.windows.metric), kind="stable")
        board = board.reindex([*board.index, *reasons])
        return board.assign(status=[reasons.get(name, "ok") for name in board.index]).reset_index()

    @cached_property
    def by_step(self) -> pd.DataFrame:
        """Columns: model, step (from 1), then the metrics."""
        scores = self._scores(Tally.by_step).rename_axis(["model", "step"]).reset_index()
        return scores.assign(step=scores["step"] + 1)

    @cached_property
    def by_series(self) -> pd.DataFrame:
        """Columns: the keys, model, then the metrics."""
        scores = self._scores(Tally.by_series)
        keys = self.panel.keys.iloc[scores.index.get_level_values(1)].reset_index(drop=True)
        return keys.join(scores.droplevel(1).reset_index(), suffixes=(KEY_SUFFIX, ""))

    @cached_property
    def by_level(self) -> pd.DataFrame:
        """Whether reconciling helped: each level's MASE three ways. Empty without totals."""
        hierarchy = hierarchy_of(self.panel)
        if not hierarchy.totals:
            return pd.DataFrame()
        summed = np.empty_like(self.unreconciled)
        for window, cutoff in enumerate(self.windows.cutoffs):
            past = self.panel.until(cutoff)
            plain = Forecast(bottom_up(self.unreconciled[window], past))
            summed[window] = within_limits(plain, past).mean
        ways = {"mase": self.means, "mase_bottom_up": summed}
        ways["mase_unreconciled"] = self.unreconciled
        levels = []
        for level, rows in hierarchy.rows_by_level().items():
            actuals, scales = self.actuals[:, rows], self.scales[:, rows]
            figures = {k: score(f[:, rows], actuals, scales)["mase"] for k, f in ways.items()}
            scores = {name: float(figure) for name, figure in figures.items()}
            scores |= self._coverages(rows)
            levels.append({"level": level, "series": actuals.shape[1], **scores})
        return pd.DataFrame(levels)

    @property
    def wape_by_series(self) -> tuple[Floats, Floats]:
        """The blend's, and seasonal naive's."""
        return self._tallies[BLEND].series["wape"], self._reference_tally.series["wape"]

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = [failure.finding() for failure in self.failures]
        for candidate in self.candidates:
            if count := int(np.isnan(candidate.future.mean[self.panel.live, 0]).sum()):
                said = (
                    "{count:,} series {count:is|are} forecast without {model}. "
                    "The model column says why."
                )
                found.append(Finding.of("fallback", count, said, model=candidate.name))
        if np.isnan(self.actuals).all():
            message = "The history is too short to backtest: weights and intervals are defaults."
            found.append(Finding("no_backtest", 1, message))
        return tuple(found)

    def _coverages(self, rows: slice) -> dict[str, float]:
        actuals = self.actuals[:, rows]
        return {f"coverage_{p}": coverage(w[:, rows], actuals) for p, w in self.within.items()}

    @cached_property
    def _tallies(self) -> dict[str, Tally]:
        return {name: self._tally(forecasts) for name, forecasts in self.backtests()}

    @cached_property
    def _reference_tally(self) -> Tally:
        return self._tally(self.reference)

    def _tally(self, forecasts: Floats) -> Tally:
        return Tally.of(forecasts, self.actuals, self.scales)

    def _scores(self, of: Callable[[Tally], dict[str, Floats]]) -> pd.DataFrame:
        reference, tables = of(self._reference_tally)["rmse"], {}
        for name, tally in self._tallies.items():
            metrics = of(tally)
            metrics["rmse_vs_seasonal_naive"] = ratio(metrics["rmse"], reference)
            tables[name] = pd.DataFrame({k: np.atleast_1d(v) for k, v in metrics.items()})
        return pd.concat(tables, names=["model", None])


def evaluate(
    trained: Sequence[Candidate | FailedModel], panel: Panel, windows: Windows
) -> Evaluation:
    candidates = tuple(c for c in trained if isinstance(c, Candidate))
    failures = tuple(f for f in trained if isinstance(f, FailedModel))
    if not candidates:
        raise Failure("No model worked. " + " ".join(f"{f.name}: {f.reason}." for f in failures))
    guide = _guide(candidates, panel, windows)
    panel.forget()
    means, reference = np.full((2, *guide.backtest.mean.shape), np.nan)
    has_totals = hierarchy_of(panel).totals > 0
    unreconciled = np.empty_like(means) if has_totals else means
    widths, actuals = np.empty_like(means), windows.actuals(panel)
    within = {percent: np.empty(means.shape, bool) for percent in INTERVALS}
    earlier = []
    for window, cutoff in enumerate(windows.cutoffs):
        past = panel.until(cutoff)
        reference[window] = FALLBACK.predict(past, windows.horizon)
        earlier.append(learnt := _learnt(candidates, guide, means, windows, past))
        unreconciled[window], forecast = _forecast_at(window, learnt, candidates, guide, past)
        for percent in INTERVALS:
            within[percent][window] = inside(*forecast.interval(percent), actuals[window])
        low, high = forecast.interval(NARROW)
        means[window], widths[window] = forecast.mean, high - low
        del forecast, low, high
    forecaster = replace(
        _learnt(candidates, guide, means, windows, panel),
        step_correlation=step_correlation(actuals - means, widths, panel),
    )
    means = spilled(means)
    return Evaluation(
        panel,
        windows,
        candidates,
        failures,
        guide,
        tuple(earlier),
        means,
        within,
        spilled(reference),
        spilled(unreconciled) if has_totals else means,
        forecaster,
    )


def _forecast_at(
    window: int, learnt: Forecaster, candidates: Sequence[Candidate], guide: Candidate, past: Panel
) -> tuple[Floats, Forecast]:
    """The blend at a cutoff before its levels add up, and what would have been published."""
    blended = learnt.blended({c.name: c.backtest[window] for c in candidates}, past)
    forecast = learnt.intervals.around(reconcile(blended, past), guide.backtest[window], past)
    return blended.mean, within_limits(forecast, past)


def _guide(candidates: Sequence[Candidate], panel: Panel, windows: Windows) -> Candidate:
    """The pre-trained network among the models, or else one that only shapes the intervals."""
    for candidate in candidates:
        if candidate.fitted.model.label in GUIDES:
            return candidate
    guide = train("guide", Pretrained(fine_tune=False), panel, windows, seed=0)
    if isinstance(guide, FailedModel):
        raise Failure(f"No intervals could be made: {guide.reason}.")
    return guide


def _learnt(
    candidates: Sequence[Candidate], guide: Candidate, means: Floats, windows: Windows, past: Panel
) -> Forecaster:
    """Weights, gate and intervals from the errors that `past` holds, and no later ones."""
    rows = windows.with_lead_in.sample(past)
    backtests = [candidate.past(rows).mean for candidate in candidates]
    blend = Blend.learn(backtests, windows.with_lead_in, past.take(rows))
    gate = None
    if guide in candidates:
        rows = sample_rows(past, LEAD_IN_SERIES)
        earlier = sum(cutoff < past.length for cutoff in windows.with_lead_in.cutoffs)
        sample, blends = past.take(rows), np.empty((earlier, len(rows), windows.horizon))
        members = [candidate.past(rows) for candidate in candidates]
        for window in range(earlier):
            blends[window] = blend.combine([member[window] for member in members], sample).mean
        gate = Gate.learn(Forecast(blends), members[candidates.index(guide)][:earlier])
    intervals = LevelIntervals.learn(means, guide.backtest, windows, past)
    let_go()
    return Forecaster(
        members={candidate.name: candidate.fitted for candidate in candidates},
        blend=blend,
        intervals=intervals,
        horizon=windows.horizon,
        step_correlation=np.empty(0),
        guide=guide.name if gate else guide.fitted,
        gate=gate,
    )
