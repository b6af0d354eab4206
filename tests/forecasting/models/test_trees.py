from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.models.trees.features import Cells, choose_features, table_of
from tests.panels import panel_of, seasonal_values


@pytest.mark.parametrize("frequency", ["hourly", "daily", "weekly", "monthly", "yearly"])
def test_no_feature_sees_a_value_from_its_origin_on(frequency):
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(1, 900))
    values[rng.random(values.shape) < 0.1] = np.nan
    cells = Cells(np.zeros(400, int), np.full(400, 500), np.arange(400))
    panels = [panel_of(v, frequency) for v in (values, values + 9 * (np.arange(900) >= 500))]
    first, second = (table_of(choose_features(panel), panel, cells) for panel in panels)
    np.testing.assert_equal(first, second)


def test_a_promotion_that_works_only_on_saturdays_is_found():
    rng = np.random.default_rng(0)
    promotion = (rng.random((30, 314)) < 0.3) * 1.0
    saturday = np.arange(314) % 7 == 1
    truth = 100 + 60 * promotion * saturday
    panel = panel_of(rng.normal(truth[:, :300], 8), "daily", drivers={"promo": promotion})
    trees, linear = (
        np.abs(build(f"drivers+{name}").fit(panel).predict(panel, 14) - truth[:, 300:]).mean()
        for name in ("trees", "ets")
    )
    assert trees < 0.6 * linear


def test_a_young_series_gets_the_season_of_others_with_its_key():
    week, group = np.arange(163), np.arange(40) % 2
    peak = np.isin(week % 52, [0, 1, 2, 3])
    truth = 100 + np.where(group[:, None], 40, 0) * peak
    values = np.random.default_rng(0).normal(truth[:, :150], 8)
    values[:2, :115] = values[2:20, :70] = np.nan
    keys = pd.DataFrame({"aisle": group.astype(str), "item": np.arange(40).astype(str)})
    panel = replace(panel_of(values, "weekly"), keys=keys)
    flat, up = build("trees").fit(panel).predict(panel, 13)[:2, peak[150:]].mean(axis=1)
    assert flat < 110 < up


def test_a_higher_price_raises_no_forecast():
    price = np.random.default_rng(1).normal(10, 1, (20, 84))
    panel = panel_of(seasonal_values(20, noise=10), drivers={"price": price})
    fitted = build("drivers+trees").fit(panel)
    dearer = replace(panel, drivers={"price": price + 2 * (np.arange(84) >= 72)})
    assert (fitted.predict(dearer, 12) <= fitted.predict(panel, 12)).all()


@pytest.mark.parametrize(
    ("series", "frequency", "drivers", "expected"),
    [
        (10, "daily", False, True),
        (10, "weekly", False, True),
        (10, "monthly", True, True),
        (10, "monthly", False, False),
        (9, "weekly", True, False),
    ],
)
def test_trees_are_a_default_only_where_they_can_learn(series, frequency, drivers, expected):
    values = seasonal_values(series)
    panel = panel_of(values, frequency, drivers={"price": values} if drivers else {})
    assert ("trees" in lineup(None, panel)) == expected
    assert list(lineup(["ets"], panel)) == ["ets"]


def test_features_are_the_same_however_many_series_are_taken_at_once(monkeypatch):
    values = seasonal_values(7)
    panel = panel_of(values, drivers={"price": values[::-1], "promo": (values[:1] > 140) * 1.0})
    cells = Cells(np.array([0, 0, 1, 5, 6]), np.array([30, 40, 50, 60, 35]), np.arange(5))
    whole = table_of(choose_features(panel), panel, cells)
    monkeypatch.setattr("rollcast.forecasting.models.trees.features.CHUNK_VALUES", 2 * panel.length)
    np.testing.assert_equal(table_of(choose_features(panel), panel, cells), whole)
