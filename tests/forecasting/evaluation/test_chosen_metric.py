import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from rollcast.forecasting import backtest, forecast
from tests.panels import long_table, panel_of, seasonal_values

VALUES = seasonal_values(12, 72) * np.where(np.arange(12) == 0, 1000, 1)[:, None]


def missing_by(name, misses):
    """A model that knows the future, and misses series `row` by `misses(row, steps)`."""

    def model(history, horizon):
        row, steps = int(history.name[1:]), np.arange(horizon)
        return VALUES[row].take(len(history) + steps, mode="clip") + misses(row, steps)

    model.__name__ = name
    return model


MODELS = [
    missing_by("steady", lambda row, steps: 100 if row == 0 else 8),
    missing_by("rarely_wrong", lambda row, steps: 500 * (steps == 0) if row == 0 else 8),
    missing_by("good_on_small", lambda row, steps: 1000 if row == 0 else 1),
]


@pytest.mark.parametrize(
    ("metric", "best"),
    [
        ("rmse", "steady"),
        ("mae", "rarely_wrong"),
        ("wape", "rarely_wrong"),
        ("pinball", "rarely_wrong"),
        ("mase", "good_on_small"),
    ],
)
def test_the_model_that_is_best_by_the_metric_leads_the_board_and_the_blend(metric, best):
    result = backtest(long_table(panel_of(VALUES)), models=MODELS, metric=metric)
    board = result.leaderboard.set_index("model").drop("blend")
    assert board.index[0] == best
    assert board.loc[best, "weight"] > 0.9


def test_the_pinball_loss_is_that_of_scikit_learn():
    result = backtest(long_table(panel_of(VALUES[1:])), models="theta", metric="pinball")
    blended, actuals = result.evaluation.blended, result.evaluation.actuals.ravel()
    losses = [
        mean_pinball_loss(actuals, blended.quantile(level).ravel(), alpha=level)
        for level in (0.025, 0.1, 0.9, 0.975)
    ]
    board = result.leaderboard.set_index("model")
    assert board.loc["blend", "pinball"] == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("metric", ["rmse", "wape", "mase"])
@pytest.mark.parametrize("values", [np.zeros((2, 30)), np.ones((2, 30)), np.ones((2, 3))])
def test_histories_that_give_a_metric_nothing_to_judge_still_get_a_forecast(metric, values):
    result = forecast(long_table(panel_of(values)), models="naive,drift", metric=metric)
    np.testing.assert_allclose(result.table["forecast"], values[0, 0])
