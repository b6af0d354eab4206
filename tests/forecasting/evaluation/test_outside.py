import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.evaluate import evaluate
from rollcast.forecasting.evaluation.outside import read_outside
from rollcast.forecasting.models.catalog import build
from tests.panels import panel_of, seasonal_values

PANEL = panel_of(seasonal_values(3))


def cross_validation():
    """As statsforecast writes it. A cutoff is the last period that the model saw."""
    rows = [
        (name, PANEL.periods[last + step], PANEL.periods[last], y[last + step], y[last])
        for name, y in zip(PANEL.keys["item"], PANEL.values, strict=True)
        for last in (50, 60)
        for step in range(1, 5)
    ]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "y", "Naive"])
    return table.assign(**{"Naive-lo-80": 0.0, "Oracle": table["y"] + 1})


def compared(table, path, panel=PANEL):
    table.to_csv(path)
    outside = read_outside(path, panel)
    trained = [train("naive", build("naive"), panel, outside.windows, seed=0)]
    return outside.compare(evaluate(trained, panel, outside.windows)).set_index("model"), outside


def test_outside_models_are_scored_on_their_own_cutoffs_beside_ours(tmp_path):
    table = cross_validation()
    board, outside = compared(table, tmp_path / "cv.csv")
    assert set(board.index) == {"Oracle", "Naive", "naive", "blend"}
    assert board.loc["Oracle", ["rmse", "points"]].tolist() == pytest.approx([1, 24])
    rmse = np.sqrt(((table["Naive"] - table["y"]) ** 2).mean())
    assert board.loc[["Naive", "naive"], "rmse"].tolist() == pytest.approx([rmse, rmse])
    assert outside.findings == ()
    assert outside.windows.with_lead_in.cutoffs == (47, 51, 61)


def test_a_cell_that_one_model_lacks_is_scored_for_none(tmp_path):
    table = cross_validation().query("unique_id != 's001'")
    table.loc[0, "Oracle"] = np.nan
    table.loc[1, "y"] = 0
    table = table.assign(Failed=np.nan).rename(columns={"unique_id": "Unique Id"})
    board, outside = compared(table, tmp_path / "cv.csv")
    assert set(board["points"]) == {15}
    assert board.loc["Naive", "mae"] == pytest.approx(board.loc["naive", "mae"])
    assert {f.kind: f.count for f in outside.findings} == {
        "outside_columns": 1,
        "outside_unscored": 1,
        "outside_actuals": 1,
    }


def test_a_unique_id_may_join_several_keys(tmp_path):
    panel = panel_of(PANEL.values)
    panel.keys["shop"] = "north"
    table = cross_validation().assign(unique_id=lambda t: t["unique_id"] + "_north")
    assert set(compared(table, tmp_path / "cv.csv", panel)[0]["points"]) == {24}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="cutoff"), "no column 'cutoff'"),
        (lambda t: t.replace("s001", "other"), "line 10 has a unique_id that is not in the data"),
        (lambda t: t.assign(cutoff=t["ds"]), "not after its cutoff"),
        (lambda t: pd.concat([t, t]), "repeats a series"),
        (lambda t: t.drop(columns=["Naive", "Oracle"]), "no column of forecasts"),
        (lambda t: t.assign(ds=t["ds"] + pd.DateOffset(years=5)), "has an actual in the data"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, spoil, message):
    with pytest.raises(Refusal, match=message):
        compared(spoil(cross_validation()), tmp_path / "cv.csv")
