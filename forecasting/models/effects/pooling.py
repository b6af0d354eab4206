"""Slopes as a sum: the panel's, those of each group of keys, and the series' own.

Each is shrunk towards zero by as much as its evidence is weak.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.parallel import chunks, map_threads

CHUNK_VALUES = 1_000_000
ROUNDS = 8
# How many series' worth of say the panel has in the size of one series' effect.
POOLING = 4
# Drivers that have nearly always moved together would get huge slopes that cancel, until the
# year in which they part. Understating their correlation a little makes them share the effect.
CORRELATION_KEPT = 0.97
# The widest priors: of the panel's slope, and of how far a group or a series differs from that.
COMMON_VARIANCE, OWN_VARIANCE = 4, 0.1
# A series has met each holiday only a few times, and one large order would pass for its effect.
OWN_CALENDAR_VARIANCE = 0.03
# The calendar has dozens of terms that nobody chose, so some look like effects by chance.
FIRST_BAR = 8
# The standard errors by which a series must itself show an effect that has the wrong sign.
STRONG_EVIDENCE = 4


class Pooled(NamedTuple):
    """(series + 1, terms). The last row is the panel's, for a series that was not learnt from."""

    slopes: Floats
    variances: Floats


def pooled_slopes(
    gram: Floats, moment: Floats, keys: pd.DataFrame, *, bars: Floats, families: Ints, shared: float
) -> Pooled:
    """A term counts once its squared t-ratio passes its bar. Until one of its family has in the
    whole panel, that is `FIRST_BAR`, for groups and series too. A term of family -1 needs no such
    introduction.

    `shared` is the correlation between series' errors. A hundred shops that had one bad day
    together are not a hundred pieces of evidence.
    """
    gram *= np.where(np.eye(moment.shape[1]), 1, CORRELATION_KEPT).astype(gram.dtype)
    weights = gram.diagonal(axis1=1, axis2=2).astype(float)
    alike = np.nan_to_num(ratio(weights.sum(axis=0) ** 2, (weights**2).sum(axis=0)), nan=1)
    inflation = 1 + (alike - 1) * shared
    whole = gram.sum(axis=0, dtype=float)[None], moment.sum(axis=0)[None]
    strict = np.where(families < 0, bars, FIRST_BAR)
    clear, _ = _shrunk_solution(*whole, strict * inflation, COMMON_VARIANCE, 3 * ROUNDS)
    proven = np.isin(families, families[clear[0] ** 2 * whole[0][0].diagonal() > inflation])
    bars = np.where(proven, bars, strict)
    common, doubt = _shrunk_solution(*whole, bars * inflation, COMMON_VARIANCE, 3 * ROUNDS)
    slopes, variances = (np.repeat(x, len(gram) + 1, axis=0) for x in (common, doubt * inflation))
    # Series differ from what the panel showed, not from what is believed of that. Otherwise each
    # would take a shared accident for its own effect.
    shown = np.linalg.solve(whole[0][0] + np.eye(len(bars)) / COMMON_VARIANCE, whole[1][0])
    left = moment - gram @ shown.astype(gram.dtype)
    widest = np.where(families < 0, OWN_VARIANCE, OWN_CALENDAR_VARIANCE)
    for groups in _groupings(keys):
        sums = sparse.csr_array((np.ones(len(gram), gram.dtype), (groups, np.arange(len(gram)))))
        squares = (sums @ gram.reshape(len(gram), -1)).reshape(-1, *gram.shape[1:])
        discount = np.sqrt(np.bincount(groups))[:, None]
        found, doubt = _shrunk_solution(
            squares / discount[..., None], sums @ left / discount, bars, widest, ROUNDS
        )
        left -= (gram @ found[groups, :, None].astype(gram.dtype))[..., 0]
        slopes[:-1] += found[groups]
        variances[:-1] += doubt[groups]
    if len(gram) > 1:
        own, doubt = _shrunk_solution(gram, left, bars, widest, ROUNDS)
        slopes[:-1] += own
        variances[:-1] += doubt
    return Pooled(slopes, variances)


def _groupings(keys: pd.DataFrame) -> list[Ints]:
    """Each series' group under each key that has groups, the coarsest key first."""
    codes = [pd.factorize(keys[key], use_na_sentinel=False)[0] for key in keys]
    return sorted((c for c in codes if 1 < c.max() + 1 <= len(keys) / 2), key=np.max)


def with_expected_signs(pooled: Pooled, gram: Floats, moment: Floats, signs: Floats) -> Floats:
    """Slopes. One against its sign, and in doubt, is just on the right side of zero instead."""
    slopes = pooled.slopes
    evidence = -signs * slopes[:-1] * np.sqrt(gram.diagonal(axis1=1, axis2=2))
    # A pooled slope also holds what other series did, so the series must show it alone too.
    for row in np.flatnonzero((evidence >= STRONG_EVIDENCE).any(axis=1)):
        inverse = np.linalg.inv(gram[row] + np.eye(len(signs)) / COMMON_VARIANCE)
        alone = -signs * (inverse @ moment[row]) / np.sqrt(inverse.diagonal())
        evidence[row] = np.minimum(evidence[row], alone)
    doubted = np.vstack([evidence < STRONG_EVIDENCE, np.ones(len(signs), bool)])
    slight = signs * np.minimum((signs * slopes[-1]).clip(0), np.sqrt(pooled.variances))
    return np.where((signs * slopes < 0) & doubted, slight, slopes)


def _shrunk_solution(
    gram: Floats, moment: Floats, bars: Floats, widest: float | Floats, rounds: int
) -> Pooled:
    """Sparse Bayesian regression by MacKay's updates.

    Each slope has a normal prior whose variance is learnt: it goes to zero for a term that
    explains no more than noise would, and leaves a clear effect almost untouched.
    """
    slopes, information = np.zeros((2, *moment.shape))
    variance = np.full(moment.shape, widest, float)
    weights = gram.diagonal(axis1=1, axis2=2)

    def update(rows: slice) -> None:
        spread = np.sqrt(variance[rows][:, active])
        scaled = gram[rows][:, active][..., active] * spread[:, :, None] * spread[:, None, :]
        inverse = np.linalg.inv(scaled + np.eye(len(active)))
        solved = inverse @ (spread * moment[rows][:, active])[..., None]
        slopes[rows, active] = spread * solved[..., 0]
        information[rows, active] = (1 - inverse.diagonal(axis1=1, axis2=2)).clip(0)

    for _ in range(rounds):
        # Most terms soon count for nothing in any series, and are left out of the inverses.
        counts = (variance * weights).max(axis=0) > 1e-2
        active, slopes[:, ~counts], information[:, ~counts] = np.flatnonzero(counts), 0, 0
        blocks = chunks(len(gram), max(CHUNK_VALUES // max(len(active), 1) ** 2, 1))
        map_threads(update, blocks) if len(blocks) > 1 else update(blocks[0])
        squares, evidence = (
            part + POOLING * part.mean(axis=0) for part in (slopes**2, information)
        )
        variance = np.minimum(squares / (bars * evidence + 1e-12), widest)
    return Pooled(slopes, variance * (1 - information))
