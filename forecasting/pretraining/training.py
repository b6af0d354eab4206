"""Pre-training, a round of fresh histories at a time. It resumes from its last checkpoint."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.pretrained.examples import Examples, score
from rollcast.forecasting.models.pretrained.learner import Learner
from rollcast.forecasting.models.pretrained.network import (
    Array,
    Weights,
    decode,
    encode,
    initial_weights,
)
from rollcast.forecasting.models.recurrent.backend import keras
from rollcast.forecasting.pretraining.examples import SERIES, simulated_examples

CHECKPOINT, WEIGHTS = "checkpoint.npz", "weights.npz"
PEAK_RATE, WARM_UP_ROUNDS, COOLING_SHARE = 3.5e-3, 2, 0.7
# Simulating a history costs more than learning from it, so each is seen in this many rounds.
PASSES = 3
BATCHES = 16
ROUNDS_A_CHECKPOINT = 10


@dataclass(frozen=True)
class Recipe:
    """The defaults made the shipped weights. `series` is the size of a simulated batch."""

    rounds: int = 250
    seed: int = 0
    series: int = SERIES


class Progress(NamedTuple):
    """`validation_loss` is on simulated histories that are never trained on."""

    rounds: int
    training_loss: float
    validation_loss: float


def pretrain(recipe: Recipe, folder: Path) -> Iterator[Progress]:
    """Train, and report each checkpoint, those of earlier attempts too. Leaves WEIGHTS there."""
    optimiser = keras.optimizers.Muon(
        momentum=0.92, weight_decay=0.02, adam_lr_ratio=0.5, exclude_layers=["step_exit"]
    )
    learner = Learner(initial_weights(np.random.default_rng(recipe.seed)), optimiser, _outputs)
    history = _restore(learner, folder / CHECKPOINT, recipe)
    yield from history

    @lru_cache(PASSES)
    def examples(number: int) -> Examples:
        return simulated_examples(np.random.default_rng([recipe.seed, number]), recipe.series)

    validation = simulated_examples(np.random.default_rng([0, 0, 1]), recipe.series // 2)
    for number in range(history[-1].rounds if history else 0, recipe.rounds):
        rng = np.random.default_rng([recipe.seed, number, 2])
        batches = [
            (pool, rows)
            for pool in map(examples, range(number, number + PASSES))
            for rows in np.array_split(rng.permutation(len(pool.known)), BATCHES)
        ]
        losses = [
            learner.step(pool.take(rows), _rate(number + done / len(batches), recipe))
            for done, (pool, rows) in enumerate(batches[i] for i in rng.permutation(len(batches)))
        ]
        if (number + 1) % ROUNDS_A_CHECKPOINT == 0 or number + 1 == recipe.rounds:
            outputs = _outputs(learner.weights(), validation, np)
            validation_loss = float(score(outputs, validation).mean())
            history.append(Progress(number + 1, float(np.mean(losses)), validation_loss))
            _save(learner, folder / CHECKPOINT, recipe, history)
            yield history[-1]
    np.savez(folder / WEIGHTS, **{k: v.astype(np.float16) for k, v in learner.weights().items()})


def _outputs(weights: Weights, examples: Examples, xp: Any) -> Array:
    summary = encode(weights, examples.window, examples.traits, xp)
    return decode(weights, summary, examples.moves, examples.cues, xp)


def _rate(rounds: float, recipe: Recipe) -> float:
    cooling = (1 - rounds / recipe.rounds) / COOLING_SHARE
    return PEAK_RATE * min(rounds / WARM_UP_ROUNDS + 0.01, 1, cooling)


def _save(learner: Learner, path: Path, recipe: Recipe, history: list[Progress]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    about = json.dumps({"recipe": asdict(recipe), "history": history})
    unfinished = path.with_suffix(".part.npz")
    np.savez(unfinished, *(variable.numpy() for variable in learner.variables), about=about)
    unfinished.replace(path)


def _restore(learner: Learner, path: Path, recipe: Recipe) -> list[Progress]:
    if not path.exists():
        return []
    with np.load(path) as stored:
        about = json.loads(str(stored["about"]))
        if about["recipe"] != asdict(recipe):
            raise Refusal(f"{path} was made with {about['recipe']}. Give those, or remove it.")
        for place, variable in enumerate(learner.variables):
            variable.assign(stored[f"arr_{place}"])
    return [Progress(*entry) for entry in about["history"]]
