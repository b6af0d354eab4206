import numpy as np
import pytest

from rollcast.forecasting import forecast
from tests.panels import long_table, panel_of, seasonal_values

RNG = np.random.default_rng(0)
SIZES = RNG.lognormal(0, 2, (400, 1))
PROCESSES = {
    "season": seasonal_values(400, 108, noise=8) * SIZES,
    "walk": RNG.normal(0, 1, (400, 108)).cumsum(axis=1) * SIZES,
    "skewed": RNG.lognormal(0, 0.5, (400, 108)) * SIZES,
}


def held_out(values):
    history = long_table(panel_of(values[:, :-12]))
    return forecast(history, horizon=12, models="naive,imapa,ets"), values[:, -12:]


def inside(result, actuals, level):
    return (result.wide(f"lo_{level}") <= actuals) & (actuals <= result.wide(f"hi_{level}"))


@pytest.mark.parametrize("process", PROCESSES)
def test_intervals_hold_their_share_of_the_future_near_and_far(process):
    result, actuals = held_out(PROCESSES[process])
    assert inside(result, actuals, 80).mean() == pytest.approx(0.8, abs=0.05)
    assert inside(result, actuals, 95).mean() == pytest.approx(0.95, abs=0.03)
    for steps in (slice(2), slice(-2, None)):
        assert inside(result, actuals, 80)[:, steps].mean() == pytest.approx(0.8, abs=0.1)


def test_sparse_intervals_include_zero_and_hold_the_peaks():
    result, actuals = held_out(np.random.default_rng(1).poisson(0.5, (400, 72)))
    assert (result.table["lo_80"] == 0).all()
    assert (actuals > result.wide("hi_80")).mean() == pytest.approx(0.1, abs=0.03)
    assert (actuals > result.wide("hi_95")).mean() == pytest.approx(0.025, abs=0.015)


@pytest.mark.parametrize("models", [None, "ets"])
def test_a_shock_two_years_ago_does_not_double_the_intervals(models):
    calm = seasonal_values(40, 120)
    shocked = calm.copy()
    shocked[:, 92:97] *= np.linspace(0.3, 0.9, 5)
    tables = (forecast(long_table(panel_of(v)), models=models).table for v in (calm, shocked))
    usual, after = ((table["hi_80"] - table["lo_80"]).mean() for table in tables)
    assert after < 2 * usual
