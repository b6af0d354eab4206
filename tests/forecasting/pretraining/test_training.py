import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.pretraining import training
from rollcast.forecasting.pretraining.training import WEIGHTS, Recipe, pretrain

pytestmark = [pytest.mark.slow, pytest.mark.ci]

RECIPE = Recipe(rounds=2, series=4)


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr(training, "ROUNDS_A_CHECKPOINT", 1)
    monkeypatch.setattr(training, "BATCHES", 2)


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    first, last = pretrain(RECIPE, tmp_path / "unbroken")
    assert last.validation_loss != first.validation_loss
    assert next(pretrain(RECIPE, tmp_path / "broken")) == first
    assert not (tmp_path / "broken" / WEIGHTS).exists()
    with pytest.raises(Refusal, match="was made with"):
        next(pretrain(Recipe(rounds=3, series=4), tmp_path / "broken"))
    assert list(pretrain(RECIPE, tmp_path / "broken")) == [first, last]
    unbroken, resumed = (np.load(tmp_path / name / WEIGHTS) for name in ("unbroken", "broken"))
    np.testing.assert_equal(dict(resumed), dict(unbroken))
