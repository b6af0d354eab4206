from dataclasses import replace

import numpy as np
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

from rollcast.forecasting import decomposition
from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.timeline import Timeline
from tests.panels import panel_of, seasonal_values

RANDOM = np.random.default_rng(0)
TIME = np.arange(96)
WAVE = np.sin(2 * np.pi * TIME / 12)
ADDED = 50 + 2 * TIME + 20 * WAVE + RANDOM.normal(size=96)
MULTIPLIED = (50 + 2 * TIME) * (1 + 0.2 * WAVE) + RANDOM.normal(size=96)
NOISE = RANDOM.normal(50, 1, (500, 96))


def test_a_season_is_called_additive_or_multiplicative_as_it_was_made():
    found = decompose(panel_of([ADDED, MULTIPLIED, NOISE[0]]))
    assert found.table["kind"].tolist() == ["additive", "multiplicative", "additive"]
    assert found.table["season"].tolist() == [12, 12, 1]
    assert found.summary["seasonal_share"] == pytest.approx(2 / 3)
    assert found.describe().startswith("2 of 3 series are seasonal, most often over 12 periods")


def test_strength_is_the_share_of_variance_that_the_season_explains():
    strengths = decompose(panel_of(NOISE + np.sqrt(2) * WAVE)).table["seasonal_strength"]
    assert strengths.mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("length", [24, 96])
def test_noise_is_rarely_called_seasonal(length):
    assert decompose(panel_of(NOISE[:, :length])).summary["seasonal_share"] < 0.05


def test_components_match_statsmodels_over_the_span_of_the_series():
    padded = np.concatenate([[np.nan] * 5, MULTIPLIED[:88], [np.nan] * 3])
    parts = decompose(panel_of([ADDED, padded])).components(1)
    direct = seasonal_decompose(MULTIPLIED[:88], "mul", period=12, extrapolate_trend="period")
    expected = [direct.observed, direct.trend, direct.seasonal, direct.resid]
    np.testing.assert_allclose(parts.T, expected)


def test_a_series_is_measured_alike_alone_and_in_a_ragged_panel(monkeypatch):
    monkeypatch.setattr(decomposition, "CHUNK_VALUES", 300)
    values, random = seasonal_values(8, 96, noise=10), np.random.default_rng(1)
    values[(random.random(values.shape) < 0.1) | (random.integers(50, size=(8, 1)) > TIME)] = np.nan
    alone = [decompose(panel_of(row)).table["seasonal_strength"][0] for row in values]
    np.testing.assert_allclose(decompose(panel_of(values)).table["seasonal_strength"], alone)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("frequency", ["hourly", "daily", "monthly", "yearly", "undated"])
@pytest.mark.parametrize("length", [1, 2, 96])
def test_series_with_nothing_to_find_have_no_season_and_raise_nothing(frequency, length):
    single = np.where(TIME == 0, 3, np.nan)
    values = np.array([0 * TIME, 0 * TIME + 1e12, TIME * np.nan, single, 0.1 * TIME])
    found = decompose(replace(panel_of(values[:, :length]), timeline=Timeline(frequency)))
    assert (found.table["season"] == 1).all()
    assert np.isfinite([*found.summary.values()]).all()
    assert found.components(2).empty


@pytest.mark.parametrize(
    ("frequency", "season"), [("daily", 7), ("daily", 365), ("hourly", 24), ("undated", 17)]
)
def test_the_length_of_the_season_is_found(frequency, season):
    assert (
        decompose(panel_of(seasonal_values(2, 1200, season), frequency)).summary["season_length"]
        == season
    )


def test_the_plot_draws_the_largest_series_and_keeps_its_name_as_text(tmp_path):
    panel = panel_of([ADDED, 10 * MULTIPLIED])
    panel.keys.loc[1, "item"] = r"$\broken{$"
    figure = decompose(panel).plot()
    figure.savefig(tmp_path / "parts.png")
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), 10 * MULTIPLIED)
