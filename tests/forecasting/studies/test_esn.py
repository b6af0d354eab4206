import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.esn import Search
from rollcast.forecasting.studies.esn import EchoStatePlan, Split, compare, plan_study, run_split

pytestmark = [pytest.mark.slow, pytest.mark.ci]

SMALL = Search(sizes=(10, 40), radii=(0.8,), leaks=(0.5,), penalties=(1e-9, 1.0))
WAVES = 5 + 3 * np.sin(0.2 * np.arange(500)) + np.sin(0.311 * np.arange(500))
SPLIT = Split("60/20/20", 300, 400)


def outcome_of(values, split=SPLIT):
    return run_split(EchoStatePlan(values, (split,), (1, 10)), split, SMALL, seed=0)


def test_scores_are_in_the_datas_units_from_every_origin_of_the_test_part():
    outcome = outcome_of(WAVES)
    for k, row in outcome.scores.set_index("k").iterrows():
        assert row["last_value_mse"] == pytest.approx(
            np.mean((WAVES[399 + k :] - WAVES[399:-k]) ** 2)
        )
        assert row["esn_mse"] < row["last_value_mse"] / 1_000
        assert row["validation_mse"] == outcome.settings[k].min()
        assert outcome.forecasts[k].count() == 101 - k


def test_the_test_part_chooses_nothing_and_no_forecast_sees_past_its_origin():
    gappy = np.where(np.isin(np.arange(500), [100, 350, 399, 449]), np.nan, WAVES)
    before = outcome_of(gappy)
    after = outcome_of(np.where(np.arange(500) < 450, gappy, 40))
    pd.testing.assert_frame_equal(before.forecasts.loc[:459, [10]], after.forecasts.loc[:459, [10]])
    replaced = outcome_of(np.where(np.arange(500) < 400, gappy, 40))
    pd.testing.assert_frame_equal(before.settings, replaced.settings)
    tested = ["esn_mse", "last_value_mse"]
    assert before.scores.drop(columns=tested).equals(replaced.scores.drop(columns=tested))


def test_splits_are_compared_on_validation_error():
    scores = compare([outcome_of(WAVES, Split("5/75/20", 25, 400)), outcome_of(WAVES)])
    assert scores.loc[scores["best_split"], "split"].tolist() == ["60/20/20"] * 2


@pytest.mark.parametrize(
    ("values", "split", "step", "message"),
    [
        (WAVES, "60/20", 1, "three whole percentages"),
        (WAVES, "60/20/30", 1, "add up to 100"),
        (WAVES, "2/49/49", 1, "too little to train on"),
        (np.ones(500), "60/20/20", 1, "not all equal"),
        (WAVES, "80/10/10", 51, "at most 50 steps ahead, not 51"),
        (WAVES, "80/20/0", 1, "at most 0 steps ahead"),
        (WAVES, "60/20/20", 0, "steps from 1 to 1,000"),
    ],
)
def test_a_study_that_cannot_be_scored_is_refused(values, split, step, message, tmp_path):
    np.savetxt(tmp_path / "series.txt", values, fmt="%.8f")
    with pytest.raises(Refusal, match=message):
        plan_study(tmp_path / "series.txt", splits=[split], steps=[step])


def test_the_default_steps_are_those_that_the_series_is_long_enough_for(tmp_path):
    np.savetxt(tmp_path / "series.txt", WAVES[:144], fmt="%.8f")
    assert plan_study(tmp_path / "series.txt").steps == (1, 2, 10)


# reservoirpy 0.4.3's test MSE, best of 48 settings on one-step validation error. It diverges on
# Lorenz at k = 100, where the limit is ours. Below 1e-9 all errors count as equal.
@pytest.mark.parametrize(
    ("name", "split", "limits"),
    [
        ("two_sine", "40/30/30", [1e-9, 1e-9, 1e-9, 1e-9, 2.6e-9]),
        ("lorenz", "80/10/10", [1e-9, 1e-9, 1.4e-6, 1.8, 0.2]),
    ],
)
def test_the_default_search_matches_or_beats_reservoirpy(name, split, limits, public_data):
    file = public_data / f"studies/{name}.txt"
    plan = plan_study(file, splits=[split], steps=[1, 2, 10, 50, 100])
    scores = run_split(plan, plan.splits[0], Search(), seed=0).scores
    np.testing.assert_array_less(scores["esn_mse"], limits)
