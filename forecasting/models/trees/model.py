"""One LightGBM model for every series and step."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.models.trees.features import (
    CHUNK_VALUES,
    Cells,
    choose_features,
    table_of,
)
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads

# The sample is bounded, and so is the time to train, however large the panel.
MOST_VALUES = 4_000_000
# A cell is learnt from at up to this many distances.
STEPS_PER_CELL = 4
# In units of a series' noise. A few wild values would otherwise take up most of the splits.
MAX_TARGET = 8
RIDGE = 0.02
# Young series are where trees help, as they can go by the others.
MOST_HISTORY_NEEDED = 13


class Trees(Model):
    """A linear stage goes first, because trees cannot reach beyond what they were trained on."""

    name = "trees"
    reads_drivers: ClassVar[bool] = True

    trees: int = Field(default=60, ge=1, le=10_000)
    """Rounds of boosting."""

    leaves: int = Field(default=15, ge=2, le=4_096)
    """The most that one tree has."""

    learning_rate: float = Field(default=0.1, gt=0, le=1)
    """The share of its correction that each tree makes."""

    examples: int = Field(default=30_000, ge=100, le=20_000_000)
    """Periods to learn from, drawn from all series."""

    def min_history(self, panel: Panel) -> int:
        return min(panel.maturity, MOST_HISTORY_NEEDED)

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        chosen, rng = choose_features(panel), np.random.default_rng(seed)
        rows = np.flatnonzero(panel.counts > self.min_history(panel))
        most = max(MOST_VALUES // panel.length, 1)
        sample = panel.take(np.sort(rng.permutation(rows)[:most]))
        cells = _examples(sample, self.min_history(panel), horizon, self.examples, rng)
        table = table_of(chosen, sample, cells)
        actuals = sample.values[cells.rows, cells.origins + cells.steps]
        targets = ratio(actuals - table.centre, table.scale)
        usable = np.isfinite(targets)
        if not usable.any():
            return chosen | {"line": np.zeros(table.moves.shape[1]), "booster": None}
        line = _robust_line(table.moves[usable], targets[usable])
        targets -= table.moves @ line
        clipped = targets[usable].clip(-MAX_TARGET, MAX_TARGET)
        booster = self._fit(table.features[usable], clipped, table.signs, len(chosen["keys"]), seed)
        return chosen | {"line": line, "booster": booster}

    def _fit(
        self, features: Floats, targets: Floats, signs: list[int], keys: int, seed: int
    ) -> Any:
        """What `_predictor` takes. The first `keys` features are categories."""
        import lightgbm

        options = {
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": 150,
            "monotone_constraints": signs,
            "feature_fraction": 0.5,
            "max_bin": 63,
            "boost_from_average": False,
            "seed": seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(features, targets, categorical_feature=list(range(keys)))
        return lightgbm.train(options, data, self.trees).model_to_string()

    def _predictor(self, booster: Any) -> Callable[[Floats], Any]:
        import lightgbm

        return partial(lightgbm.Booster(model_str=booster).predict, num_threads=1)

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        predict = None if state["booster"] is None else self._predictor(state["booster"])

        def part(rows: slice) -> Floats:
            some = panel.take(rows)
            series, steps = np.divmod(np.arange(len(some) * horizon), horizon)
            table = table_of(state, some, Cells(series, np.full_like(steps, some.length), steps))
            found = predict(table.features) if predict else 0
            return np.reshape(
                table.centre + (found + table.moves @ state["line"]) * table.scale, (-1, horizon)
            )

        size = max(CHUNK_VALUES // (panel.length + 10 * horizon), 1)
        return np.concatenate(map_threads(part, chunks(len(panel), size)))


def _robust_line(moves: Floats, targets: Floats) -> Floats:
    """Ridge regression, in which a case with wild figures counts as one with large ones."""
    size = np.maximum(np.abs(moves).max(axis=1), np.abs(targets))
    weighted = moves / np.maximum(size / MAX_TARGET, 1)[:, None] ** 2
    penalty = (RIDGE * len(moves) + 10) * np.eye(moves.shape[1])
    return np.linalg.solve(weighted.T @ moves + penalty, weighted.T @ targets)


def _examples(
    panel: Panel, needed: int, horizon: int, count: int, rng: np.random.Generator
) -> Cells:
    """Observed periods at random, each at a random distance from `needed` observations."""
    known = ~np.isnan(panel.values)
    ready = (known.cumsum(axis=1) >= needed).argmax(axis=1) + 1
    cells = np.flatnonzero(known & (np.arange(panel.length) >= ready[:, None]))
    drawn = rng.choice(
        STEPS_PER_CELL * len(cells), min(count, STEPS_PER_CELL * len(cells)), replace=False
    )
    rows, times = np.divmod(cells[np.sort(drawn) // STEPS_PER_CELL], panel.length)
    steps = rng.integers(np.minimum(horizon, times - ready[rows] + 1))
    return Cells(rows, times - steps, steps)
