"""How the errors of one forecast move together, and so add up over several periods."""

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
from rollcast.forecasting.series.hierarchy import hierarchy_of

MAX_STEPS = 64
PRIOR_CORRELATION = 0.5
PRIOR_WEIGHT = 5


def step_correlation(errors: Floats, widths: Floats, panel: Panel) -> Floats:
    """How the errors of one forecast move together, from (windows, series, horizon) backtests.

    A square matrix for each level: noise cancels in a total, and what is left of its errors lasts.
    """
    levels = hierarchy_of(panel).rows_by_level().values()
    return np.stack([_correlation(errors[:, rows], widths[:, rows]) for rows in levels])


def _correlation(errors: Floats, widths: Floats) -> Floats:
    """Over at most MAX_STEPS evenly spaced steps. Errors are not centred: a bias adds up over a
    year just as a correlation does."""
    steps = _sampled_steps(errors.shape[-1])

    def of_block(rows: slice) -> Floats:
        scaled = ratio(errors[:, rows][..., steps], widths[:, rows][..., steps])
        scaled = scaled.clip(-2, 2).reshape(-1, len(steps))
        known, scaled = (~np.isnan(scaled)).astype(float), np.nan_to_num(scaled)
        return np.stack([scaled.T @ scaled, (scaled**2).T @ known, known.T @ known])

    products, power, pairs = np.sum(in_blocks(of_block, errors.shape[1]), axis=0)
    seen = np.nan_to_num(ratio(products, np.sqrt(power * power.T)))
    return (pairs * seen + PRIOR_WEIGHT * PRIOR_CORRELATION) / (pairs + PRIOR_WEIGHT)


def _sampled_steps(horizon: int) -> Ints:
    return np.linspace(0, horizon - 1, min(horizon, MAX_STEPS)).round().astype(int)


def mean_correlation(correlation: Floats, steps: Ints, trained_horizon: int) -> float:
    inside = np.flatnonzero(np.isin(_sampled_steps(trained_horizon), steps))
    if len(inside) < 2:
        return PRIOR_CORRELATION
    pairs = correlation[np.ix_(inside, inside)][np.triu_indices(len(inside), 1)]
    return float(np.clip(pairs.mean(), 0, 1))
