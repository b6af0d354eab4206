import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from tests.panels import crossed, long_table, panel_of, seasonal_values, tidy
from tests.publications import publish

HEADER = "item,kind,from,to,value,like,reason"
NUMBERS = ["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]
YEAR = 100 + 10 * np.arange(12.0)
# To December 2015. Every year is the same, so seasonal naive knows the truth.
EXACT = np.outer([1, 2, 3], np.tile(YEAR, 6))
NOISY = seasonal_values(3)


@pytest.fixture
def run(csv):
    def run(values, *lines, models="seasonal_naive", **options):
        table = long_table(panel_of(values))
        return forecast(table, events=csv(HEADER, *lines), models=models, **options)

    return run


def of(result, item, columns="forecast"):
    return result.table.loc[result.table["item"] == item, columns].to_numpy()


@pytest.mark.parametrize("model", ["seasonal_naive", "ets", "theta"])
def test_what_was_sold_in_excluded_periods_reaches_no_forecast_and_no_score(run, model):
    strike = NOISY.copy()
    strike[1, 62:65] = 3
    calm, struck = (
        run(values, "s001,exclude,2015-03,2015-05,,,Strike", models=model, levels="total")
        for values in (NOISY, strike)
    )
    pd.testing.assert_frame_equal(struck.table, calm.table)
    pd.testing.assert_frame_equal(struck.evaluation.by_step, calm.evaluation.by_step)
    assert np.isnan(struck.evaluation.actuals[-1, 2]).nonzero()[0].tolist() == [2, 3, 4]


def test_excluded_sales_are_still_actuals_but_no_part_of_the_track_record(tmp_path, csv):
    strike = EXACT.copy()
    strike[1, 69] = 3
    options = {"events": csv(HEADER, "s001,exclude,2015-10,2015-10,,,"), "models": "seasonal_naive"}
    publish(tmp_path / "1", long_table(panel_of(strike[:, :69])), **options)
    table = long_table(panel_of(strike[:, :70]))
    result, summary = publish(tmp_path / "2", table, earlier=[tmp_path / "1"], **options)
    quarter = result.quarters_and_years.query("item == 's001' and span == '2015 Q4'").iloc[0]
    assert quarter[["actual_so_far", "estimated_so_far"]].tolist() == [3, 0]
    assert (summary.track_record.metrics["points"], summary.track_record.metrics["rmse"]) == (2, 0)


def test_periods_without_stock_are_unknown_however_long_they_last():
    table = long_table(panel_of(EXACT)).assign(in_stock="yes")
    out = (table["item"] == "s001") & (table["month"] >= "2014-11")
    table.loc[out, ["sales", "in_stock"]] = 0, "no"
    result = forecast(table, available="in_stock", models="seasonal_naive")
    np.testing.assert_allclose(result.wide(), EXACT[:, :12])
    assert {finding.kind: finding.count for finding in result.findings}["stock_outs"] == 14
    assert not result.panel.drivers


def test_one_row_with_a_stock_of_zero_is_enough_however_much_the_others_have():
    half = long_table(panel_of(EXACT / 2)).assign(on_hand=40)
    table = pd.concat([half.assign(till=1), half.assign(till=2)], ignore_index=True)
    out = (table["item"] == "s001") & (table["month"] >= "2015-11") & (table["till"] == 2)
    table.loc[out, ["sales", "on_hand"]] = 0
    roles = {"time": "month", "keys": "item", "value": "sales", "aggregate": "sum"}
    result = forecast(table, available="on_hand", models="seasonal_naive", **roles)
    np.testing.assert_allclose(result.wide(), EXACT[:, :12])


def test_a_launch_that_is_not_in_the_data_follows_its_like_and_adds_to_the_total(
    run, tmp_path, csv
):
    lines = "new,launch,2016-04,,50%,S001,", "newer,launch,2016-07,,2,new,", "new,cap,2016-12,,9,,"
    result = run(EXACT, *lines, levels="total")
    new, newer = np.r_[0, 0, 0, YEAR[3:11], 9], np.r_[np.zeros(6), 2 * YEAR[6:]]
    np.testing.assert_allclose(result.wide(), [6 * YEAR + new + newer, *EXACT[:, :12], new, newer])
    assert not of(result, "new", NUMBERS)[:3].any()
    assert np.isnan(result.panel.values[-2:]).all()
    publish(tmp_path / "1", long_table(panel_of(EXACT)), events=csv(HEADER, *lines), levels="total")


def test_a_launch_hands_over_to_its_own_history(run):
    shares = []
    for months in (0, 1, 3, 9, 24):
        values = EXACT.copy()
        values[0, : 72 - months] = np.nan
        start = pd.Period("2016-01", "M") - months
        result = run(values, f"s000,launch,{start},,2,s001,", levels="total")
        shares.append(of(result, "s000")[0] / YEAR[0])
        np.testing.assert_allclose(of(result, "s002"), 3 * YEAR, rtol=0.03)
    assert shares == sorted(shares, reverse=True)
    assert [shares[0], shares[3], shares[4]] == pytest.approx([4, 1.3, 1], rel=0.05)


@pytest.mark.parametrize("model", ["seasonal_naive", "ets", "theta"])
def test_a_backtest_of_a_launch_knows_nothing_from_after_its_cutoff(run, model):
    values = NOISY.copy()
    values[0, :55] = np.nan
    later = values * np.where(np.arange(72) < 60, 1, [[3], [0.5], [1]])
    first, second = (
        run(v, "s000,launch,2014-08,,1,s001,", models=model, levels="total").evaluation
        for v in (values, later)
    )
    assert first.windows.cutoffs == (36, 48, 60)
    np.testing.assert_allclose(first.blended.quantiles, second.blended.quantiles)
    assert not first.blended.mean[1, 1, :7].any()
    assert np.isnan(first.actuals[1, 1]).sum() == 7


@pytest.mark.parametrize("months_ago", [-3, 4])
def test_a_successor_inherits_the_history_and_the_total_goes_on(run, months_ago):
    values, start = np.vstack([EXACT, EXACT[1]]), 72 - months_ago
    values[1, start:] = values[3, :start] = np.nan
    month = pd.Period("2010-01", "M") + start
    result = run(values, f"s003,replaces,{month},,,s001,", levels="total")
    taken_over = 72 + np.arange(12) >= start
    np.testing.assert_allclose(of(result, "s003"), 2 * YEAR * taken_over)
    np.testing.assert_allclose(of(result, "s001"), 2 * YEAR * ~taken_over)
    np.testing.assert_allclose(of(result, "(all)"), 6 * YEAR)


def test_an_ended_series_sells_nothing_and_the_others_do_not_make_up_for_it(run):
    values = EXACT[:, :68].copy()
    values[1, 63:] = np.nan
    result = run(values, "s001,end,2015-04,,,,Delisted", levels="total")
    assert not of(result, "s001", NUMBERS).any()
    np.testing.assert_allclose(of(result, "(all)"), 4 * np.roll(YEAR, -8), rtol=0.01)
    year = result.quarters_and_years.query("item == 's001' and span == '2015'").iloc[0]
    assert year[NUMBERS].tolist() == [year["actual_so_far"]] * 5 == [2 * YEAR[:3].sum()] * 5


def test_an_end_leaves_a_total_no_less_sure_than_all_of_its_series_together(run):
    values = NOISY.copy()
    values[1, 68:] = np.nan
    result = run(values, "s001,end,2015-09,,,,", levels="total")
    widths = result.wide("hi_95") - result.wide("lo_95")
    assert (widths[0] > 0).all()
    assert (widths[0] <= widths[1:].sum(axis=0) + 1e-9).all()


def test_no_forecast_bound_or_override_passes_a_cap_or_a_floor(run, csv):
    overrides = csv("item,period,change", "s000,2016-02,+900%", "(all),2016-03,+90", name="o.csv")
    lines = ",cap,2015-01,2016-06,130,,", "s002,floor,2016-07,,500,,"
    result = run(NOISY, *lines, levels="total", overrides=overrides, models="seasonal_naive,drift")
    wide = np.stack([result.wide(name) for name in NUMBERS])
    assert wide[:, 1:, :6].max() == 130 < wide[:, 1:3, 6:].max()
    assert wide[:, 0, :6].max() <= 390
    assert (wide[:, 3, 6:] == 500).all()
    np.testing.assert_allclose(wide[2, 0], wide[2, 1:].sum(axis=0))
    assert "limited_overrides" in {finding.kind for finding in result.findings}
    assert result.quarters_and_years.query("item == 's002'")["lo_95"].iloc[2] == 1500
    for _, backtest in result.evaluation.backtests():
        assert backtest[-1, 1:].max() == 130


def test_a_cap_on_a_total_is_shared_by_its_series_in_proportion(run):
    result = run(EXACT, "(all),cap,,,900,,Plant", "s000,floor,2016-12,,200,,", levels="total")
    np.testing.assert_allclose(of(result, "(all)"), np.minimum(6 * YEAR, 900))
    np.testing.assert_allclose(result.wide()[1:, -2:].T, [[150, 300, 450], [200, 280, 420]])
    assert of(result, "(all)", "hi_95").max() == 900


def test_under_a_cap_on_a_total_an_override_gives_way_last_and_is_then_reported(run, csv):
    def overridden(value):
        overrides = csv("item,period,value", f"s000,2016-12,{value}", name="o.csv")
        result = run(EXACT, "(all),cap,,,900,,Plant", levels="total", overrides=overrides)
        return result.wide()[:, -1], "limited_overrides" in {f.kind for f in result.findings}

    assert overridden(400) == (pytest.approx([900, 400, 200, 300]), False)
    assert overridden(950) == (pytest.approx([900, 900, 0, 0], abs=1e-6), True)


def test_a_coming_launch_leaves_the_totals_earlier_intervals_and_its_scores_alone(run):
    lines = "new,launch,2016-07,,2,s001,", "s000,cap,2030,,9,,"
    plain, launched = (run(NOISY, *given, levels="total") for given in (lines[1:], lines))
    before, after = (of(r, "(all)", "hi_95") - of(r, "(all)") for r in (plain, launched))
    np.testing.assert_allclose(after, before, rtol=0.15)
    scores = (r.evaluation.by_level["mase_bottom_up"] for r in (launched, plain))
    np.testing.assert_allclose(*scores)


def test_an_empty_key_launches_a_product_wherever_its_like_is_sold(csv):
    values = np.outer(np.arange(1, 7), np.tile(YEAR, 4))
    lines = ",a,launch,2014-01,2,p1", ",b,launch,2014-01,1,r1 / p2", "r9,,launch,2014-01,1,r0"
    events = csv("region,product,kind,from,value,like", *lines)
    result = forecast(
        tidy(crossed(values)), events=events, models="seasonal_naive", levels="product"
    )
    january = result.table.set_index(["region", "product"])[::12]
    sizes = (january["forecast"] / 100).round(6)
    assert sizes[:, "a"].to_dict() == {"(all)": 14, "r0": 4, "r1": 10}
    assert sizes[:, "b"].to_dict() == {"(all)": 12, "r0": 6, "r1": 6}
    assert sizes["r9"].to_dict() == {"p0": 1, "p1": 2, "p2": 3}
    assert np.isfinite(january[NUMBERS]).all(axis=None)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("s001,exclude,2014-03,,,,", "line 2 has no 'to'"),
        ("s01,end,2016-01,,,,", "line 2 names item='s01', .* The nearest is 's001'"),
        ("new,launch,2016-01,,1,s02,", "line 2 is like 's02', .* The nearest is 's002'"),
        ("s001,exlude,2015-01,,,,", "Did you mean 'exclude'"),
        ("s001,exclude,,2015-01,,,", "has no 'from'"),
        ("s001,exclude,2015-03,2015-01,,,", "ends before it starts"),
        ("s001,cap,2016-01,,,,", "has no value"),
        ("s001,end,2016-01,2016-03,,,", "has a 'to'"),
        ("new,launch,2016-01,,1,,", "has no 'like'"),
        ("a,launch,2016-01,,1,s001,\na,launch,2016-02,,1,s002,", "line 3 starts a series that"),
        ("s000,replaces,2015-01,,,s001,\ns001,replaces,2015-02,,,s000,", "like itself"),
    ],
)
def test_a_faulty_event_is_refused_with_its_line(run, lines, message):
    with pytest.raises(Refusal, match=message):
        run(EXACT, lines)


@pytest.mark.parametrize("lines", [(), ("gone,end,2005-01,,,,",)])
def test_a_file_without_a_current_event_changes_nothing(run, lines):
    plain = forecast(long_table(panel_of(NOISY)), models="ets", levels="total")
    pd.testing.assert_frame_equal(
        run(NOISY, *lines, models="ets", levels="total").table, plain.table
    )


def test_a_lone_series_needs_no_keys(csv):
    table = long_table(panel_of(EXACT[0])).drop(columns="item")
    events = csv("kind,from,to,value", "cap,2016 Q4,2016 Q4,150", "exclude,2012,2012,")
    result = forecast(table, events=events, models="seasonal_naive")
    np.testing.assert_allclose(result.table["forecast"], [*YEAR[:9], 150, 150, 150])


@pytest.mark.parametrize("written", ["010", "10", "10.0"])
def test_a_key_that_was_saved_as_a_number_finds_its_series(csv, written):
    table = long_table(panel_of(EXACT)).replace({"s000": "001", "s001": "010", "s002": "100"})
    events = csv(HEADER, f"{written},cap,2016-01,,50,,")
    result = forecast(table, keys="item", events=events, models="seasonal_naive")
    assert result.table.groupby("item")["forecast"].max().tolist() == [210, 50, 630]
