import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.timeline import Timeline

CASES = [
    (Timeline("hourly", pd.Timestamp("2020-03-01 05:00")), "h", "h"),
    (Timeline("daily", pd.Timestamp("2020-02-27")), "D", "D"),
    (Timeline("weekly", pd.Timestamp("2020-01-06")), "W-MON", "W-SUN"),
    (Timeline("weekly", pd.Timestamp("2020-01-03")), "W-FRI", "W-FRI"),
    (Timeline("monthly", pd.Timestamp("2020-02-29"), month_end=True), "ME", "M"),
    (Timeline("quarterly", pd.Timestamp("2020-01-01")), "QS", "Q"),
    (Timeline("quarterly", pd.Timestamp("2020-03-01")), "QS-MAR", "Q"),
    (Timeline("yearly", pd.Timestamp("2020-06-30"), month_end=True), "YE-JUN", "Y-JUN"),
]


@pytest.mark.parametrize(("timeline", "step", "span"), CASES)
def test_labels_and_columns_agree_with_pandas_periods(timeline, step, span):
    labels = pd.date_range(timeline.first, periods=30, freq=step)
    assert list(timeline.labels(np.arange(30))) == list(labels)
    spans = labels.to_period(span)
    for moments in (labels, spans.start_time, spans.end_time.floor("s")):
        assert timeline.columns(moments).tolist() == list(range(30))


def test_weekday_timeline_skips_weekends():
    timeline = Timeline("daily", pd.Timestamp("2024-01-04"), weekdays_only=True)
    weekdays = pd.bdate_range("2024-01-04", periods=12)
    assert list(timeline.labels(np.arange(12))) == list(weekdays)
    assert timeline.columns(weekdays).tolist() == list(range(12))
