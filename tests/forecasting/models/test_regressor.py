import numpy as np
import pytest
import skops.io
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.preprocessing import FunctionTransformer

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.catalog import build, rebuild
from rollcast.forecasting.models.own import bound
from rollcast.forecasting.models.saving import load_state, save_state
from tests.panels import panel_of, seasonal_values

TRUTH = seasonal_values(4, 66)
PANEL = panel_of(TRUTH[:, :60])
RIDGE = {"regressor": "sklearn.linear_model:Ridge", "alpha": 10}


def trees(**options):
    return build({"name": "trees", "examples": 300, **options})


@pytest.mark.parametrize(
    "options",
    [
        RIDGE,
        {"regressor": ExtraTreesRegressor(3)},
        {"regressor": HistGradientBoostingRegressor(max_iter=3)},
    ],
)
def test_a_regressor_forecasts_repeatably_and_survives_saving(options, tmp_path):
    fitted = trees(**options).fit(PANEL, horizon=6)
    forecasts = fitted.predict(PANEL, 6)
    np.testing.assert_allclose(forecasts, TRUTH[:, 60:], rtol=0.15)
    again = trees(**options)
    np.testing.assert_array_equal(again.fit(PANEL, horizon=6).predict(PANEL, 6), forecasts)
    save_state({"fitted": fitted}, tmp_path)
    loaded = load_state(tmp_path)["fitted"]
    model = bound(loaded.model, [again])
    assert model == fitted.model
    np.testing.assert_array_equal(model.forecast(loaded.state, PANEL, 6), forecasts)


def test_it_is_the_regressor_that_forecasts():
    low, high = (
        trees(regressor=DummyRegressor(strategy="constant", constant=c))
        .fit(PANEL)
        .predict(PANEL, 3)
        for c in (0, 1)
    )
    assert (high > low).all()


@pytest.mark.parametrize("options", [RIDGE | {"leaves": 3}, {"regressor": "pathlib:Path"}])
def test_what_is_no_regressor_or_none_of_its_options_is_refused(options):
    with pytest.raises(Refusal, match="cannot be the regressor"):
        trees(**options)


def test_what_is_stored_can_name_no_other_code():
    with pytest.raises(Refusal, match="no trees option 'regressor'"):
        rebuild({"name": "trees", **RIDGE})
    fitted = trees(**RIDGE).fit(PANEL)
    other = np.frombuffer(skops.io.dumps(FunctionTransformer(panel_of)), np.uint8)
    with pytest.raises(skops.io.exceptions.UntrustedTypesFoundException):
        fitted.model.forecast(fitted.state | {"booster": other}, PANEL, 1)
