import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import backtest, forecast
from rollcast.forecasting.evaluation.outside import read_outside
from tests.own_models import recent_mean
from tests.panels import long_table, panel_of, seasonal_values

VALUES = seasonal_values(3, 48)
VALUES[1, 44] = np.nan
SALES = long_table(panel_of(VALUES))


def broken(history, horizon):
    raise KeyError("no such column")


@pytest.fixture(scope="module")
def result():
    return backtest(SALES, models=["seasonal_naive", recent_mean, broken], horizon=4, windows=2)


def test_each_row_holds_what_the_history_up_to_its_cutoff_gives(result):
    table, sales = result.table, SALES.set_index(["item", "month"])["sales"]
    assert list(table) == [
        *("item", "cutoff", "period", "actual", "seasonal_naive", "recent_mean", "blend")
    ]
    assert table["cutoff"].dt.strftime("%Y-%m").unique().tolist() == ["2013-04", "2013-08"]
    assert len(table) == 3 * 2 * 4 - 1
    for row in table.itertuples():
        history = sales[row.item]
        assert row.actual == history[row.period]
        assert row.seasonal_naive == history[row.period - pd.DateOffset(years=1)]
        assert row.recent_mean == pytest.approx(history[: row.cutoff].tail(3).mean())


def test_the_leaderboard_follows_from_the_table_and_says_why_a_model_is_missing(result):
    board, table = result.leaderboard.set_index("model"), result.table
    for name in ("seasonal_naive", "recent_mean", "blend"):
        rmse = np.sqrt(((table[name] - table["actual"]) ** 2).mean())
        assert board.loc[name, "rmse"] == pytest.approx(rmse)
    assert "KeyError: 'no such column'" in board.loc["broken", "status"]
    assert "broken failed" in result._repr_html_()


def test_its_file_can_be_scored_as_outside_forecasts(tmp_path):
    options = {"models": "naive,drift", "horizon": 4}
    result = backtest(SALES, out=tmp_path / "backtest.csv", **options)
    outside = read_outside(tmp_path / "backtest.csv", result.evaluation.panel)
    assert outside.windows.cutoffs == result.evaluation.windows.cutoffs
    assert list(outside.forecasts) == ["naive", "drift", "blend"]
    same = forecast(SALES, **options).leaderboard
    assert result.leaderboard["rmse"].tolist() == same["rmse"].tolist()


def test_totals_keys_named_like_columns_and_a_history_too_short():
    renamed = SALES.rename(columns={"item": "actual"})
    table = backtest(renamed, keys="actual", value="sales", models="naive", levels="total").table
    assert list(table) == ["actual_key", "cutoff", "period", "actual", "naive", "blend", "level"]
    assert table["level"].unique().tolist() == ["total", "actual"]
    short = backtest(SALES.head(2), models="naive", frequency="monthly")
    assert short.table.empty
    assert "no_backtest" in [finding.kind for finding in short.findings]
