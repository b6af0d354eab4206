from dataclasses import replace

import numpy as np
import pytest

from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.runs.champion import Contest, recipe_of
from tests.panels import panel_of, seasonal_values

PANEL = panel_of(seasonal_values(length=60))
WINDOWS = Windows((48,), 12)
FUTURE = PANEL.values[:, 48:]
NAIVE_RMSE = np.sqrt(np.mean((FUTURE - PANEL.values[:, 47:48]) ** 2))
SEASONAL_RMSE = np.sqrt(np.mean((FUTURE - PANEL.values[:, 36:48]) ** 2))
SEASONAL = recipe_of(lineup(["seasonal_naive"]))


def judged(models, recipe, tolerance=0.02, force=False):
    contest = Contest.between(lineup(models), recipe, tolerance=tolerance, force=force)
    trained = [train(name, model, PANEL, WINDOWS, seed=0) for name, model in contest.entrants]
    return contest.judge(trained, PANEL, WINDOWS)


def test_a_worse_challenger_loses_and_both_figures_are_recorded():
    verdict = judged(["naive"], SEASONAL)
    assert verdict.recipe == SEASONAL
    assert list(verdict.evaluation.forecaster.members) == ["seasonal_naive"]
    assert verdict.decision.champion_rmse == pytest.approx(SEASONAL_RMSE)
    assert verdict.decision.challenger_rmse == pytest.approx(NAIVE_RMSE)
    assert "--force" in verdict.decision.reason


@pytest.mark.parametrize(("margin", "promoted"), [(0.01, True), (-0.01, False)])
def test_the_tolerance_is_a_share_of_the_champions_rmse(margin, promoted):
    verdict = judged(["naive"], SEASONAL, tolerance=NAIVE_RMSE / SEASONAL_RMSE - 1 + margin)
    assert verdict.decision.promoted is promoted


def test_force_takes_a_worse_challenger_and_says_so():
    verdict = judged(["naive"], SEASONAL, force=True)
    assert list(verdict.recipe) == ["naive"]
    assert "by force" in verdict.decision.reason


def test_the_same_recipe_in_another_order_is_no_contest():
    assert judged(["naive", "drift"], recipe_of(lineup(["drift", "naive"]))).decision is None


def test_a_model_in_both_recipes_is_trained_once():
    models = lineup(["naive", "seasonal_naive"])
    contest = Contest.between(models, SEASONAL, tolerance=0, force=False)
    assert [name for name, _ in contest.entrants] == ["naive", "seasonal_naive"]


def test_a_champion_that_this_release_cannot_build_gives_way():
    verdict = judged(["naive"], {"retired": {"name": "retired"}})
    assert list(verdict.recipe) == ["naive"]
    assert verdict.decision.champion_rmse is None


def test_recurrent_models_are_told_from_baselines_whatever_wraps_them():
    contest = Contest(lineup(["naive", "stl+lstm", "nnetar", "esn"]))
    assert [name for name, _ in contest.recurrent] == ["stl+lstm", "esn"]
    assert [name for name, _ in contest.baselines] == ["naive", "nnetar"]
    assert contest.entrants == contest.recurrent + contest.baselines


def test_the_metric_decides_and_both_it_and_rmse_are_recorded():
    values = seasonal_values(2, 60, noise=0) * [[1000], [1]]
    panel, truth = panel_of(values), values[:, 48:]

    def missing_by(*misses):
        def model(history, horizon):
            return truth[row := int(history.name[1:])] + misses[row]

        return model

    # One is a little worse on the large series, and far better on the small one.
    entrants = lineup([missing_by(200, 0)]), lineup([missing_by(100, 50)])
    decisions = {}
    for metric in (None, "mase", "pinball"):
        contest, windows = Contest(*entrants), replace(WINDOWS, metric=metric)
        trained = [train(*entrant, panel, windows, seed=0) for entrant in contest.entrants]
        decisions[metric] = contest.judge(trained, panel, windows).decision
    assert (decisions[None].promoted, decisions["mase"].promoted) == (False, True)
    assert decisions["mase"].challenger_rmse == pytest.approx(200 / np.sqrt(2))
    scale = np.abs(values[0, 12:48] - values[0, :36]).mean()
    assert decisions["mase"].challenger_score == pytest.approx(200 / scale / 2)
    assert "backtest pinball loss" in decisions["pinball"].reason
