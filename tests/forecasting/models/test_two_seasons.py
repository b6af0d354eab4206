"""Daily page views about a football player: high on match days, and in the playing season."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.timeline import Timeline

# The search over TBATS's other components multiplies its time, and has no bearing on the seasons.
TBATS = {"name": "tbats", "box_cox": False, "trend": False, "arma": False, "history": 1_100}


@pytest.mark.parametrize(
    "choice", ["prophet", "mstl+naive", pytest.param(TBATS, id="tbats", marks=pytest.mark.slow)]
)
def test_a_year_ahead_shows_the_weekly_and_the_yearly_season(choice, public_data):
    table = pd.read_csv(public_data / "studies/page_views_daily.csv", index_col=0, parse_dates=True)
    views = table["y"].asfreq("D")
    past, actual = views[:-364], views[-364:]
    panel = Panel(past.to_numpy()[None], pd.DataFrame(index=[0]), Timeline("daily", past.index[0]))
    with parallel_config(backend="sequential"):
        forecast = build(choice).fit(panel, horizon=364).predict(panel, 364)[0]
    both = pd.DataFrame({"forecast": forecast, "actual": actual})
    for part in (both.index.day_of_week, both.index.month):
        profile = both.groupby(part).mean()
        assert profile.corr().iloc[0, 1] > 0.7
        assert np.ptp(profile["forecast"]) > 0.5 * np.ptp(profile["actual"])
