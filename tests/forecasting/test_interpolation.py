import numpy as np
import pytest

from rollcast.forecasting.complexity import hurst_exponent
from rollcast.forecasting.interpolation import attractors, fractal, interpolate, linear
from tests.panels import seasonal_values


def test_linear_matches_numpy():
    (series,) = values = seasonal_values(1, 20)
    expected = np.interp(np.arange(77) / 4, np.arange(20), series)
    np.testing.assert_allclose(linear(values, points=3)[0], expected)


@pytest.mark.parametrize("kind", ["linear", "fractal"])
@pytest.mark.parametrize("seed", range(6))
def test_the_curve_passes_through_every_value_and_gaps_stay_gaps(kind, seed):
    rng = np.random.default_rng(seed)
    length, points = rng.integers(1, 50), rng.integers(1, 18)
    values = rng.normal(size=(3, length))
    values[1, rng.random(length) < 0.15], values[2] = np.nan, 4.0

    curves = interpolate(values, kind, points=points)

    np.testing.assert_array_equal(curves[:, :: points + 1], values)
    between = np.isnan(np.diff(values))
    np.testing.assert_array_equal(np.isnan(curves[:, 1 :: points + 1]), between)
    assert (curves[2] == 4).all()


@pytest.mark.parametrize(("gaps", "points"), [(9, 1), (9, 17), (8, 4), (5, 6)])
@pytest.mark.parametrize("factor", [-0.9, 0.4])
def test_the_fractal_curve_is_left_unchanged_by_each_affine_map(gaps, points, factor):
    stretch = np.random.default_rng(0).normal(size=gaps + 1)
    (curve,) = attractors(stretch, np.array([factor]), points=points)
    x, y = np.linspace(0, gaps, len(curve))[::gaps], curve[::gaps]
    for gap in range(gaps):
        # Barnsley's coefficients, which pin the stretch's ends to the gap's.
        c = (stretch[gap + 1] - stretch[gap] - factor * (stretch[-1] - stretch[0])) / gaps
        e = stretch[gap] - factor * stretch[0]
        image = curve[gap * (points + 1) :][: points + 2]
        np.testing.assert_allclose(image, c * x + factor * y + e, atol=1e-9)


def test_fractal_stretches_match_their_hurst_exponent_better_than_lines_do():
    stretches = np.random.default_rng(0).normal(size=(20, 10))
    target = hurst_exponent(stretches)
    misfit = np.abs(hurst_exponent(fractal(stretches, points=5)) - target)
    straight = np.abs(hurst_exponent(linear(stretches, points=5)) - target)
    assert np.median(misfit) < 0.01 < 0.1 < np.median(straight)


def test_a_series_gets_the_same_curve_whatever_stands_beside_it():
    values = seasonal_values(3, 30)
    np.testing.assert_array_equal(fractal(values, points=2)[2:], fractal(values[2:], points=2))
