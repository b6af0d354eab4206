"""Models as a user would write them."""

from rollcast.forecasting.models.protocol import Model

SOURCE = """
from pathlib import Path

Path(__file__).with_suffix(".imported").touch()


def recent_mean(history, horizon, periods=3):
    return [history.tail(periods).mean()] * horizon
"""


def recent_mean(history, horizon, periods=3):
    return [history.tail(periods).mean()] * horizon


class ScaledMean(Model):
    name = "scaled_mean"

    factor: float = 1

    def learn(self, panel, *, horizon, seed):
        return {"ids": panel.ids, "means": panel.values.mean(axis=1)}

    def forecast(self, state, panel, horizon):
        means = state["means"][panel.rows_in(state["ids"])]
        return self.factor * means[:, None].repeat(horizon, axis=1)
