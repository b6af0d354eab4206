"""New points between a series' values: on straight lines, or on a curve as rough as the series."""

from typing import Literal

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.complexity import hurst_exponent

Interpolation = Literal["none", "linear", "fractal"]

MAX_POINTS = 17
STRETCH_GAPS = 9
SHORTEST_STRETCH_GAPS = 4
CANDIDATES = 500


def interpolate(values: Floats, kind: Interpolation, *, points: int, seed: int = 0) -> Floats:
    """(series, time) -> (series, (time - 1) * (points + 1) + 1). Gaps stay gaps.

    The original values stand unchanged in every (points + 1)th column.
    """
    if kind == "none":
        return values
    if kind == "linear":
        return linear(values, points=points)
    return fractal(values, points=points, seed=seed)


def linear(values: Floats, *, points: int) -> Floats:
    """Straight lines along the last axis."""
    density = points + 1
    between = values[..., :-1, None] + np.diff(values)[..., None] * np.arange(density) / density
    shape = (*values.shape[:-1], (values.shape[-1] - 1) * density)
    curve = np.concatenate([between.reshape(shape), values[..., -1:]], axis=-1)
    curve[..., ::density] = values
    return curve


def fractal(values: Floats, *, points: int, seed: int = 0) -> Floats:
    """For each stretch of about ten values, the fractal curve nearest to it in Hurst exponent."""
    density = points + 1
    factors = np.random.default_rng(seed).uniform(-1, 1, CANDIDATES)
    curves = linear(values, points=points)
    for series, curve in zip(values, curves, strict=True):
        for first, last in _stretches(series):
            stretch = series[first : last + 1]
            candidates = attractors(stretch, factors, points=points)
            misfit = np.abs(hurst_exponent(candidates) - hurst_exponent(stretch[None]))
            # A flat stretch has no exponent, and keeps its straight lines.
            if not np.isnan(misfit).all():
                curve[first * density : last * density + 1] = candidates[np.nanargmin(misfit)]
    return curves


def attractors(stretch: Floats, factors: Floats, *, points: int) -> Floats:
    """The attractor of x' = a x + d, y' = c x + s y + e for each factor s, (factors, points).

    Map n takes the whole stretch to gap n. So in every gap the curve is the straight line plus
    one shape: s times the whole curve's height above its chord. Each new point is the image of
    another point of the grid, which makes that shape the exact solution of a linear system.
    """
    gaps, density = len(stretch) - 1, points + 1
    lines = linear(stretch, points=points)
    sources = np.arange(density) * gaps
    heights = (lines - np.linspace(stretch[0], stretch[-1], len(lines)))[sources]
    # height = heights + s * height[sources % density]. Each pass doubles the terms summed.
    height, power, following = np.tile(heights, (len(factors), 1)), factors, sources % density
    while np.abs(power).max() > 1e-16:
        height = height + power[:, None] * height[:, following]
        power, following = power**2, following[following]
    return np.asarray(lines + (factors[:, None] * height)[:, np.arange(len(lines)) % density])


def _stretches(series: Floats) -> list[Ints]:
    """The first and last columns of near-equal stretches, within each unbroken run of values."""
    edges = np.flatnonzero(np.diff(np.isfinite(series), prepend=False, append=False))
    stretches: list[Ints] = []
    for start, stop in edges.reshape(-1, 2):
        if (gaps := stop - 1 - start) >= SHORTEST_STRETCH_GAPS:
            ends = np.linspace(start, stop - 1, max(round(gaps / STRETCH_GAPS), 1) + 1)
            stretches.extend(np.lib.stride_tricks.sliding_window_view(ends.round().astype(int), 2))
    return stretches
