"""With the real model, which is downloaded on first use. It needs the extra `chronos`."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from benchmarks.planning import promoted_sales, recovered_share
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.saving import load_state, save_state
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("chronos"), reason="no extra")]
PANEL = panel_of(seasonal_values(3))


def test_quantiles_are_those_of_the_package_whatever_the_units():
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    expected, _ = pipeline.predict_quantiles([*PANEL.values], 6, quantile_levels=[0.1, 0.9])
    huge = PANEL.holding(PANEL.values * 1e100)
    found = build("chronos").fit(huge).forecast(huge, 6).at_levels((0.1, 0.9))
    np.testing.assert_allclose(found.quantiles / 1e100, np.concatenate(expected), rtol=1e-3)


def test_a_planned_promotion_lifts_the_forecast():
    sales = promoted_sales(2, 0.3, multiplies=True)
    assert recovered_share(sales, models="chronos", windows=1) == pytest.approx(1, abs=0.2)


def test_empty_and_constant_series_are_served():
    values = seasonal_values(3)
    values[0], values[1], values[2, :40] = np.nan, 7, np.nan
    found = build("chronos").fit(PANEL).predict(panel_of(values), 3)
    np.testing.assert_allclose(found[:2], [[np.nan] * 3, [7] * 3])
    assert np.isfinite(found[2]).all()


def test_the_revision_is_stored_and_other_weights_in_a_folder_are_noticed(tmp_path):
    from huggingface_hub import snapshot_download

    save_state({"fitted": build("chronos").fit(PANEL)}, tmp_path / "model")
    from_hub = load_state(tmp_path / "model")["fitted"]
    commit = from_hub.state["revision"]
    hub = Path(snapshot_download("amazon/chronos-2", revision=commit, allow_patterns="config.json"))
    (tmp_path / "model.safetensors").symlink_to(hub / "model.safetensors")
    (tmp_path / "config.json").write_text(config := (hub / "config.json").read_text())
    from_folder = build({"name": "chronos", "source": str(tmp_path)}).fit(PANEL)
    np.testing.assert_array_equal(from_folder.predict(PANEL, 3), from_hub.predict(PANEL, 3))
    (tmp_path / "config.json").write_text(config + "\n")
    with pytest.raises(Failure, match="have changed"):
        from_folder.predict(PANEL, 3)


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"model\.safetensors"):
        build({"name": "chronos", "source": str(tmp_path)}).fit(PANEL)
