import numpy as np
import pandas as pd

from benchmarks.planning import promoted_sales
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import publish, replay


def test_each_kind_of_trouble_is_listed_with_the_largest_first(tmp_path):
    values = seasonal_values(8)
    values[0, -1] += 1000
    values[1, -7:] += 15 * np.arange(1, 8)
    values[2, :-1] = values[3, -12:] = np.nan
    panel = panel_of(values)
    options = {"models": ["seasonal_naive", "ets"]}
    folders, contents = replay(tmp_path, long_table(panel), panel.periods[-7:], **options)
    reasons = contents.attention.listed.groupby("series")["reason"].agg(set)
    assert reasons["s000"] >= {"Outlier", "Outside interval", "Large revision"}
    assert "Lasting bias" in reasons["s001"]
    assert reasons["s002"] == {"New series"}
    assert reasons["s003"] == {"Ended series"}
    assert contents.attention.listed["series"].iloc[0] == "s000"
    outlier = contents.attention.listed.query("reason == 'Outlier'")["detail"].iloc[0]
    assert outlier.startswith(f"Dec 2015 was {values[0, -1]:,.0f}")
    facts = contents.attention.listed.query("kind == 'outlier'")["fields"].iloc[0]
    assert (facts["period"], facts["value"]) == ("Dec 2015", values[0, -1])
    assert contents.attention.series == len(reasons)

    # Publishing the month again, as after a change of overrides, hides none of its news.
    _, again = publish(tmp_path / "again", long_table(panel), earlier=folders, **options)
    pd.testing.assert_frame_equal(again.attention.listed, contents.attention.listed)


def test_a_series_forecast_by_other_means_is_listed_with_the_reason(tmp_path):
    sales = promoted_sales(2, 0.3, multiplies=True).drop(columns="effect")[:-12]
    _, contents = publish(tmp_path / "now", sales, value="sales", drivers="promotion")
    listed = contents.attention.listed.query("reason == 'Fallback'")[["series", "detail"]]
    assert listed.values.tolist() == [["item 001", "Forecast by blend (no future promotion)."]]


def test_steady_series_and_their_yearly_peak_need_no_attention(tmp_path):
    values = seasonal_values(50)
    values[:, 11::12] += 500
    assert publish(tmp_path / "now", long_table(panel_of(values)))[1].attention.series == 0
