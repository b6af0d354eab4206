import numpy as np
import pytest

from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.filters import MemberForecasts
from rollcast.forecasting.studies.ensemble import EnsemblePlan
from rollcast.forecasting.studies.ensemble_scores import Results
from rollcast.forecasting.studies.holdout import Holdout
from tests.panels import panel_of, seasonal_values

HOLDOUT = Holdout("wave", panel_of(seasonal_values(1, 60)))
# Each member is off by a constant. Hurst keeps member 0, and every other filter member 1.
OFFSETS = {"test": [0.1, 0.3, 0.5, 0.9], "validation": [0.4, 0.2, 0.5, 0.9]}
GAPS = np.array([[0, 1, 2, 3]] + [[3, 0, 1, 2]] * 4, dtype=float)


@pytest.fixture(scope="module")
def results():
    def forecasts(trial):
        offsets = np.array(OFFSETS[trial.part])[:, None] * HOLDOUT.unit
        return MemberForecasts(HOLDOUT.panel.values[:, trial.periods(HOLDOUT)] + offsets, GAPS)

    trials = EnsemblePlan([HOLDOUT], Design(), (1,), 0).trials
    return Results(HOLDOUT, {trial: forecasts(trial) for trial in trials}, 0)


def test_scores_give_error_and_spread_before_and_after_filtering(results):
    rows = results.scores.query("protocol == 'paper' and interpolation == 'linear'").set_index(
        "filter"
    )
    unfiltered = [4, 0.45, np.std(OFFSETS["test"])]
    assert [*rows.loc["none", ["kept", "rmse", "spread"]]] == pytest.approx(unfiltered)
    assert [*rows.loc["hurst", ["kept", "rmse", "spread"]]] == pytest.approx([1, 0.1, 0])
    assert rows.loc["random", "rmse"] == pytest.approx(0.45, abs=0.05)
    assert rows.loc["hurst", "beats_random"] == pytest.approx(0.75, abs=0.08)


def test_the_paper_picks_on_test_error_and_no_peeking_on_validation(results):
    summary = results.summary.set_index("protocol")
    kinds = ["plain", "interpolated", "filtered", "both", "both_random"]
    assert [*summary.loc["paper", kinds]] == pytest.approx([0.45, 0.45, 0.1, 0.1, 0.1])
    assert [*summary.loc["no_peeking", kinds]] == pytest.approx([0.45, 0.45, 0.3, 0.3, 0.3])


def test_the_plot_shows_three_picks_for_each_protocol(results):
    titles = [axes.get_title() for axes in results.plot().axes]
    assert [title[-6:] for title in titles] == ["0.1000"] * 3 + ["0.3000"] * 3
