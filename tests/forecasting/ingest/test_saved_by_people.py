"""Pivot tables, fiscal years and other forms that could be misread without an error."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tests.forecasting.ingest.tables import counts, dated, days, monthly, rows, shops

FROM_APRIL = "Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Jan,Feb,Mar"
HOURS = ",".join(f"{hour}:00" for hour in range(24))


def keys(ingested):
    return ["/".join(row) for row in ingested.panel.keys.to_numpy()]


def numbers(start, stop):
    return ",".join(map(str, range(start, stop)))


@pytest.mark.parametrize(
    "body",
    [
        "N,tea,1,2\n,jam,3,4\nS,tea,5,6\n,jam,7,8\n",
        "N,tea,1,2\n,jam,3,4\nN Total,,4,6\nS,tea,5,6\n,jam,7,8\nS Total,,12,14\nTotal,,16,20\n",
        "N,,4,6\n,tea,1,2\n,jam,3,4\nS,,12,14\n,tea,5,6\n,jam,7,8\n,,16,20\n",
        "N,tea,1,2\n,jam,3,4,\nS,tea,5,6\n,jam,7,8\n",
    ],
)
def test_pivot_table_gets_its_labels_back_and_loses_its_subtotals(read, body):
    ingested = read("region,item,2020-01,2020-02\n" + body)
    assert keys(ingested) == ["N/jam", "N/tea", "S/jam", "S/tea"]
    assert rows(ingested) == [[3, 4], [1, 2], [7, 8], [5, 6]]


def test_key_that_is_really_blank_is_not_filled_from_above(read):
    text = "region,month,n\nN,2020-01,1\n,2020-01,5\nN,2020-02,2\n,2020-02,7\n"
    assert keys(read(text)) == ["(blank)", "N"]


@pytest.mark.parametrize(
    ("summary", "kept"),
    [
        ("Total sales,4,6", []),
        ("All shops,4,6", []),
        ("Average,2,3", []),
        ("All spice,9,1", ["All spice"]),
        ("Total care,9,1\nTotal,13,7", ["Total care"]),
    ],
)
def test_summary_is_left_out_only_if_it_adds_up(read, summary, kept):
    assert keys(read(f"item,2020-01,2020-02\na,1,2\nb,3,4\n{summary}\n")) == [*kept, "a", "b"]


def test_subtotal_rows_are_not_summed_with_their_parts(read, refusal):
    text = "month,item,n\n2020-01,a,1\n2020-01,b,2\n2020-01,Total,3\n2020-02,a,4\n"
    assert "line 4: 'Total'" in refusal(text, keys="none", aggregate="sum")
    labels = [*days(pd.date_range("2020-01-01", "2020-02-29")), "Jan 2020", "Feb 2020"]
    text = dated(labels, [1] * 60 + [31, 29])
    assert rows(read(text, frequency="monthly", aggregate="sum")) == [[31, 29]]


def test_headings_that_span_repeated_names_are_joined_to_them(read):
    ingested = read(",N,,S,\nmonth,tea,jam,tea,jam\n2020-01,1,2,3,4\n2020-02,5,6,7,8\n")
    assert keys(ingested) == ["N jam", "N tea", "S jam", "S tea"]
    assert rows(ingested) == [[2, 6], [1, 5], [4, 8], [3, 7]]
    frame = pd.DataFrame([[1, 2], [3, 4]], ["2020-01", "2020-02"], [["N", "S"], ["tea", "tea"]])
    assert keys(read(frame)) == ["N tea", "S tea"]
    ingested = read(f",2020{',' * 9}2021,,,\nshop,{FROM_APRIL},Apr\nYork,{numbers(0, 13)}\n")
    assert (ingested.summary()["first"], rows(ingested)) == ("2020-04-01", [[*range(13)]])


@pytest.mark.parametrize(
    ("years", "option", "first"),
    [
        (("2020", "2021"), {"year_starts": 4}, "2020-04-01"),
        (("FY2020", "FY2021"), {"year_ends": 3}, "2019-04-01"),
        (("2020-21", "2021-22"), {"year_starts": 4}, "2020-04-01"),
        (("2020/21", "2021/22"), {"year_ends": 3}, "2020-04-01"),
    ],
)
@pytest.mark.parametrize("layout", ["grid", "long"])
def test_months_under_fiscal_years_are_refused_until_settled(
    read, refusal, years, option, first, layout
):
    text = f"year,{FROM_APRIL}\n{years[0]},{numbers(0, 12)}\n{years[1]},{numbers(12, 24)}\n"
    if layout == "long":
        months = [f"{year},{month}" for year in years for month in FROM_APRIL.split(",")]
        text = "year,month,n\n" + "".join(f"{month},{n}\n" for n, month in enumerate(months))
    assert "--year-starts 4" in refusal(text)
    ingested = read(text, **option)
    assert (ingested.summary()["first"], rows(ingested)) == (first, [[*range(24)]])
    assert rows(read(text, **ingested.pinned)) == rows(ingested)


@pytest.mark.parametrize("form", ["%d-%b", "%b %d", "%m/%d"])
@pytest.mark.parametrize("step", ["D", "7D"])
def test_days_without_a_year_are_not_taken_for_months_of_many_years(refusal, form, step):
    labels = pd.date_range("2024-01-01", "2024-05-31", freq=step).strftime(form)
    assert "without its year" in refusal(dated(labels))


def test_numbered_quarters_are_not_taken_for_january_to_april(read, refusal):
    labels = [f"{year}-{quarter}" for year in (2020, 2021) for quarter in (1, 2, 3, 4)]
    assert "--frequency monthly or quarterly" in refusal(dated(labels))
    assert read(dated(labels), frequency="quarterly").summary()["last"] == "2021-10-01"
    assert read(dated(labels, header="quarter,n")).summary()["last"] == "2021-10-01"


def test_accounting_periods_are_not_taken_for_weeks(refusal):
    labels = [f"{year}-{period:02}" for year in (2020, 2021) for period in range(1, 17)]
    assert "'2020-14' is not a period" in refusal(dated(labels))


def test_dates_that_a_spreadsheet_half_converted_are_refused(refusal, workbook):
    cells = [
        [datetime(d.year, d.day, d.month) if d.day <= 12 else f"{d:%d/%m/%Y}", 5]
        for d in pd.date_range("2023-01-01", "2023-03-31")
    ]
    assert "day and month swapped" in refusal(workbook(["date", "n"], *cells))


@pytest.mark.parametrize(
    ("text", "frequency", "length"),
    [
        ("year,period,n\n2020,11,0\n2020,12,1\n2021,1,2\n", "monthly", 3),
        (
            f"year,month,{numbers(1, 32)}\n2021,1,{numbers(0, 31)}\n2021,2,{numbers(31, 59)}\n",
            "daily",
            59,
        ),
        (
            f"date,{HOURS}\n2021-01-05,{numbers(0, 24)}\n2021-01-06,{numbers(24, 48)}\n",
            "hourly",
            48,
        ),
    ],
)
def test_parts_of_a_period_are_not_taken_for_series(read, text, frequency, length):
    ingested = read(text)
    assert (ingested.summary()["frequency"], rows(ingested)) == (frequency, [[*range(length)]])
    assert rows(read(text, **ingested.pinned)) == rows(ingested)


def test_names_like_months_beside_a_column_of_months_are_series(read):
    assert keys(read("date,AGO,DEC,MAR\n2020-01,1,2,3\n2020-02,4,5,6\n")) == ["AGO", "DEC", "MAR"]


def test_unnamed_index_of_years_is_the_time(read):
    assert read(pd.Series([5, 6, 7], [2018, 2019, 2020])).summary()["last"] == "2020-01-01"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("month,n\n2020-01,1,300\n2020-02,1,450\n", "line 2 has 3 fields"),
        ("n,cost\n2020-01,1,5\n2020-02,2,6\n", "line 2 has 3 fields"),
        ("month\tn\n2020-01\t1.300\n2020-02\t1.450\n", "--decimal"),
        ("month,n\n2020-01,1.300 €\n2020-02,1.450 €\n", "--decimal"),
        ("month,n\n2020-01,1\n2020-02,2\n\nmonth,cost\n2020-03,7\n", "line 5 seems to start"),
        ("from,oil,on,gas\n2020-01,1,2020-03,5\n2020-02,2,2020-04,6\n", "--time"),
    ],
)
def test_table_that_would_be_read_wrongly_is_refused(refusal, text, expected):
    assert expected in refusal(text)


def test_percentages_among_other_numbers_are_reported(read):
    assert list(counts(read(monthly(["5%", "0.06"])))) == ["mixed_units"]


def test_codes_that_lost_their_zeros_are_reported(read):
    assert counts(read(shops(names=["007", "7"]))) == {"similar_keys": 1}


@pytest.mark.parametrize("form", ["sales_%Y-%m", "%b %Y (final)", "%Y%m"])
def test_drops_without_dates_take_them_from_their_names(read, tmp_path, form):
    for n, month in enumerate(pd.date_range("2020-11-01", periods=3, freq="MS")):
        (tmp_path / f"{month:{form}}.csv").write_text(f"item,units\na,{n + 2}\nb,9\n")
    ingested = read(tmp_path)
    assert (ingested.summary()["first"], rows(ingested)) == ("2020-11-01", [[2, 3, 4], [9, 9, 9]])
    assert rows(read(tmp_path, **ingested.pinned)) == rows(ingested)


@pytest.mark.parametrize("late", ["2023-03-31", "2023-04-05", "2023-06-30"])
def test_post_dated_row_does_not_make_a_partial_month_look_complete(read, late):
    labels = [*days(pd.date_range("2023-01-01", "2023-03-12")), late]
    ingested = read(dated(labels, [1] * len(labels)), frequency="monthly", aggregate="sum")
    assert rows(ingested) == [[31, 28]]


def test_year_mistyped_by_one_is_refused_in_a_single_series(refusal):
    assert "line 25" in refusal(monthly(range(24)).replace("2021-12", "2022-12"))


@pytest.mark.parametrize(("step", "to_date"), [("ME", "2020-07-12"), ("W-FRI", "2020-02-11")])
def test_row_to_date_after_period_ends_is_partial(read, step, to_date):
    ingested = read(dated([*days(pd.date_range("2020-01-01", periods=6, freq=step)), to_date]))
    assert (rows(ingested), counts(ingested)) == ([[*range(10, 16)]], {"partial_period": 1})


def test_last_month_with_hardly_any_rows_is_not_filled_with_zeros(read):
    table = shops(6, [f"s{n}" for n in range(12)])
    table = table[(table["month"] < "2020-06") | (table["shop"] == "s0")]
    assert read(table, absent="zero").summary()["last"] == "2020-05-01"
    assert read(table, absent="zero", keep_partial=True).summary()["last"] == "2020-06-01"


def test_outage_in_noisy_readings_is_not_zero(read):
    wind = np.random.default_rng(0).gamma(3, 2, 300).round(1)
    readings = pd.Series(wind, pd.date_range("2023-01-01", periods=300))
    assert read(readings.drop(readings.index[100:190])).pinned["absent"] == "unknown"
