import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK


@pytest.fixture(scope="module")
def result():
    values = seasonal_values(6) * 3.0 ** np.arange(6)[:, None]
    return forecast(long_table(panel_of(values)).replace("s000", r"$\oops$"), **QUICK)


def test_the_largest_series_are_plotted_by_default(result):
    titles = [axes.get_title("left") for axes in result.plot(figure=Figure()).axes]
    assert titles == ["s005", "s004", "s003", "s002"]


def test_a_named_series_is_drawn_with_its_forecast_and_its_name_as_text(result):
    figure = result.plot(r"$\oops$", figure=Figure())
    figure.savefig(io.BytesIO())
    expected = result.table[result.table["item"] == r"$\oops$"]["forecast"]
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_ydata(), expected)


def test_an_unknown_series_is_refused(result):
    with pytest.raises(Refusal, match="Did you mean 's001'"):
        result.plot("s0011")
