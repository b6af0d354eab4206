import numpy as np
import pandas as pd
import pytest

from tests.forecasting.ingest.tables import counts, rows, shops


def without_zero_rows(units, price=1.0):
    wide = pd.DataFrame(
        units * price, columns=pd.date_range("2020-01-01", periods=units.shape[1], freq="MS")
    )
    long = wide.rename_axis(index="part", columns="month").stack().rename("sold").reset_index()
    return long[long["sold"] != 0]


@pytest.mark.parametrize("price", [1.0, 12.99])
@pytest.mark.parametrize("seed", range(3))
def test_slow_sellers_without_zero_rows_get_their_zeros_back(read, seed, price):
    units = np.random.default_rng(seed).poisson(0.9, (20, 30))
    units[:, 0] = 1
    ingested = read(without_zero_rows(units, price))
    np.testing.assert_array_equal(ingested.panel.values, units * price)
    assert ingested.summary()["observations"] == np.count_nonzero(units)


@pytest.mark.parametrize("digits", [0, 2])
@pytest.mark.parametrize("share", [0.05, 0.4])
def test_absent_readings_stay_unknown(read, share, digits):
    rng = np.random.default_rng(0)
    readings = rng.normal(80, 10, (20, 30)).round(digits)
    readings[:, 1:-1][rng.random((20, 28)) < share] = 0
    ingested = read(without_zero_rows(readings))
    np.testing.assert_array_equal(ingested.panel.values, np.where(readings, readings, np.nan))
    assert counts(ingested) == {"gaps": (readings == 0).sum()}


TEXT = "month,n\n2020-01,1\n2020-02,\n2020-03,2\n2020-05,{last}\n"


def test_blank_value_is_unknown_even_where_absent_rows_are_zero(read):
    assert rows(read(TEXT.format(last=1))) == [[1, None, 2, 0, 1]]


def test_table_that_writes_its_zeros_has_unknown_gaps(read):
    assert rows(read(TEXT.format(last=0))) == [[1, None, 2, None, 0]]


def test_lone_reading_of_one_does_not_turn_late_rows_into_zeros(read):
    table = shops()[:-1]
    table.loc[99] = ["Hull", "2020-03", 1.0]
    assert read(table).pinned["absent"] == "unknown"


def test_setting_overrules_the_rule(read):
    assert rows(read(TEXT.format(last=1), absent="unknown"))[0][3] is None
    assert rows(read(TEXT.format(last=0), absent="zero"))[0][3] == 0


@pytest.mark.parametrize("absent", ["zero", "unknown"])
def test_series_silent_for_the_grace_period_has_ended_but_stays_in_the_panel(read, absent):
    table = shops(30)
    last = table["shop"].map({"Bath": "2021-06", "Leeds": "2021-07", "York": "2022-06"})
    table = table[table["month"] <= last]
    ingested = read(table, absent=absent)
    assert ingested.panel.live.tolist() == [False, True, True]
    assert counts(ingested)["ended_series"] == 1
    assert read(table, absent=absent, grace=13).panel.live.all()


def test_new_product_has_no_zeros_before_its_first_sale(read):
    assert rows(read(without_zero_rows(np.array([[1, 2, 1, 1], [0, 0, 1, 0]])), absent="zero")) == [
        [1, 2, 1, 1],
        [None, None, 1, 0],
    ]


def test_month_missing_for_every_series_is_not_a_month_of_zeros(read):
    units = np.full((12, 8), 3)
    units[:, 4] = 0
    ingested = read(without_zero_rows(units), absent="zero")
    assert np.isnan(ingested.panel.values[:, 4]).all()
    assert counts(ingested)["empty_periods"] == 1
