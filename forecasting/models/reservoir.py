"""A leaky random reservoir, its ridge readout, and forecasts that feed themselves back.

    x[t] = (1 - leak) x[t-1] + leak tanh(W x[t-1] + w u[t] + b)
    u[t+1] = u[t] + readout · (x[t], u[t], 1)

The readout predicts the change, so a heavy penalty leaves the last value and not the mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, svd
from scipy.sparse import csr_array

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.kernels import kernel

LINKS = 10
BIAS_SCALE = 0.5
# Fed-back forecasts can run away. None moves further from its origin than this many ranges.
MAX_RANGES = 2


class Shape(NamedTuple):
    size: int
    radius: float
    leak: float
    input_scale: float


@lru_cache(maxsize=16)
def _draw(size: int, seed: int) -> tuple[csr_array, Floats, Floats]:
    """W with a spectral radius of one, w and b."""
    # Saved models keep only the seed, and NumPy promises that this generator never changes.
    random = np.random.RandomState(seed)
    linked = random.rand(size, size).argsort(axis=1) < LINKS
    weights = linked * random.randn(size, size)
    weights /= np.abs(np.linalg.eigvals(weights)).max()
    return csr_array(weights), *random.uniform(-1, 1, (2, size))


@dataclass(frozen=True, eq=False)
class Reservoir:
    weights: csr_array
    inputs: Floats
    bias: Floats
    leak: float

    @classmethod
    def draw(cls, shape: Shape, seed: int) -> "Reservoir":
        weights, inputs, bias = _draw(shape.size, seed)
        return cls(
            shape.radius * weights, shape.input_scale * inputs, BIAS_SCALE * bias, shape.leak
        )

    def run(self, signal: Floats) -> Floats:
        """What the readout sees after each value, (time, size + 2): x, u and 1."""
        links = self.weights.data, self.weights.indices, self.weights.indptr
        return _run(*links, self.inputs, self.bias, self.leak, signal)

    def roll(self, features: Floats, readouts: Floats, steps: int, *, learnt: Floats) -> Floats:
        """Forecasts by every readout from every row of `features`, (readouts, origins, steps).

        `learnt` is the signal that the readouts were fitted to.
        """
        size = len(self.bias)
        # Units by forecasts, so that each step is one product for all of them.
        now = np.tile(features.T, len(readouts))
        states, drive = now[:size], np.column_stack([self.inputs, self.bias])
        by_readout = now.reshape(size + 2, len(readouts), -1).transpose(1, 0, 2)
        low, high = now[size] + np.array([[-1], [1]]) * MAX_RANGES * np.ptp(learnt)
        forecasts = np.empty((steps, now.shape[1]))
        for step in range(steps):
            if step:
                update = self.weights @ states
                update += drive @ now[size:]
                np.tanh(update, out=update)
                update *= self.leak
                states *= 1 - self.leak
                states += update
            change = (readouts[:, None] @ by_readout).ravel()
            now[size] = forecasts[step] = np.clip(now[size] + change, low, high)
        return forecasts.T.reshape(len(readouts), len(features), steps)


def fit_readouts(features: Floats, penalties: Sequence[float], *, washout: int) -> Floats:
    """Ridge regression for every penalty from one factorisation, (penalties, size + 2).

    QR keeps the digits that the normal equations would lose, which small penalties need.
    At most a fifth of the rows is washed out.
    """
    kept = features[min(washout, len(features) // 5) :]
    system = np.empty((len(kept) - 1, kept.shape[1] + 1), order="F")
    system[:, :-1], system[:, -1] = kept[:-1], np.diff(kept[:, -2])
    _, triangle = qr(system, mode="raw", overwrite_a=True, check_finite=False)
    left, singular, right = svd(triangle[:, :-1], full_matrices=False)
    gains = singular / (singular**2 + np.array(penalties)[:, None])
    return (gains * (triangle[:, -1] @ left)) @ right


@partial(kernel, fastmath=True)
def _run(
    weights: Floats,
    sources: Ints,
    starts: Ints,
    inputs: Floats,
    bias: Floats,
    leak: float,
    signal: Floats,
) -> Floats:
    size = len(bias)
    features = np.ones((len(signal), size + 2))
    state = np.zeros(size + 2)
    for t, value in enumerate(signal):
        after = features[t]
        for unit in range(size):
            total = inputs[unit] * value + bias[unit]
            for link in range(starts[unit], starts[unit + 1]):
                total += weights[link] * state[np.uint32(sources[link])]
            # tanh, which is several times slower than exp in the C library.
            after[unit] = 1 - 2 / (np.exp(min(2 * total, 50.0)) + 1)
        for unit in range(size):
            after[unit] = leak * after[unit] + (1 - leak) * state[unit]
        after[size] = value
        state = after
    return features
