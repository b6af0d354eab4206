import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.studies import ensemble
from rollcast.forecasting.studies.ensemble import (
    Trial,
    Variant,
    plan_study,
    resume_trial,
    run_trial,
)
from rollcast.forecasting.studies.holdout import Holdout
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]

VALUES = seasonal_values(1, 80, noise=0.5)
HOLDOUT = Holdout("wave", panel_of(VALUES))
CHANGED = Holdout("wave", panel_of(VALUES + 30 * (np.arange(80) >= HOLDOUT.cut)))
DESIGN = Design(members=6, widths=(4, 4), updates=(40, 120))


@pytest.mark.parametrize("variant", [Variant("none", 0), Variant("fractal", 1)])
def test_test_values_reach_the_forecasts_only_under_the_papers_protocol(variant):
    def both(protocol, part):
        trial = Trial(protocol, part, variant)
        return [vars(run_trial(one, trial, DESIGN, seed=0)) for one in (HOLDOUT, CHANGED)]

    np.testing.assert_equal(*both("no_peeking", "test"))
    np.testing.assert_equal(*both("no_peeking", "validation"))
    before, after = both("paper", "test")
    assert not np.allclose(before["paths"], after["paths"])


@pytest.mark.parametrize("protocol", ["paper", "no_peeking"])
def test_interpolated_forecasts_line_up_with_the_test_periods(protocol, monkeypatch):
    class KnowsItsPlace:
        """Continues a curve with each new point's position, in periods."""

        def __len__(self):
            return 1

        def continue_curves(self, curves, points):
            return (curves.shape[1] + np.arange(points))[None, None] / 4 / 100 - 0.5

    monkeypatch.setattr(ensemble, "train_ensemble", lambda *_, **__: KnowsItsPlace())
    forecasts = run_trial(HOLDOUT, Trial(protocol, "test", Variant("linear", 3)), DESIGN, seed=0)
    expected = HOLDOUT.scaling(protocol, 56).undo(np.arange(56, 80)[None] / 100, start=56)
    np.testing.assert_allclose(forecasts.paths, expected)


def test_a_saved_trial_is_reused_only_for_the_same_data_and_settings(tmp_path, monkeypatch):
    trial = Trial("paper", "test", Variant("none", 0))
    first = resume_trial(HOLDOUT, trial, DESIGN, seed=0, folder=tmp_path)

    def interrupted(*_, **__):
        raise InterruptedError

    monkeypatch.setattr(ensemble, "run_trial", interrupted)
    again = resume_trial(HOLDOUT, trial, DESIGN, seed=0, folder=tmp_path)
    np.testing.assert_equal(vars(again), vars(first))
    for holdout, design, seed in [
        (CHANGED, DESIGN, 0),
        (HOLDOUT, Design(), 0),
        (HOLDOUT, DESIGN, 1),
    ]:
        with pytest.raises(InterruptedError):
            resume_trial(holdout, trial, design, seed=seed, folder=tmp_path)
    assert len([*tmp_path.iterdir()]) == 1


@pytest.mark.parametrize(
    "options", [{"points": [0]}, {"points": [18]}, {"members": 0}, {"seed": -1}]
)
def test_impossible_options_are_refused_before_files_are_read(options, tmp_path):
    with pytest.raises(Refusal, match=f"{next(iter(options))}'? cannot be"):
        plan_study([tmp_path / "absent.csv"], **options)
