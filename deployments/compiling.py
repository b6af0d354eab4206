"""Fill the caches that a first run would wait for. `make install` runs this as a module."""

from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rollcast.forecasting import forecast
from rollcast.forecasting.series.gaps import fill_gaps


def fill_caches() -> None:
    """A forecast compiles the default models' kernels, and its chart lists the machine's fonts."""
    months = pd.date_range("2020-01", periods=60, freq="MS")
    sales = np.random.default_rng(0).normal(100, 5, len(months))
    forecast(pd.Series(sales, months)).plot(figure=Figure()).savefig(BytesIO())
    # Only a run decomposes, which needs this one too.
    fill_gaps(sales[None], season=12)


if __name__ == "__main__":
    fill_caches()
