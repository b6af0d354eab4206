"""Train one network through rising cutoffs, each time going on from the weights of the last."""

from collections.abc import Iterator, Sequence

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.recurrent.architecture import Architecture
from rollcast.forecasting.models.recurrent.backend import tf
from rollcast.forecasting.models.recurrent.cells import Tensors
from rollcast.forecasting.models.recurrent.driver_views import driver_views
from rollcast.forecasting.models.recurrent.examples import reach_of, rolling_examples
from rollcast.forecasting.models.recurrent.losses import Goals, goals_for, member_losses
from rollcast.forecasting.models.recurrent.options import NetworkOptions
from rollcast.forecasting.models.recurrent.training import Trainer
from rollcast.forecasting.models.recurrent.views import Viewer
from rollcast.forecasting.panel import Panel

BATCH = 128
# Few examples get few updates, so that a guided network stays near its anchor.
EPOCHS, MOST_STEPS = 4, 600
# Hours hold many more independent events than months do, and bear longer training.
EFFORT = {"hourly": 4}
FEWEST_GUIDED_STEPS, FEWEST_PLAIN_STEPS = 10, 300
# The share of `steps` at the first cutoff, at each later one, and on all of the data.
FIRST_SHARE, LATER_SHARE, LAST_SHARE = 0.6, 0.2, 0.6
WARM_UP = 0.1
RECENCY = 1.0
DECAY = 3e-4


class Fitter:
    """Traces its graph once, however many panels and cutoffs it is given."""

    def __init__(
        self, options: NetworkOptions, viewer: Viewer, architecture: Architecture, units: State
    ) -> None:
        self._units = units
        self._options, self._viewer, self._architecture = options, viewer, architecture
        self._trainer = Trainer(self._losses, optimiser=options.optimizer, clip=1.0, decay=DECAY)

    def rolling(self, panel: Panel, cutoffs: Sequence[int], *, seed: int) -> Iterator[State]:
        """The weights, and the loss of every update so far, at each cutoff."""
        options, reach = self._options, reach_of(panel, self._viewer)
        rng = np.random.default_rng([seed, *options.name.encode()])
        shares = [FIRST_SHARE, *[LATER_SHARE] * (len(cutoffs) - 2), LAST_SHARE]
        shares = shares if len(cutoffs) > 1 else [1.0]
        stages = rolling_examples(panel, cutoffs, self._viewer, seed=seed)
        weights, curve = None, np.empty(0, np.float32)
        for cutoff, share, examples in zip(cutoffs, shares, stages, strict=True):
            drivers = driver_views(
                self._units, panel, examples.rows, examples.origins, self._viewer
            )
            inputs = self._architecture.inputs(examples.views, drivers)
            weights = weights or self._architecture.start(inputs, rng.spawn(options.members))
            targets = examples.targets(panel.until(cutoff))
            data = [*inputs, *goals_for(options.loss, examples.views, targets)]
            # One example that overflowed would turn every weight into NaN.
            finite = [np.isfinite(array).all(axis=tuple(range(1, array.ndim))) for array in data]
            chance = np.exp(RECENCY * (examples.origins - cutoff) / reach) * np.all(finite, axis=0)
            if chance.any():
                steps = max(round(share * self._steps(len(examples), panel)), 1)
                rows = rng.choice(
                    len(examples), (steps, options.members, BATCH), p=chance / chance.sum()
                )
                weights, losses = self._trainer.run(weights, data, rows, self._rates(steps))
                curve = np.append(curve, losses.mean(axis=1))
            yield {"weights": weights, "loss": curve}

    def _steps(self, examples: int, panel: Panel) -> float:
        fewest = FEWEST_GUIDED_STEPS if self._viewer.guides else FEWEST_PLAIN_STEPS
        usual = min(fewest + EPOCHS * examples / BATCH, MOST_STEPS)
        return self._options.steps or EFFORT.get(panel.timeline.frequency, 1) * usual

    def _rates(self, steps: int) -> Floats:
        progress = (np.arange(steps) + 0.5) / steps
        shape = np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        return self._options.learning_rate * shape

    def _losses(self, weights: Tensors, *batch: tf.Tensor) -> tf.Tensor:
        inputs = len(batch) - len(Goals._fields)
        output = self._architecture.forward(weights, *batch[:inputs])
        return member_losses(self._options.loss, output, Goals(*batch[inputs:]))
