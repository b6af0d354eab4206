from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.forecasting.ingest.tables import counts, dated, days, monthly, rows, shops


@pytest.mark.parametrize(
    ("labels", "following"),
    [
        (["2020-12-31", "2021-01-31", "2021-02-28"], "2021-03-31"),
        (["2021-01-29", "2021-02-26", "2021-03-31", "2021-04-30"], "2021-05-31"),
        (["2021-01-15", "2021-02-15"], "2021-03-15"),
        (["2021-01-04", "2021-02-01", "2021-03-01"], "2021-04-01"),
        (["2020-03-31", "2020-06-30", "2020-09-30"], "2020-12-31"),
        (["2020-02-01", "2020-05-01", "2020-08-01"], "2020-11-01"),
        (["2019-06-30", "2020-06-30"], "2021-06-30"),
        (["2017-18", "2018-19", "2019-20"], "2020-01-01"),
        (["2024-03-08", "2024-03-15", "2024-03-22"], "2024-03-29"),
        (["2020-W52", "2020-W53", "2021-W01"], "2021-01-11"),
        (["Nov-99", "Dec-99", "Jan-00"], "2000-02-01"),
        (["Okt 20", "Nov 20", "Dez 20"], "2021-01-01"),
        (["juin 2020", "juil. 2020", "août 2020"], "2020-09-01"),
        (["Nov-39", "Dec-39"], "1940-01-01"),
        (["Jan-24", "2024-02-01", "2024-03"], "2024-04-01"),
        (["45292", "45323", "45352"], "2024-04-01"),
        (["01.02.2024", "01.03.2024", "01.04.2024"], "2024-05-01"),
        (days(pd.bdate_range("2024-01-01", "2024-01-19")), "2024-01-22"),
    ],
)
def test_next_period_follows_the_users_convention(read, labels, following):
    ingested = read(dated(labels))
    assert days(ingested.panel.future(1)) == [following]
    assert rows(ingested) == [list(range(10, 10 + len(labels)))]


@pytest.mark.parametrize(
    ("text", "first", "frequency"),
    [
        ("Month,Year,n\n11,2020,5\n12,2020,6\n1,2021,7\n", "2020-11-01", "monthly"),
        ("year,name,n\n2020,Nov,5\n2020,Dec,6\n2021,Jan,7\n", "2020-11-01", "monthly"),
        ("year,quarter,n\n2020,3,5\n2020,4,6\n2021,1,7\n", "2020-07-01", "quarterly"),
        ("year,week,n\n2020,1,5\n2020,2,6\n2020,3,7\n", "2019-12-30", "weekly"),
        ("year,month,day,n\n2020,2,28,5\n2020,2,29,6\n2020,3,1,7\n", "2020-02-28", "daily"),
        ("date,hour,n\n2020-02-28,23,5\n2020-02-28,24,6\n2020-02-29,1,7\n", "2020-02-28", "hourly"),
    ],
)
def test_periods_may_be_split_over_columns(read, text, first, frequency):
    ingested = read(text)
    assert (ingested.summary()["first"], ingested.summary()["frequency"]) == (first, frequency)
    assert rows(ingested) == rows(read(text, **ingested.pinned)) == [[5, 6, 7]]


def test_dates_that_fit_both_orders_are_refused_until_settled(read, refusal):
    text = dated([f"01/{month:02}/2024" for month in range(1, 7)])
    assert "line 3: '01/02/2024'" in refusal(text)
    assert "--date-order day-first" in refusal(text)
    assert read(text, date_order="day-first").summary()["last"] == "2024-06-01"
    assert read(text, date_order="month-first").summary()["last"] == "2024-01-06"
    assert read(text, frequency="monthly").summary()["last"] == "2024-06-01"


@pytest.mark.parametrize("bad", ["2020-13", "2020-02-30", "soon", "", "0220-03"])
@pytest.mark.parametrize("position", [0, 3])
def test_number_with_an_unreadable_period_is_refused_by_line(refusal, bad, position):
    labels = [f"2020-{month:02}" for month in range(1, 9)]
    labels[position] = bad
    assert f"sales.csv line {position + 2}:" in refusal(dated(labels))


@pytest.mark.parametrize("typo", ["2204-03", "1202-03", "2002-03", "2022-09"])
def test_mistyped_year_is_refused_by_line(refusal, typo):
    table = shops()
    table.loc[30, "month"] = typo
    assert f"line 32: the date {typo}-01" in refusal(table.to_csv(index=False))


def test_stacked_frequencies_need_a_choice(read, refusal):
    text = dated(["2019", "2020", "2020 Q1", "2020 Q2", "2020 JAN", "2020 FEB"])
    assert "--frequency" in refusal(text)
    assert rows(read(text, frequency="quarterly")) == [[12, 13]]


def test_frequency_finer_than_the_data_is_refused(refusal):
    assert "is monthly" in refusal(monthly([1, 2, 3]), frequency="daily")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
@pytest.mark.parametrize("form", ["aware", "offsets", "naive"])
def test_hours_stay_on_the_wall_clock_across_clock_changes(read, zone, form):
    hours = pd.date_range("2023-02-01", "2023-11-30 23:00", freq="h", tz=zone)
    labels = {"aware": hours, "offsets": hours.astype(str), "naive": hours.tz_localize(None)}[form]
    ingested = read(pd.DataFrame({"time": labels, "load": hours.hour + 100.0}))
    assert counts(ingested) == {"clock_change": 1, "gaps": 1}
    assert np.nanmax(np.abs(ingested.panel.values.reshape(-1, 24) - np.arange(100, 124))) == 0


def test_other_repeated_hours_are_refused(refusal):
    hours = [f"2023-06-07 0{hour}:00" for hour in (0, 1, 2, 2, 3)]
    assert "line 4 and sales.csv line 5" in refusal(dated(hours))


def daily(first, last, step="D"):
    return pd.DataFrame({"day": pd.date_range(first, last, freq=step), "sales": 2.0})


@pytest.mark.parametrize(
    ("aggregate", "expected"), [("sum", [58, 62]), ("mean", [2, 2]), ("count", [29, 31])]
)
def test_partial_first_and_last_periods_are_left_out_and_reported(read, aggregate, expected):
    ingested = read(daily("2024-01-02", "2024-04-29"), frequency="monthly", aggregate=aggregate)
    assert rows(ingested) == [expected]
    partial = [f.fields["period"] for f in ingested.findings if f.kind == "partial_period"]
    assert partial == ["2024-01", "2024-04"]


@pytest.mark.parametrize(
    ("table", "frequency", "expected"),
    [
        (daily("2024-06-03", "2024-08-30", "B"), "monthly", [20, 23, 22]),
        (daily("2024-06-03", "2024-08-29", "B"), "monthly", [20, 23]),
        (daily("2024-01-03", "2024-01-23"), "weekly", [7, 7]),
        (daily("2024-01-01 06:00", "2024-01-04 22:00", "h"), "daily", [24, 24]),
        (daily("2024-01-01", "2024-02-29 15:00", "h"), "monthly", [744]),
        (daily("2024-01-01 00:15", "2024-01-01 03:30", "15min"), "hourly", [4, 4]),
        (daily("2023-02-01", "2024-01-01", "MS"), "quarterly", [3, 3, 3]),
        (daily("2023-01-01", "2023-12-31", "ME"), "quarterly", [3, 3, 3, 3]),
        (daily("2024-01-05", "2024-03-22", "W-FRI"), "monthly", [4, 4]),
    ],
)
def test_period_is_complete_when_no_usual_row_is_lacking(read, table, frequency, expected):
    assert rows(read(table, frequency=frequency, aggregate="count")) == [expected]


def test_partial_periods_can_be_kept(read):
    table = daily("2024-01-30", "2024-03-02")
    kept = read(table, frequency="monthly", aggregate="count", keep_partial=True)
    assert rows(kept) == [[2, 29, 2]]


def test_last_takes_the_latest_row_of_each_period(read):
    table = daily("2024-01-01", "2024-02-29").assign(sales=np.arange(60.0))[::-1]
    assert rows(read(table, frequency="monthly", aggregate="last")) == [[30, 59]]


def test_coarser_frequency_asks_how_rows_combine(refusal):
    assert "--aggregate sum" in refusal(daily("2024-01-01", "2024-03-31"), frequency="monthly")


@pytest.mark.parametrize("step", ["37min", "3h", "10D", "2W", "6MS"])
def test_dates_at_no_known_frequency_ask_for_one(refusal, step):
    table = pd.DataFrame({"day": pd.date_range("2010-01-01", periods=20, freq=step), "sales": 2.0})
    assert "--frequency" in refusal(table)


def test_month_that_is_still_open_is_left_out(read):
    ingested = read(monthly([50, 60, 70, 3], start=pd.Period(date.today(), "M") - 3))
    assert (rows(ingested), counts(ingested)) == ([[50, 60, 70]], {"open_period": 1})


@pytest.mark.parametrize(("as_of", "kept"), [("2020-03", 3), ("2020-03-31", 3), ("2020-03-30", 2)])
def test_as_of_keeps_the_periods_complete_by_that_day(read, as_of, kept):
    assert rows(read(monthly([5, 6, 7, 8, 9]), as_of=as_of)) == [[5, 6, 7][:kept]]


def test_as_of_gives_the_panel_that_the_file_of_that_day_gave(read):
    table = shops(36).sample(frac=0.4, random_state=1).assign(sales=lambda t: t.index % 3 + 1)
    then = read(table[table["month"] <= "2021-06"]).panel
    assert read(table, as_of="2021-06").panel.fingerprint() == then.fingerprint()


def test_as_of_before_the_data_is_refused(refusal):
    assert "later --as-of" in refusal(monthly([5, 6, 7]), as_of="2019-05-01")


@pytest.mark.parametrize("header", ["", "load\n"])
def test_bare_column_of_numbers_is_an_undated_series(read, header):
    ingested = read(header + "2001\n1987\n2040\n")
    assert rows(ingested) == [[2001, 1987, 2040]]
    assert list(ingested.panel.future(1)) == [4]


def test_numbered_steps_carry_on(read):
    table = pd.DataFrame(
        {"unique_id": list("aaabb"), "ds": [0, 1, 2, 1, 2], "y": [5.5, 6, 7, 8, 9]}
    )
    ingested = read(table)
    assert rows(ingested) == [[5.5, 6, 7], [None, 8, 9]]
    assert list(ingested.panel.future(1)) == [3]


def test_without_time_each_series_counts_its_own_rows(read):
    assert rows(read("item,y\na,5\nb,8\na,6\nb,9\n", time="none")) == [[5, 6], [8, 9]]
