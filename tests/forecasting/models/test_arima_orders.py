import sys

import pytest

from tests.conftest import ROOT
from tests.processes import finish, start

pytestmark = [pytest.mark.slow, pytest.mark.ci]

FITS = """
from rollcast.forecasting.models.arima_orders import Terms, difference, fit_terms
from tests.panels import seasonal_values
for series in seasonal_values(series=150, length=32, season=4):
    changes = difference((series - series.mean()) / series.std(), 0, 1, 4)
    for terms in ("12211", "11100", "10011", "01111", "12101"):
        print(fit_terms(changes, 4, Terms(*map(int, terms)))[0])
"""


def test_fits_do_not_depend_on_what_freed_memory_holds():
    # glibc fills freed memory with this byte.
    one, other = (
        finish(start(sys.executable, "-c", FITS, cwd=ROOT, MALLOC_PERTURB_=byte)).stdout.split()
        for byte in ("1", "191")
    )
    assert len(one) == 750
    assert one == other
