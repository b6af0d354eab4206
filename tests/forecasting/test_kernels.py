import os
import subprocess
import sys

PROGRAM = """
import numpy
from rollcast.forecasting.series.gaps import fill_gaps
print(fill_gaps(numpy.array([[1, numpy.nan, 3]]), season=1).tolist())
"""


def test_kernels_run_where_no_cache_can_be_written():
    # Permissions do not bind root. This locator finds no folder, as on a read-only install.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | nowhere)
    assert printed.strip() == b"[[1.0, 2.0, 3.0]]"
