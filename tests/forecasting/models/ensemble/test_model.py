import logging

import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.ensemble.model import Ensemble
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]

VALUES = seasonal_values(2, 84, noise=1)
PAST = panel_of(VALUES[:, :72])
SMALL = {"members": 6, "widths": (4, 4), "updates": (40, 120)}
FIXED = SMALL | {"interpolations": ["none"], "filters": ["none"]}


def test_the_choice_is_the_one_that_forecasts_the_last_periods_best():
    kinds, filters = ["fractal", "none"], ["shannon", "none", "hurst+svd"]
    series = PAST.take(slice(1))
    earlier, errors = series.until(60), {}
    for kind in kinds:
        for name in filters:
            model = Ensemble(**SMALL, interpolations=[kind], filters=[name])
            forecasts = model.fit(earlier).predict(earlier, 12)
            errors[kind, name] = ((forecasts - series.values[:, 60:]) ** 2).mean()

    state = Ensemble(**SMALL, interpolations=kinds, filters=filters).fit(series, horizon=12).state

    assert (state["interpolation"], state["filter"]) == min(errors, key=errors.get)
    assert min(errors, key=errors.get) != (kinds[0], filters[0])


@pytest.mark.parametrize("kind", ["none", "linear"])
def test_it_follows_trend_and_season(kind):
    model = Ensemble(**FIXED | {"interpolations": [kind]})
    errors = model.fit(PAST).predict(PAST, 12) - VALUES[:, 72:]
    # The wave's amplitude is 20. Being one period out would cost 7.
    assert np.sqrt((errors**2).mean()) < 4.5


def test_members_that_diverge_are_dropped_and_counted(caplog):
    fitted = Ensemble(**FIXED).fit(PAST)
    healthy = fitted.predict(PAST, 12)
    bias = fitted.state["members"]["chunks"][0]["weights"]["dense_bias"]
    bias[0], bias[1] = np.nan, 1e3
    with caplog.at_level(logging.INFO, "rollcast"):
        np.testing.assert_allclose(fitted.predict(PAST, 12), healthy, atol=3)
    assert "dropped 4 of 12" in caplog.text
    bias[:] = np.nan
    assert np.isnan(fitted.predict(PAST, 12)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"filters": ["hurts"]}, "Did you mean 'hurst'"), ({"widths": [9, 3]}, "lowest value first")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(Refusal, match=message):
        build({"name": "ensemble", **options})
