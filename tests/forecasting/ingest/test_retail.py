"""Retail calendars. Expected dates come from pandas' 52-53 week years, and from the NRF's."""

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.publishing.snapshots import load_snapshot, save_snapshot
from tests.forecasting.ingest.tables import counts, dated, days, rows

NRF = "4-5-4, Saturday nearest 31 January"
PATTERNS = {
    "4-4-5": [4, 4, 5] * 4,
    "4-5-4": [4, 5, 4] * 4,
    "5-4-4": [5, 4, 4] * 4,
    "13x4": [4] * 13,
}


def periods(pattern, first, last, month=1, weekday=5, variation="nearest"):
    """Each period's last day and its weeks, for the years that end from `first` to `last`."""
    year = pd.offsets.FY5253(weekday=weekday, startingMonth=month, variation=variation)
    ends = pd.date_range(pd.Timestamp(first - 1, month, 15), periods=last - first + 2, freq=year)
    weeks = []
    for length in np.diff(ends) / np.timedelta64(7, "D"):
        weeks += [*PATTERNS[pattern][:-1], PATTERNS[pattern][-1] + int(length) - 52]
    return pd.Series(weeks, ends[0] + pd.to_timedelta(7 * np.cumsum(weeks), "D"), name="sales")


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize(
    "rule", [(1, 5, "nearest"), (12, 6, "nearest"), (9, 5, "last"), (2, 4, "last")]
)
def test_pattern_continues_through_later_53rd_weeks(read, pattern, rule):
    weeks = periods(pattern, 2001, 2024, *rule)
    history = 13 * len(PATTERNS[pattern]) + 5
    ingested = read(table := weeks[:history].rename_axis("period end"))
    panel = ingested.panel
    assert days(panel.future(len(weeks) - history)) == days(weeks.index[history:])
    assert (rows(ingested), panel.season) == ([[*weeks[:history]]], len(PATTERNS[pattern]))
    assert read(table, **ingested.pinned).panel.fingerprint() == panel.fingerprint()


@pytest.mark.parametrize("heading", ["date", "Periodenbeginn"])
def test_periods_may_be_labelled_by_their_first_days(read, heading):
    weeks = periods("4-5-4", 2021, 2025)
    starts = days(weeks.index - pd.to_timedelta(7 * weeks.to_numpy() - 1, "D"))
    panel = read(dated(starts[:36], weeks[:36], f"{heading},n")).panel
    assert days(panel.future(24)) == starts[36:]


def test_years_may_never_have_a_53rd_week(read):
    ends = pd.date_range("2005-03-12", periods=130, freq="28D")
    assert days(read(dated(days(ends[:120]))).panel.future(10)) == days(ends[120:])


@pytest.mark.parametrize("model", ["naive", "seasonal_naive", "ets"])
def test_five_weeks_are_forecast_as_five_weeks(model):
    weeks = periods("4-5-4", 2021, 2024)
    result = forecast(700.0 * weeks[:36], models=[model], horizon=12)
    # The NRF's year 2023 had 53 weeks.
    assert days(pd.DatetimeIndex(result.table["period"]))[-1] == "2024-02-03"
    assert result.table["forecast"].to_numpy() == pytest.approx(700 * weeks[36:], rel=1e-3)
    assert result.leaderboard["wape"].max() < 1e-3


def test_prices_do_not_grow_with_the_period():
    prices = 0 * periods("4-4-5", 2021, 2023) + 20.0
    assert set(forecast(prices, models=["naive"], horizon=12).table["forecast"]) == {20}


def test_period_that_ends_in_the_next_month_counts_towards_its_own_quarter():
    weeks = periods("4-4-5", 2018, 2021, month=12)
    assert days(weeks.index[-1:]) == ["2022-01-01"]
    spans = forecast(weeks[:36], models=["naive"], horizon=12).quarters_and_years
    expected = {f"2021 Q{quarter}": 13 for quarter in (1, 2, 3, 4)} | {"2021": 52}
    assert dict(zip(spans["span"], spans["forecast"], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0, 1000])
def test_snapshot_keeps_the_calendar(read, tmp_path, level):
    panel = read(periods("5-4-4", 2021, 2023, month=6) + level).panel
    save_snapshot(panel, tmp_path / "a.parquet", [])
    assert load_snapshot(tmp_path / "a.parquet").timeline == panel.timeline


def test_days_are_summed_into_whole_periods(read):
    daily = pd.Series(1, pd.date_range("2023-01-20", "2024-02-10"))
    ingested = read(daily, calendar=NRF, aggregate="sum")
    assert rows(ingested) == [[*(7 * periods("4-5-4", 2024, 2024))]]
    assert counts(ingested)["partial_period"] == 1


@pytest.mark.parametrize(
    ("calendar", "form"),
    [(NRF, "FY{} P{:02}"), (NRF, "{}{:03}"), ("13x4, saturday nearest 31 Jan", "{}-{:02}")],
)
def test_numbered_periods_get_their_dates_from_the_stated_calendar(read, calendar, form):
    weeks = periods(calendar.split(",")[0], 2023, 2024)
    labels = [form.format(y, n + 1) for y in (2022, 2023) for n in range(len(weeks) // 2)]
    assert days(read(dated(labels), calendar=calendar).panel.periods) == days(weeks.index)


def test_override_may_name_a_period_by_its_month(tmp_path):
    (file := tmp_path / "o.csv").write_text("period,value,reason\n2021-04,99,fair\n")
    history = periods("4-4-5", 2018, 2020, month=12)
    table = forecast(history, models=["naive"], horizon=6, overrides=file).table
    assert days(pd.DatetimeIndex(table["period"][table["forecast"] == 99])) == ["2021-05-01"]


def test_last_row_to_date_is_partial(read):
    labels = [*days(periods("4-4-5", 2021, 2022).index), "2022-02-09"]
    assert read(dated(labels)).summary()["last"] == "2022-01-29"


def test_last_fridays_are_ordinary_months(read):
    fridays = pd.date_range("2015-01-01", periods=60, freq="LWOM-FRI")
    for length in (8, 60):
        assert "calendar" not in read(dated(days(fridays[:length]))).pinned


def test_dates_that_leave_the_calendar_are_refused_and_never_summed(refusal):
    weeks = periods("4-5-4", 2022, 2024)
    assert f"They fit --calendar '{NRF}'" in refusal(weeks, calendar="4-4-5, last Saturday of May")
    slipped = days(periods("4-4-5", 2019, 2021, month=12).index)
    slipped[7] = f"{pd.Timestamp(slipped[7]) + pd.Timedelta(days=-7):%F}"
    assert "--aggregate" not in refusal(dated(slipped))
    assert "cannot be '4-4-4" in refusal(weeks, calendar="4-4-4, last Friday of June")
