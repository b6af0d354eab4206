import stat

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rollcast.forecasting import Refusal, forecast, load
from tests.own_models import ScaledMean, recent_mean
from tests.panels import long_table, panel_of, seasonal_values

VALUES = seasonal_values(3, 50)
SALES, LATER = long_table(panel_of(VALUES[:, :48])), long_table(panel_of(VALUES))


@pytest.fixture(scope="module")
def result():
    return forecast(SALES, models="naive,seasonal_naive", horizon=3, levels="total")


def test_predicting_moves_on_with_the_data_and_learns_nothing(tmp_path):
    first = forecast(SALES, models=[ScaledMean(factor=2)], horizon=2, out=tmp_path / "first.csv")
    written = (tmp_path / "first.csv").read_text()
    LATER.to_csv(tmp_path / "later.csv", index=False)
    later = first.predict(tmp_path / "later.csv", horizon=1)
    assert set(later.table["period"]) == {pd.Timestamp("2014-03")}
    np.testing.assert_allclose(later.table["forecast"], 2 * VALUES[:, :48].mean(axis=1))
    pd.testing.assert_frame_equal(later.leaderboard, first.leaderboard)
    assert (tmp_path / "first.csv").read_text() == written
    with pytest.raises(Refusal, match="trains nothing"):
        first.predict(LATER, models="ets")


def test_an_own_model_that_raises_on_newer_data_costs_only_itself():
    def dated(history, horizon):
        assert len(history) <= 48
        return np.zeros(horizon)

    later = forecast(SALES, models=["naive", dated], horizon=1).predict(LATER)
    np.testing.assert_allclose(later.table["forecast"], VALUES[:, -1])
    assert [f.fields["model"] for f in later.findings if f.kind == "failed_model"] == ["dated"]


def test_a_saved_result_loads_whole_after_its_inputs_are_gone(tmp_path):
    overrides = tmp_path / "overrides.csv"
    overrides.write_text("item,period,value,reason\ns001,2014-03,999,Fair\n")
    first = forecast(SALES, models=["ets", recent_mean], horizon=3, overrides=overrides)
    first.save(tmp_path / "saved")
    expected = first.predict(LATER).table
    overrides.unlink()
    with pytest.raises(Refusal, match="recent_mean, and runs no code"):
        load(tmp_path / "saved")
    load(tmp_path / "saved", models=[recent_mean]).save(tmp_path / "saved")
    loaded = load(tmp_path / "saved", models=[recent_mean])
    pd.testing.assert_frame_equal(loaded.table, first.table)
    pd.testing.assert_frame_equal(loaded.leaderboard, first.leaderboard)
    pd.testing.assert_frame_equal(loaded.predict(LATER).table, expected)
    assert (loaded.findings, loaded.value_name) == (first.findings, "sales")
    assert 999 in expected["forecast"].to_numpy()


def test_saving_replaces_an_earlier_save_and_nothing_else(result, tmp_path):
    result.save(folder := tmp_path / "saved")
    (folder / "notes.txt").write_text("mine")
    for place in (folder, tmp_path, folder / "notes.txt"):
        with pytest.raises(Refusal, match="in use"):
            result.save(place)
    assert (folder / "notes.txt").read_text() == "mine"
    (folder / "arrays.npz").unlink()
    with pytest.raises(Refusal, match="has lost arrays"):
        load(folder)
    with pytest.raises(Refusal, match="no saved result"):
        load(tmp_path)


def test_copies_of_a_private_file_stay_private(tmp_path):
    SALES.to_csv(file := tmp_path / "sales.csv", index=False)
    file.chmod(0o600)
    private = forecast(file, models="naive")
    private.save(tmp_path / "saved")
    private.report(tmp_path / "report.html")
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.iterdir())


def test_the_report_of_a_prediction_shows_the_backtest_of_its_training(result, tmp_path):
    result.predict(LATER).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Mar 2014" in page
    assert "Repeats the last season" in page
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    with pytest.raises(Refusal, match="cannot hold a report"):
        result.report(tmp_path / "sales.csv")


def test_a_notebook_shows_a_chart_and_the_scores_and_keeps_text_as_text():
    hostile = SALES.rename(columns={"sales": "<b>$x$"}).replace({"s000": "<i>"})
    html = forecast(hostile, models="naive", horizon=2)._repr_html_()
    assert "&lt;b&gt;$x$ for 3 series, Jan 2014 to Feb 2014" in html
    assert "<b>" not in html
    assert "base64,iVBORw0KGgo" in html
    assert "<td>naive</td>" in html


def test_a_series_with_a_number_for_its_key_is_plotted_by_that_number():
    numbered = SALES.assign(item=SALES["item"].str[1:].astype(int))
    result = forecast(numbered, keys="item", models="naive", horizon=1)
    assert result.plot(1, figure=Figure()).axes[0].get_title("left") == "1"
