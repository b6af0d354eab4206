"""The dynamic linear model in statsmodels' state-space form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from statsmodels.tsa.statespace.mlemodel import MLEModel

from rollcast.forecasting.arrays import Floats

# Keeps the filter's variances apart from zero on a series with no noise.
MIN_VARIANCE = 1e-8


class MovingCoefficients(MLEModel):
    """y = level + regressors · coefficients + noise, where every coefficient is a random walk.

    The parameters are standard deviations: of the noise, the level's steps, the slope's,
    and those of each group of coefficients. `values` should have a spread near one.
    """

    def __init__(self, values: Floats, groups: Sequence[Floats], damping: float) -> None:
        level, slope = np.ones((len(values), 1)), np.zeros((len(values), 1))
        blocks = [level, slope, *(group for group in groups if group.size)]
        self._sizes = [block.shape[1] for block in blocks]
        states = sum(self._sizes)
        # The first observations only locate the states, and say nothing of the variances.
        located = np.flatnonzero(~np.isnan(values))[:-2][:states][-1] + 1
        super().__init__(
            values, states, initialization="approximate_diffuse", loglikelihood_burn=located
        )
        transition = np.eye(states)
        transition[:2, 1] = 1, damping
        self["transition"] = transition
        self["selection"] = np.eye(states)
        self["design"] = np.hstack(blocks).T[None]

    @property
    def start_params(self) -> Floats:
        return np.array([0.2, 0.1, *[0.01] * (len(self._sizes) - 1)])

    def update(self, params: Floats, *args: Any, **kwargs: Any) -> None:
        variances = super().update(params, *args, **kwargs) ** 2
        self["obs_cov", 0, 0] = variances[0] + MIN_VARIANCE
        self["state_cov"] = np.diag(np.repeat(variances[1:], self._sizes))
