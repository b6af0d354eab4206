"""The smallest change to a set of forecasts that makes them add up."""

import numpy as np
from scipy import sparse

from rollcast.forecasting.arrays import Floats, observed_mean
from rollcast.forecasting.evaluation.metrics import seasonal_scale
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.hierarchy import hierarchy_of

MAX_ROUNDS = 200
TOLERANCE = 1e-7


def reconcile(forecasts: Floats, panel: Panel) -> Floats:
    """Weighted least squares on (series, horizon) forecasts made at the end of `panel`.

    Minimises sum((new - old)**2 / variance) such that every total is the sum of its series,
    and none that was never negative goes below zero. Only a sparse system with one unknown for
    each total is factored. Without the floors one solve is exact; with them, repeating it is
    gradient ascent on the dual problem.
    """
    hierarchy = hierarchy_of(panel)
    if not hierarchy.totals:
        return forecasts
    from scipy.sparse.linalg import splu

    live = panel.live[:, None]
    base = np.where(live, forecasts, 0)
    variance = _variances(panel)
    floor = np.where(panel.never_negative, 0, -np.inf)[:, None]
    excess = sparse.hstack([sparse.eye_array(hierarchy.totals), -hierarchy.sums], format="csr")
    system = excess @ sparse.diags_array(variance) @ excess.T
    # Totals differ in size by many orders; a unit diagonal keeps the factors accurate.
    unit = sparse.diags_array(np.where(system.diagonal() > 0, system.diagonal(), np.inf) ** -0.5)
    ridge = 1e-12 * sparse.eye_array(hierarchy.totals)
    factors = splu(
        (unit @ system @ unit + ridge).tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0
    )
    unfloored = adjusted = base
    for _ in range(MAX_ROUNDS):
        mismatch = unit @ (excess @ adjusted)
        if np.abs(unit @ mismatch).max() < TOLERANCE:
            break
        unfloored = unfloored - variance[:, None] * (excess.T @ (unit @ factors.solve(mismatch)))
        adjusted = np.maximum(unfloored, floor)
    return np.where(live, hierarchy.add_up(adjusted[hierarchy.bottom]), forecasts)


def bottom_up(forecasts: Floats, panel: Panel) -> Floats:
    """The plain alternative: each total is the sum of its live series' own forecasts."""
    hierarchy = hierarchy_of(panel)
    return hierarchy.add_up(np.where(panel.live[:, None], forecasts, np.nan)[hierarchy.bottom])


def _variances(panel: Panel) -> Floats:
    """How far each forecast may move: a series' usual change over a season, summed for a total.

    A total's own variance would give it too little say, because the errors of its series are
    correlated and their sum is less certain than their variances suggest.
    """
    hierarchy = hierarchy_of(panel)
    scale = seasonal_scale(panel.values, season=panel.season)
    # A series that has never changed is trusted, unless it is too new to have had the chance.
    size = np.abs(observed_mean(panel.values, axis=1))
    scale = np.where(np.isnan(scale), size * np.where(panel.counts < 3, 0.5, 1e-4), scale)
    return hierarchy.add_up(np.where(panel.live, scale, 0)[hierarchy.bottom, None])[:, 0]
