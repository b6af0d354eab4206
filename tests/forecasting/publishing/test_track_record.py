import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.publishing.contents import read_track_record
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import publish, replay

MONTHS = panel_of(seasonal_values()).periods


def by_hand(folders, sales, keys):
    """The track record from the published CSV files and the actuals alone."""
    published = pd.concat(pd.read_csv(f / "forecast.csv", parse_dates=["period"]) for f in folders)
    published["step"] = published.index % 12 + 1
    sales = sales.set_axis([*keys, "period", "actual"], axis=1)
    last_year = sales.assign(period=sales["period"] + pd.DateOffset(years=1))
    rows = published.merge(sales).merge(last_year.rename(columns={"actual": "naive"}))

    def figures(part):
        error = part["forecast"] - part["actual"]
        rmse = np.sqrt((error**2).mean())
        naive_rmse = np.sqrt(((part["naive"] - part["actual"]) ** 2).mean())
        return pd.Series(
            {
                "points": len(part),
                "rmse": rmse,
                "wape": error.abs().sum() / part["actual"].sum(),
                "bias": error.sum() / part["actual"].sum(),
                "coverage_80": part["actual"].between(part["lo_80"], part["hi_80"]).mean(),
                "coverage_95": part["actual"].between(part["lo_95"], part["hi_95"]).mean(),
                "gain_over_seasonal_naive": 1 - rmse / naive_rmse,
            }
        )

    return rows.groupby("step").apply(figures), figures(rows)


def assert_matches_by_hand(folders, sales, keys):
    by_step, whole = by_hand(folders, sales, keys)
    record = read_track_record(folders[-1])
    np.testing.assert_allclose(record.by_step[by_step.columns], by_step, rtol=1e-9, atol=1e-12)
    assert record.curves["wape_by_step"] == pytest.approx(by_step["wape"].to_dict())
    assert {name: record.metrics[name] for name in whole.index} == pytest.approx(whole.to_dict())


def test_the_record_equals_a_calculation_from_the_files_and_counts_no_total(tmp_path):
    values = seasonal_values(6)
    values[0, 69] = values[1, 68:] = np.nan
    sales = long_table(panel_of(values))
    folders, contents = replay(tmp_path, sales, MONTHS[-6:], levels="total")
    assert_matches_by_hand(folders, sales, ["item"])
    assert contents.track_record.metrics["publications"] == 5
    assert "error_drift" not in {finding.kind for finding in contents.findings}


@pytest.mark.slow
@pytest.mark.ci
def test_a_24_month_replay_of_retail_equals_a_calculation_from_the_files(public_data, tmp_path):
    sales = pd.read_csv(public_data / "panels/aus_retail.csv.gz", parse_dates=["Month"])
    sales = sales[sales["Month"] >= "2011"]
    months = pd.date_range(end="2018-12-01", periods=24, freq="MS")
    folders, contents = replay(tmp_path, sales, months, time="Month")
    assert_matches_by_hand(folders, sales, ["State", "Industry"])
    assert contents.track_record.metrics["points"] == 148 * (12 * 12 + sum(range(12)))


def test_only_the_last_publication_of_a_cutoff_counts_and_its_overrides_are_judged(tmp_path):
    sales = long_table(panel_of(seasonal_values()))
    actual = sales.query("item == 's002'")["sales"].iloc[-1]
    (overrides := tmp_path / "o.csv").write_text(
        f"item,period,value,reason\ns002,2015-12,{actual},x"
    )
    known = sales[sales["month"] < MONTHS[-1]]
    publish(tmp_path / "first", known)
    publish(tmp_path / "second", known, overrides=str(overrides))
    _, contents = publish(
        tmp_path / "now", sales, earlier=[tmp_path / "first", tmp_path / "second"]
    )
    metrics = contents.track_record.metrics
    assert (metrics["points"], metrics["overridden_points"], metrics["override_gain"]) == (5, 1, 1)
    assert "Overrides helped" in contents.track_record.describe()


def test_errors_far_above_the_backtests_are_reported(tmp_path):
    values = seasonal_values(10)
    values[:, -2:] *= 1.5
    _, contents = replay(tmp_path, long_table(panel_of(values)), MONTHS[[-3, -1]])
    assert contents.findings[0].kind == "error_drift"


@pytest.mark.slow
@pytest.mark.ci
def test_publications_of_other_series_or_later_cutoffs_are_left_out(tmp_path):
    sales = long_table(panel_of(seasonal_values()))
    publish(tmp_path / "later", sales)
    publish(tmp_path / "other", sales[sales["month"] < "2015"].rename(columns={"item": "shop"}))
    earlier = [tmp_path / "other", tmp_path / "later"]
    _, contents = publish(tmp_path / "now", sales[sales["month"] < "2015-06"], earlier=earlier)
    assert contents.track_record.metrics == read_track_record(tmp_path / "now").metrics == {}
