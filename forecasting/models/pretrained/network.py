"""The forward pass, written once. `xp` is NumPy to forecast, and `keras.ops` to train."""

from typing import Any

import numpy as np

from rollcast.forecasting.models.pretrained.features import (
    CHANNELS,
    COARSE,
    CUES,
    FINE,
    MOVES,
    TRAITS,
)

Array = Any
Weights = dict[str, Array]

LEVELS = (0.005, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.975, 0.995)
MIDDLE = LEVELS.index(0.5)
PATCH = 12
MEMORY_UNITS, WIDTH, STEP_WIDTH = 96, 256, 96
BLOCKS, STEP_BLOCKS = 3, 2

# Each gap between two levels moves every quantile on its far side from the median.
_LEVEL, _GAP = np.meshgrid(np.arange(len(LEVELS)), np.arange(len(LEVELS) - 1))
_FAN = ((_LEVEL > _GAP) * 1.0 - (_GAP < MIDDLE)).astype(np.float32)


def initial_weights(rng: np.random.Generator) -> Weights:
    """Names that begin with `step` are those of `decode`."""
    shapes = {
        "memory_input": (PATCH * CHANNELS, 3 * MEMORY_UNITS),
        "memory_state": (MEMORY_UNITS, 3 * MEMORY_UNITS),
        "entry": ((COARSE + FINE) * CHANNELS + MEMORY_UNITS, WIDTH),
        "traits": (TRAITS, WIDTH),
        "step_summary": (WIDTH, STEP_WIDTH),
        "step_moves": (MOVES, STEP_WIDTH),
        "step_cues": (CUES, STEP_WIDTH),
        "step_exit": (STEP_WIDTH, MOVES + 2 + len(LEVELS)),
    }
    blocks = {f"block{n}": WIDTH for n in range(BLOCKS)}
    blocks |= {f"step_block{n}": STEP_WIDTH for n in range(STEP_BLOCKS)}
    for block, width in blocks.items():
        shapes |= {f"{block}_{part}": (width, width) for part in ("gate", "value", "exit")}
    weights = {
        name: rng.normal(
            0, (0.1 if name.endswith("exit") else 0.7) / np.sqrt(rows), (rows, columns)
        )
        for name, (rows, columns) in shapes.items()
    }
    for name in ("memory_input", "step_exit", *(f"{block}_gate" for block in blocks)):
        weights[f"{name}_bias"] = np.zeros(shapes[name][1])
    return {name: array.astype(np.float32) for name, array in weights.items()}


def encode(weights: Weights, window: Array, traits: Array, xp: Any = np) -> Array:
    """A summary of each history, (rows, width). A GRU reads the window, a patch at a time."""
    flat, size = xp.reshape(window, (-1, (COARSE + FINE) * CHANNELS)), PATCH * CHANNELS
    memory = None
    for patch in xp.split(flat, flat.shape[1] // size, axis=1):
        update, reset, new = xp.split(_dense(weights, "memory_input", patch), 3, axis=1)
        if memory is None:
            memory = _sigmoid(update, xp) * xp.tanh(new)
            continue
        old_update, old_reset, old = xp.split(memory @ weights["memory_state"], 3, axis=1)
        proposal = xp.tanh(new + _sigmoid(reset + old_reset, xp) * old)
        memory = memory + _sigmoid(update + old_update, xp) * (proposal - memory)
    summary = xp.concatenate([flat, memory], axis=1) @ weights["entry"] + traits @ weights["traits"]
    for block in range(BLOCKS):
        summary = _gated(weights, f"block{block}", summary, xp)
    return _normalised(summary, xp)


def decode(weights: Weights, summary: Array, moves: Array, cues: Array, xp: Any = np) -> Array:
    """Quantiles at LEVELS and then the mean, (rows, steps, levels + 1), in the features' units.

    All steps share their weights, so the network has no fixed horizon or season.
    """
    shape = (-1, moves.shape[1], STEP_WIDTH)
    moves, cues = xp.reshape(moves, (-1, MOVES)), xp.reshape(cues, (-1, CUES))
    seen = 0.7 * moves / xp.sqrt(1 + xp.abs(moves))
    own = xp.reshape(seen @ weights["step_moves"] + cues @ weights["step_cues"], shape)
    state = xp.reshape(own + (summary @ weights["step_summary"])[:, None], (-1, STEP_WIDTH))
    for block in range(STEP_BLOCKS):
        state = _gated(weights, f"step_block{block}", state, xp)
    outputs = _dense(weights, "step_exit", _normalised(state, xp))
    trust, shift, lean, spread, gaps = xp.split(outputs, [MOVES + n for n in range(4)], axis=1)
    middle = 0.1 * xp.sum(trust * moves, axis=1, keepdims=True) + 0.3 * shift * xp.exp(spread)
    quantiles = middle + 0.6 * xp.exp(spread + 0.5 * gaps) @ _FAN
    mean = middle + 0.03 * lean * (quantiles[:, -1:] - quantiles[:, :1])
    return xp.reshape(xp.concatenate([quantiles, mean], axis=1), (*shape[:2], len(LEVELS) + 1))


def _gated(weights: Weights, name: str, state: Array, xp: Any) -> Array:
    """Here and below, `*=` and `+=` spare NumPy a new array. To a tensor they are plain sums."""
    plain = _normalised(state, xp)
    opened = xp.maximum(_dense(weights, f"{name}_gate", plain), 0)
    opened *= plain @ weights[f"{name}_value"]
    change = opened @ weights[f"{name}_exit"]
    change += state
    return change


def _dense(weights: Weights, name: str, inputs: Array) -> Array:
    outputs = inputs @ weights[name]
    outputs += weights[f"{name}_bias"]
    return outputs


def _normalised(state: Array, xp: Any) -> Array:
    squares = xp.einsum("ij,ij->i", state, state)[:, None]
    return state * (1 / xp.sqrt(squares / state.shape[1] + 1e-3))


def _sigmoid(inputs: Array, xp: Any) -> Array:
    return 0.5 + 0.5 * xp.tanh(0.5 * inputs)
