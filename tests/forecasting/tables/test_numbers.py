import numpy as np
import pandas as pd
import pytest

from tests.forecasting.ingest.tables import monthly, rows


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234", "987"], [1234, 987]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 506,102", "2 000,500"], [1506.102, 2000.5]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["(12)", "7-", "\u22123", "-$4", "$ -"], [-12, -7, -3, -4, 0]),
        (["12.5%", "EUR 3", "1e3", "-.5", "\uff11\uff12"], [12.5, 3, 1000, -0.5, 12]),
        (["4", "NA", "null", "..", "NaN", "5"], [4, None, None, None, None, 5]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, texts, expected):
    assert rows(read(monthly(texts))) == [expected]


def test_mark_that_could_be_either_is_refused_until_settled(read, refusal):
    text = "month;sales\n2020-01;987\n2020-02;1.234\n"
    assert "line 3: '1.234'" in refusal(text)
    assert rows(read(text, decimal="comma")) == [[987, 1234]]
    assert rows(read(text, decimal="point")) == [[987, 1.234]]


def test_bare_column_may_have_decimal_commas(read, refusal):
    assert "--separator" in refusal(text := "load\n1,5\n2,25\n3\n")
    assert rows(read(text, separator="semicolon")) == [[1.5, 2.25, 3]]


@pytest.mark.parametrize("bad", ["about 7", "inf", "-Infinity", "1e999", "#REF!", "1,5", "1.2.3"])
@pytest.mark.parametrize("position", [0, 2, 4])
def test_text_among_the_numbers_is_refused_by_line(refusal, bad, position):
    texts = ["1.5", "2.5", "3.5", "4.5", "5.5"]
    texts[position] = bad
    assert f"sales.csv line {position + 2}: {bad!r}" in refusal(monthly(texts))


def test_infinity_in_a_frame_is_refused(refusal):
    series = pd.Series([1, np.inf, 3], pd.period_range("2020-01", periods=3, freq="M"))
    assert "row 2" in refusal(series)


def test_extra_marker_matches_the_number_however_it_is_written(read):
    text = monthly(["1,5", "-200", "-200,0", "closed", "2"])
    assert rows(read(text, missing=["-200", "Closed"])) == [[1.5, None, None, None, 2]]


def test_pinned_decimal_mark_refuses_the_other(read, refusal):
    pinned = read(monthly(["1.5", "2.5"])).pinned
    assert "decimal point" in refusal(monthly(["1,5", "2,5"]), **pinned)
