"""Score the candidates, blend them, and score the blend out of sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.evaluation.backtest import Candidate, FailedModel
from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.correlation import step_correlation
from rollcast.forecasting.evaluation.fallback import FALLBACK, or_fallback
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.level_intervals import LevelIntervals
from rollcast.forecasting.evaluation.metrics import coverages, score, window_scales
from rollcast.forecasting.evaluation.reconcile import bottom_up, reconcile
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import BOUNDS, KEY_SUFFIX, NARROW
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.limits import member_within_limits, within_limits

BLEND = "blend"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Arrays are (windows, series, horizon).

    Attributes:
        blended: The blend's forecasts and quantiles, as they would have been at each cutoff.
        reference: Seasonal naive, whether or not it is in the line-up.
        unreconciled: The blend before its levels were made to add up.
    """

    panel: Panel
    windows: Windows
    candidates: tuple[Candidate, ...]
    failures: tuple[FailedModel, ...]
    blended: Forecast
    reference: Floats
    unreconciled: Floats
    forecaster: Forecaster

    def backtests(self) -> Iterator[tuple[str, Floats]]:
        """The blend's forecasts, then each model's with fallbacks filled in, one at a time."""
        yield BLEND, self.blended.mean
        for candidate in self.candidates:
            means = or_fallback(Forecast(candidate.backtest.mean), self.reference).mean
            yield candidate.name, member_within_limits(means, self.panel, self.windows.cutoffs)

    @cached_property
    def actuals(self) -> Floats:
        return self.windows.actuals(self.panel)

    @cached_property
    def scales(self) -> Floats:
        return window_scales(self.panel, self.windows)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row a model, best RMSE first. Failed models come last, with the reason."""
        board = self._scores(axis=(0, 1, 2)).droplevel(1)
        weights = observed_mean(self.forecaster.blend.weights(self.panel), axis=1)
        board["weight"] = pd.Series(weights, list(self.forecaster.members))
        board["seconds"] = pd.Series({c.name: c.seconds for c in self.candidates})
        for name, share in coverages(self.blended, self.actuals).items():
            board.loc[BLEND, name] = share
        reasons = {failure.name: f"failed: {failure.reason}" for failure in self.failures}
        board = board.sort_values("rmse", kind="stable")
        board = board.reindex([*board.index, *reasons])
        return board.assign(status=[reasons.get(name, "ok") for name in board.index]).reset_index()

    @cached_property
    def by_step(self) -> pd.DataFrame:
        """Columns: model, step (from 1), then the metrics."""
        scores = self._scores(axis=(0, 1)).rename_axis(["model", "step"]).reset_index()
        return scores.assign(step=scores["step"] + 1)

    @cached_property
    def by_series(self) -> pd.DataFrame:
        """Columns: the keys, model, then the metrics."""
        scores = self._scores(axis=(0, 2))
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
            summed[window] = bottom_up(self.unreconciled[window], self.panel.until(cutoff))
        ways = {"mase": self.blended.mean, "mase_bottom_up": summed}
        ways["mase_unreconciled"] = self.unreconciled
        levels = []
        for level, rows in hierarchy.rows_by_level().items():
            actuals, scales = self.actuals[:, rows], self.scales[:, rows]
            figures = {k: score(f[:, rows], actuals, scales)["mase"] for k, f in ways.items()}
            scores = {name: float(figure) for name, figure in figures.items()}
            scores |= coverages(self.blended[:, rows], actuals)
            levels.append({"level": level, "series": actuals.shape[1], **scores})
        return pd.DataFrame(levels)

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = [failure.finding() for failure in self.failures]
        for candidate in self.candidates:
            if count := int(np.isnan(candidate.future.mean[self.panel.live, 0]).sum()):
                said = "{count:,} series are forecast without {model}. The model column says why."
                found.append(Finding.of("fallback", count, said, model=candidate.name))
        if np.isnan(self.actuals).all():
            message = "The history is too short to backtest: weights and intervals are defaults."
            found.append(Finding("no_backtest", 1, message))
        return tuple(found)

    def _scores(self, *, axis: tuple[int, ...]) -> pd.DataFrame:
        reference = score(self.reference, self.actuals, self.scales, axis=axis)["rmse"]
        tables = {}
        for name, forecasts in self.backtests():
            metrics = score(forecasts, self.actuals, self.scales, axis=axis)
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
    panel.forget()
    backtests = [candidate.backtest for candidate in candidates]
    learn_blend = partial(Blend.learn, [c.past.mean for c in candidates], windows.with_lead_in)
    means, reference = np.full((2, *backtests[0].mean.shape), np.nan)
    unreconciled = np.empty_like(means) if hierarchy_of(panel).totals else means
    levels = tuple(sorted(BOUNDS.values()))
    quantiles = np.empty((*means.shape, len(levels)))
    for window, cutoff in enumerate(windows.cutoffs):
        past = panel.until(cutoff)
        reference[window] = FALLBACK.predict(past, windows.horizon)
        forecast = learn_blend(past).combine([b[window] for b in backtests], past)
        forecast = or_fallback(forecast, reference[window])
        unreconciled[window] = forecast.mean
        forecast = reconcile(forecast, past)
        forecast = LevelIntervals.learn(means, windows, past).around(forecast, past)
        forecast = within_limits(forecast, past)
        means[window], quantiles[window] = forecast.mean, forecast.quantiles
    blended = Forecast(means, quantiles, levels)
    low, high = blended.interval(NARROW)
    forecaster = Forecaster(
        members={candidate.name: candidate.fitted for candidate in candidates},
        blend=learn_blend(panel),
        intervals=LevelIntervals.learn(means, windows, panel),
        horizon=windows.horizon,
        step_correlation=step_correlation(windows.actuals(panel) - means, high - low, panel),
    )
    return Evaluation(
        panel, windows, candidates, failures, blended, reference, unreconciled, forecaster
    )
