from typing import ClassVar

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.publishing.briefing import briefing
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import publish

MONTHS = pd.date_range("2018-01-01", periods=85, freq="MS")
OPTIONS = {"keys": "item", "value": "sales", "drivers": "price,promotion", "models": "ets,theta"}
ELASTICITY, LIFT = -2, 0.3


def business(known=72):
    """Six items, with the true parts of their sales."""
    rng, time = np.random.default_rng(0), np.arange(len(MONTHS))
    base = rng.uniform(100, 300, (6, 1)) * (1 + 0.002 * time)
    season = base * 0.2 * np.sin(2 * np.pi * time / 12 + np.arange(6)[:, None])
    price = 10 * rng.choice([0.9, 1, 1, 1.1], base.shape)
    # So that 10 is also the recent price, from which its part is measured.
    price[:, 62:72] = 10
    promotion = rng.random(base.shape) < 0.2
    priced = (base + season) * (price / 10) ** ELASTICITY
    sales = priced * (1 + LIFT * promotion) * rng.normal(1, 0.02, base.shape)
    columns = {"sales": np.where(time < known, sales, np.nan), "price": price}
    columns["promotion"] = promotion * 1
    table = pd.DataFrame({"item": np.repeat([*"abcdef"], len(time)), "month": np.tile(MONTHS, 6)})
    truth = {"base": base, "season": season, "price": priced - base - season}
    truth["promotion"] = priced * LIFT * promotion
    return table.assign(**{k: v.ravel() for k, v in columns.items()}), truth


@pytest.fixture(scope="module")
def result():
    return forecast(business()[0], **OPTIONS)


class Regression(Model):
    """A model that takes the drivers itself, so that Rollcast knows nothing of their effects."""

    name: ClassVar[str] = "regression"
    takes_drivers: ClassVar[bool] = True

    def forecast(self, state, panel, horizon):
        time, known = np.arange(panel.length + horizon), slice(panel.length)
        forecasts = []
        for sales, price, promotion in zip(panel.values, *panel.drivers.values(), strict=True):
            terms = np.c_[np.eye(12)[time % 12], time, np.log(price[time]), promotion[time]]
            slopes = np.linalg.lstsq(terms[known], np.log(sales))[0]
            forecasts.append(np.exp(terms[panel.length :] @ slopes))
        return np.array(forecasts)


@pytest.mark.parametrize("models", ["ets,theta", [Regression()]])
def test_the_parts_are_those_that_the_data_was_made_from(models):
    sales, truth = business()
    parts = forecast(sales, **OPTIONS | {"models": models, "windows": 1}).parts
    for name, part in truth.items():
        miss = np.abs(parts[name].to_numpy() - part[:, 72:84].ravel()).mean()
        assert miss < 0.025 * truth["base"].mean(), name
    assert not parts[["holidays", "reconciliation", "planner"]].any(axis=None)


def test_the_parts_add_up_to_the_forecast_and_to_those_of_the_total(csv):
    table = long_table(panel_of(seasonal_values(3))).rename(columns={"item": "season"})
    overrides = csv("season,period,change", "s001,2016-02,+50", name="o.csv")
    events = csv("season,kind,from,like", "s000,end,2016-07,", "new,launch,2016-03,s002")
    options = {"overrides": overrides, "events": events, "levels": "total", "holidays": "GB"}
    result = forecast(table, models="ets,naive", **options)
    names = ["base", "season_", "holidays", "reconciliation", "planner"]
    parts = result.parts[names].to_numpy().reshape(5, 12, -1)
    np.testing.assert_allclose(parts.sum(axis=2), result.wide(), atol=1e-9)
    np.testing.assert_allclose(parts[0], parts[1:].sum(axis=0))
    np.testing.assert_allclose(parts[2, :, -1], 50 * (np.arange(12) == 1))
    assert (parts[1, 6:, -1] < -50).all()
    assert not parts[4, :2].any()


def test_a_flat_forecast_has_no_season():
    parts = forecast(long_table(panel_of(seasonal_values(2))), models="naive").parts
    np.testing.assert_allclose(parts["base"], parts["forecast"])


def test_a_day_off_is_the_holidays_part():
    days = pd.date_range("2021-01-01", "2024-12-10")
    sales = np.random.default_rng(0).normal(100, 2, len(days))
    sales[(days.month == 12) & (days.day == 25)] = 40
    table = pd.DataFrame({"day": days, "sales": sales})
    parts = forecast(table, holidays="US", models="ets").parts.set_index("period")
    assert parts.loc["2024-12-25", ["base", "holidays"]].tolist() == pytest.approx(
        [100, -60], abs=8
    )


def test_each_effect_has_a_range_around_the_truth(result):
    effects = result.effects.set_index("driver")
    assert effects["effect"].tolist() == pytest.approx([0.9**ELASTICITY - 1, LIFT], abs=0.02)
    assert (effects["lo_80"] < effects["effect"]).all()
    assert (effects["hi_80"] > effects["effect"]).all()


def test_a_scenario_moves_the_cells_that_it_names_by_their_true_effect(result):
    scenario = pd.DataFrame({"item": ["b", None], "month": ["2024-03", "2024 Q4"]})
    table = result.what_if(scenario.assign(price=["-10%", "+10%"]))
    plan, moved = (table[name].to_numpy().reshape(7, 12) for name in ("plan", "difference"))
    np.testing.assert_array_equal(plan[1:], result.wide())
    np.testing.assert_allclose(moved[0], moved[1:].sum(axis=0))
    expected = np.zeros((6, 12))
    expected[1, 2], expected[:, 9:] = 0.9**ELASTICITY - 1, 1.1**ELASTICITY - 1
    np.testing.assert_allclose(moved[1:] / plan[1:], expected, atol=0.025)


def test_a_price_rise_is_a_rise_after_a_spreadsheet_has_dropped_its_plus(result, csv, tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "period", "price"], ["a", "2024-03", 0.1]):
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.save(tmp_path / "rise.xlsx")
    for scenario in (tmp_path / "rise.xlsx", csv("item,period,price", "a,2024-03,10%")):
        moved = result.what_if(scenario).query("item == 'a' and difference != 0")
        shares = moved["difference"] / moved["plan"]
        assert shares.iloc[0] == pytest.approx(1.1**ELASTICITY - 1, abs=0.025)


def test_a_percentage_is_a_fraction_where_the_data_has_fractions(result, csv):
    half, typed = (
        result.what_if(csv("item,period,promotion", f"a,2024,{v}")) for v in (0.5, "50%")
    )
    pd.testing.assert_frame_equal(typed, half)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("item,period,prise\na,2024-03,9", "'prise', which is no driver. Did you mean 'price'"),
        ("item,period,price\na,2023-03,9", "line 2 lies outside the forecast, Jan 2024 to Dec"),
        ("item,period,price\naa,2024-03,9", "The nearest is 'a'"),
        ("item,period,price\na,2024-03,-0.5", "line 2 has a signed amount for 'price'"),
        ("item,period,price\na,2024-03,+0.5", "line 2 has a signed amount for 'price'"),
        ("item,period,price\na,2024-03,-100%", "line 2 leaves no 'price' above zero"),
    ],
)
def test_a_faulty_scenario_is_refused(result, csv, lines, message):
    with pytest.raises(Refusal, match=message):
        result.what_if(csv(lines))


def test_a_change_is_split_into_new_actuals_drivers_and_the_planner(tmp_path, csv):
    def files(fixed, *events):
        overrides = csv("item,period,value", "c,2024-06,900", f"d,2024-06,{fixed}", name="o.csv")
        return {"overrides": overrides, "events": csv("item,kind,from,like", *events)} | OPTIONS

    before, _ = publish(tmp_path / "1", business()[0], **files(500))
    sales, truth = business(known=73)
    sales.loc[(sales["item"] == "a") & (sales["month"] == "2024-01"), "sales"] *= 1.15
    quiet = 73 + np.flatnonzero(truth["promotion"][1, 73:] == 0)[0]
    sales.loc[len(MONTHS) + quiet, "promotion"] = 1
    options = files(600, "e,end,2024-12,", "g,launch,2024-12,f") | {"earlier": [tmp_path / "1"]}
    result, summary = publish(tmp_path / "2", sales, **options)
    changes = summary.changes.set_index("item")
    np.testing.assert_allclose(changes["previous"], [*before.wide()[:, 1:].sum(axis=1), 0])
    np.testing.assert_allclose(changes.iloc[:, -3:].sum(axis=1), changes["change"])
    lift = LIFT * sum(part[1, quiet] for part in truth.values())
    np.testing.assert_allclose(changes["drivers"], [0, lift, 0, 0, 0, 0, 0], rtol=0.15, atol=1e-6)
    ended, launched = -before.wide()[4, -1], before.wide()[5, -1]
    np.testing.assert_allclose(changes["planner"], [0, 0, 0, 100, ended, 0, launched], 0.05, 1e-6)
    assert changes["new_actuals"].abs().idxmax() == "a"
    total, change, *_ = briefing(result, summary)
    assert total == f"Total for Feb 2024 to Jan 2025: {result.table['forecast'].sum():,.0f}"
    assert f"drivers +{changes['drivers'].sum():.3g}" in change
