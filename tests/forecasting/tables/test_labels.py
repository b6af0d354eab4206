import pandas as pd
import pytest

from tests.forecasting.ingest.tables import dated, rows


@pytest.mark.parametrize(
    ("labels", "first", "frequency"),
    [
        (["2020.09", "2020.1", "2020.11"], "2020-09-01", "monthly"),
        (["20209", "202010", "202011"], "2020-09-01", "monthly"),
        (["2020年1月", "2020年2月", "2020年3月"], "2020-01-01", "monthly"),
        (["2018-2019", "2019-2020", "2020-2021"], "2018-01-01", "yearly"),
        (pd.period_range("2024-01-01", periods=3, freq="W"), "2024-01-01", "weekly"),
        (["2020-01-31T23:00Z", "2020-02-29T23:00Z", "2020-03-31T22:00Z"], "2020-02-01", "monthly"),
    ],
)
def test_labels_that_programs_write(read, labels, first, frequency):
    ingested = read(dated(labels))
    assert (ingested.summary()["first"], ingested.summary()["frequency"]) == (first, frequency)
    assert rows(ingested) == [[10, 11, 12]]
