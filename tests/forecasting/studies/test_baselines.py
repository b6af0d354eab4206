import numpy as np
import pytest

from rollcast.forecasting.studies import baselines
from rollcast.forecasting.studies.baselines import NETWORK, run_baselines, score_baselines
from rollcast.forecasting.studies.holdout import Holdout
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]

VALUES = seasonal_values(1, 80, noise=0.5)
HOLDOUT = Holdout("wave", panel_of(VALUES))
DESIGN = NETWORK.model_copy(update={"members": 2, "updates": (400, 400)})


@pytest.fixture(scope="module")
def run():
    """With a quick line-up, since the default one has its own tests."""
    forecast = baselines.forecast
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "forecast", lambda *a, **k: forecast(*a, **k, models=["drift"]))
        yield lambda holdout: run_baselines(holdout, DESIGN, seed=0)


@pytest.fixture(scope="module")
def trained(run):
    return run(HOLDOUT)


def test_every_cell_learns_a_wave_under_both_protocols(trained):
    networks = score_baselines(HOLDOUT, trained).query("model in ['lstm', 'gru', 'rnn']")
    assert len(networks) == 6
    # Being one period out would cost 0.17.
    assert (networks[["train", "test", "step"]] < 0.1).all(axis=None)
    assert (networks["step_sd"] > 0).all()


def test_seasonal_naive_is_scored_on_the_change_over_a_season(trained):
    scores = score_baselines(HOLDOUT, trained).set_index("model").loc["seasonal_naive"]
    (changes,) = (VALUES[:, 12:] - VALUES[:, :-12]) / HOLDOUT.unit
    expected = [np.sqrt(np.mean(part**2)) for part in np.split(changes, [56 - 12])]
    assert [scores["train"], scores["test"]] == pytest.approx(expected)


def test_later_values_change_forecasts_only_under_the_papers_protocol(run, trained):
    changed = run(Holdout("wave", panel_of(VALUES + 30 * (np.arange(80) >= 60))))
    for before, after in zip(trained, changed, strict=True):
        honest = before.protocol == "no_peeking"
        assert np.array_equal(before.step, after.step) == honest
        assert np.array_equal(before.test[:, :5], after.test[:, :5]) == honest
