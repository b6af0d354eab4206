import numpy as np
from scipy.signal import detrend

from rollcast.forecasting.models.ensemble.scaling import Scaling
from tests.panels import seasonal_values


def test_scaling_is_scipys_detrending_mapped_to_the_unit_range():
    values = seasonal_values(2, 40)
    values[1, :9] = np.nan
    scaled = Scaling.of(values).apply(values)
    for row, start in enumerate([0, 9]):
        rest = detrend(values[row, start:])
        np.testing.assert_allclose(
            scaled[row, start:], (rest - rest.min()) / np.ptp(rest), atol=1e-12
        )


def test_undoing_restores_later_values():
    values = seasonal_values(3, 40)
    scaling = Scaling.of(values[:, :30])
    np.testing.assert_allclose(
        scaling.undo(scaling.apply(values)[:, 30:], start=30), values[:, 30:]
    )
