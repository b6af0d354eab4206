import numpy as np
import pytest

from rollcast.forecasting.complexity import (
    complexity,
    embedding_delay,
    fisher_information,
    hurst_exponent,
    lyapunov_exponent,
    shannon_entropy,
    svd_entropy,
)

NOISE = np.random.default_rng(0).normal(size=(8, 2000))


def logistic_map(rate):
    values = [0.3]
    for _ in range(2099):
        values.append(rate * values[-1] * (1 - values[-1]))
    return np.array(values[100:])[None]


def test_hurst_exponent_is_near_a_half_for_noise_and_near_one_for_a_walk():
    # Rescaled range runs a little high on short pieces.
    assert 0.5 < hurst_exponent(NOISE).mean() < 0.62
    assert hurst_exponent(NOISE.cumsum(axis=1)).mean() == pytest.approx(1, abs=0.05)


def test_hurst_exponent_is_zero_for_a_zigzag():
    # Every piece of even length has a range of 1 and a deviation of 1.
    assert hurst_exponent(np.tile([[1.0, -1.0]], 64)) == pytest.approx(0, abs=1e-12)


def test_lyapunov_exponent_is_log_two_for_the_logistic_map_and_zero_for_a_sine():
    assert lyapunov_exponent(logistic_map(4)) == pytest.approx(np.log(2), abs=0.03)
    assert lyapunov_exponent(np.sin(0.3 * np.arange(2000))[None], delay=5) == pytest.approx(
        0, abs=0.01
    )


@pytest.mark.parametrize("delay", [1, 4])
def test_svd_entropy_matches_antropy(delay):
    import antropy

    walks = NOISE.cumsum(axis=1)
    expected = [antropy.svd_entropy(walk, order=3, delay=delay) for walk in walks]
    np.testing.assert_allclose(svd_entropy(walks, delay=delay), expected)


def test_singular_value_measures_reach_their_limits_on_noise_and_on_pure_growth():
    # Noise fills the three directions equally, and a geometric series only one.
    growth = 1.01 ** np.arange(200.0)[None]
    np.testing.assert_allclose(svd_entropy(NOISE), np.log2(3), atol=1e-3)
    np.testing.assert_allclose(fisher_information(NOISE), 0, atol=1e-3)
    assert svd_entropy(growth) == pytest.approx(0, abs=1e-9)
    assert fisher_information(growth) == pytest.approx(1)


def test_shannon_entropy_counts_equally_likely_levels():
    signals = np.array([np.arange(100) % 2, np.arange(100) % 4, np.arange(100)], dtype=float)
    np.testing.assert_allclose(shannon_entropy(signals), np.log2([2, 4, 10]))


def test_the_delay_of_a_noisy_sine_is_about_a_quarter_of_its_period():
    signal = np.sin(2 * np.pi * np.arange(16000) / 24.1) + 0.2 * NOISE.ravel()
    assert embedding_delay(signal, longest=50) == 6
    assert embedding_delay(signal, longest=3) == 3


def test_signals_are_measured_apart_and_unusable_ones_get_nan():
    signals = NOISE[:4, :60].copy()
    signals[1], signals[2, 7] = 0.1, np.nan
    measures = complexity(signals, delay=2)
    assert np.isnan(measures[:, 1:3]).all()
    np.testing.assert_allclose(measures[:, 3:], complexity(signals[3:], delay=2), equal_nan=False)


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_signal_too_short_to_embed_has_no_embedded_measures(length):
    assert np.isnan(complexity(NOISE[:2, :length], delay=1)[1:4]).all()
