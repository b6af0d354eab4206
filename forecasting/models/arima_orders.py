"""ARIMA's orders from the data, by Hyndman and Khandakar's stepwise search.

Candidates are compared on their conditional sum of squares, which takes a linear filter
instead of a Kalman filter. Only the winner is fitted by maximum likelihood.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import leastsq
from scipy.signal import lfilter

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.series.seasons import classical

SEASONAL_STRENGTH = 0.64
MIN_ROOT = 1.01


class Terms(NamedTuple):
    """In the order of statsmodels' parameters. `constant` is 0 or 1."""

    constant: int
    ar: int
    ma: int
    seasonal_ar: int
    seasonal_ma: int


STARTS = ((1, 0, 0, 0, 0), (1, 1, 0, 1, 0), (1, 0, 1, 0, 1), (1, 2, 2, 1, 1))
_MOVES = np.vstack([np.eye(5, dtype=int), [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]])


def difference(values: Floats, ordinary: int, seasonal: int, season: int) -> Floats:
    """Along the first axis."""
    for _ in range(seasonal):
        values = values[season:] - values[:-season]
    return np.diff(values, ordinary, axis=0)


def choose_differences(values: Floats, season: int) -> tuple[int, int]:
    """Ordinary differences by the KPSS test, after a seasonal one if the season is strong."""
    from statsmodels.tsa.stattools import kpss

    seasonal = 0
    if season > 1 and len(values) > 2 * season:
        (trend,), (wave,) = classical(values[None], season=season, multiplicative=False)
        noise = np.var(values - trend - wave, ddof=season)
        seasonal = int(noise < (1 - SEASONAL_STRENGTH) * np.var(values - trend, ddof=1))
    for ordinary in range(2):
        changes = difference(values, ordinary, seasonal, season)
        lags = int(3 * np.sqrt(len(changes)) / 13)
        if np.ptp(changes) < 1e-9:
            return ordinary, seasonal
        statistic, *_, critical = kpss(changes, nlags=lags)
        if statistic < critical["5%"]:
            return ordinary, seasonal
    return 2, seasonal


def choose_terms(changes: Floats, season: int, most: Terms) -> tuple[Terms, Floats]:
    """The terms with the lowest AICc that a walk from STARTS finds, and their coefficients."""
    fit = cache(lambda terms: fit_terms(changes, season, terms))

    def best_of(candidates: Floats) -> Terms:
        allowed = (Terms(*row) for row in np.clip(candidates, 0, most).tolist())
        return min(allowed, key=lambda terms: fit(terms)[0])

    best = best_of(np.array(STARTS))
    while (step := best_of(np.vstack([best, best + _MOVES, best - _MOVES]))) != best:
        best = step
    return best, fit(best)[1]


def fit_terms(changes: Floats, season: int, terms: Terms) -> tuple[float, Floats]:
    """AICc and the ARMA coefficients. Infinite and zero if the fit is close to a unit root."""
    centred = changes - terms.constant * changes.mean()
    edges = np.cumsum([0, *terms[1:]])

    def polynomials(coefficients: Floats) -> list[Floats]:
        parts = zip((-1, 1, -1, 1), edges, edges[1:], strict=False)
        return [np.concatenate([[1], sign * coefficients[a:b]]) for sign, a, b in parts]

    def product(ordinary: Floats, seasonal: Floats) -> Floats:
        spread = np.zeros((len(seasonal) - 1) * season + 1)
        spread[::season] = seasonal
        return np.convolve(ordinary, spread)

    def errors(coefficients: Floats) -> Floats:
        ar, ma, seasonal_ar, seasonal_ma = polynomials(coefficients)
        return lfilter(product(ar, seasonal_ar), product(ma, seasonal_ma), centred)

    count, parameters, coefficients = len(changes), sum(terms) + 1, np.zeros(edges[-1])
    if count <= parameters + 1:
        return np.inf, coefficients
    if coefficients.size:
        # SciPy's result can depend on the memory after the Jacobian, if the last column is nearly
        # redundant. A spare coefficient, which nothing reads, puts a column of zeros there.
        start = np.append(coefficients, 0)
        coefficients = leastsq(errors, start, ftol=1e-4, maxfev=30 * (parameters + 1))[0][:-1]
        # The roots of these highest-power-first polynomials are the lag polynomials' inverses.
        if any(
            np.abs(np.roots(p)).max(initial=0) * MIN_ROOT > 1 for p in polynomials(coefficients)
        ):
            return np.inf, np.zeros_like(coefficients)
    variance = np.mean(errors(coefficients) ** 2) + 1e-20
    return count * (np.log(variance) + 2 * parameters / (count - parameters - 1)), coefficients
