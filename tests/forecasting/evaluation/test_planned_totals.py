import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast

SIZES = np.geomspace(20_000, 100, 12)[:, None]
PLANNED = 75


def sales(planned_item=None, seed=0):
    """Six years in which a promotion adds half, then a year with one promotion or none."""
    rng, months = np.random.default_rng(seed), np.arange(84)
    promotion = (rng.random((12, 84)) < 0.15) & (months < 72)
    if planned_item is not None:
        promotion[planned_item, PLANNED] = True
    base = SIZES * (1 + 0.2 * np.sin(2 * np.pi * months / 12)) * rng.normal(1, 0.02, (12, 84))
    columns = {
        "item": np.repeat([f"item {number:02}" for number in range(12)], 84),
        "month": np.tile(pd.date_range("2018-01-01", periods=84, freq="MS"), 12),
        "sales": np.where(months < 72, base * (1 + 0.5 * promotion), np.nan).ravel(),
        "promotion": promotion.ravel().astype(int),
    }
    return pd.DataFrame(columns)


def with_total(table, models):
    return forecast(
        table, keys="item", value="sales", drivers="promotion", levels="total", models=models
    )


@pytest.mark.parametrize("item", [0, 5])
@pytest.mark.parametrize("models", ["ets", "naive,seasonal_naive,theta,ets"])
def test_a_promotion_for_one_item_moves_it_and_the_total_alone(item, models):
    promoted, plain = (with_total(sales(planned), models).wide() for planned in (item, None))
    changes = (promoted / plain - 1)[1:]
    assert changes[item, PLANNED - 72] == pytest.approx(0.5, abs=0.025)
    changes[item, PLANNED - 72] = 0
    assert np.abs(changes).max() < 0.005
    np.testing.assert_allclose(promoted[0], promoted[1:].sum(axis=0))


def test_volumes_after_a_cutoff_change_no_backtest_at_it():
    table = sales()
    before = with_total(table, "ets").evaluation
    table.loc[(table["item"] == "item 09") & (table["month"] >= "2023"), "sales"] *= 1000
    after = with_total(table, "ets").evaluation
    np.testing.assert_array_equal(before.unreconciled, after.unreconciled)
