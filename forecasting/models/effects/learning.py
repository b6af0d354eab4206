"""From a panel to its effects, as arrays and JSON values that a model can store."""

from collections.abc import Callable
from threading import Lock
from typing import TypeVar

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.models.effects import closures
from rollcast.forecasting.models.effects.pooling import pooled_slopes, with_expected_signs
from rollcast.forecasting.models.effects.regression import Moments, moments_of
from rollcast.forecasting.models.effects.terms import choose_terms, driver_sizes, terms_of
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads, one_blas_thread
from rollcast.forecasting.series.calendars import family_of
from rollcast.forecasting.series.oddities import since_launch
from rollcast.forecasting.series.usual import expected_sign

Value = TypeVar("Value")

CHUNK_VALUES = 250_000
SAMPLE_SERIES = 200
# The squared t-ratio that a term needs. The user chose the drivers, and nobody chose the rest.
DRIVER_BAR, AFTERMATH_BAR, CALENDAR_BAR = 1, 2, 2
# A term that has hardly ever left its trend and season says nothing about the year in which it
# does. These are shares of its size: half an event, or a price change of 1%.
LEAST_EVENT, LEAST_MOVE = 0.5, 0.01
# What follows a promotion undoes or adds at most this share of it.
MAX_AFTERMATH = 0.5
MAX_SCATTER = 0.25
_LEARNING = Lock()


def effects_of(panel: Panel) -> State:
    """Learnt once for all of the models."""

    def learn() -> State:
        # Chunks have a thread each. BLAS threads under those would spend their time waiting.
        import scipy.linalg  # noqa: F401  The kernels use its BLAS, which must be loaded by now.

        with _LEARNING, one_blas_thread():
            return learn_effects(panel)

    return panel.once("effects", learn)


def in_chunks(work: Callable[[slice], Value], panel: Panel) -> list[Value]:
    return map_threads(work, chunks(len(panel), max(CHUNK_VALUES // panel.length, 1)))


def learn_effects(panel: Panel) -> State:
    """Arrays have a row for each series, and a last one for series that come later."""
    chosen = choose_terms(panel)
    chosen |= _closures(chosen, panel) | {"ids": panel.ids}
    start = np.zeros(len(chosen["drivers"]) + len(chosen["calendar"]))
    if len(sparse := np.flatnonzero(panel.sparse)) and len(start):
        rows = sparse[:: -(-len(sparse) // SAMPLE_SERIES)]
        sampled = _slopes(chosen | {"closes": chosen["closes"][rows]}, panel.take(rows), start)
        start = sampled["slopes"][:-1].mean(axis=0)
    return chosen | _slopes(chosen, panel, start)


def _closures(chosen: State, panel: Panel) -> State:
    rules = closures.rule_names(chosen, panel)

    def evidence(rows: slice) -> Floats:
        part = panel.take(rows)
        part = part.holding(since_launch(part.values))
        return closures.closure_evidence(rules, chosen["kinds"], part)

    holds = np.vstack(closures.closing_rules(np.vstack(in_chunks(evidence, panel))))
    used = np.flatnonzero(holds.any(axis=0))
    return {"closures": [rules[rule] for rule in used], "closes": holds[:, used]}


def _slopes(chosen: State, panel: Panel, start: Floats) -> State:
    names, lagged, days = chosen["drivers"], np.array(chosen["lagged"]) > 0, len(chosen["calendar"])
    kinds = [chosen["kinds"][name] for name in names]
    least = np.array(
        [LEAST_EVENT if k == "event" else LEAST_MOVE for k in kinds + ["event"] * days]
    )
    least[: len(names)][lagged] = LEAST_MOVE

    def regress(rows: slice) -> tuple[Moments, Floats]:
        part = panel.take(rows)
        share = closures.open_share(
            chosen["closures"], chosen["closes"][rows], chosen["kinds"], part, 0
        )
        part = part.holding(np.where(share > 0, since_launch(part.values), np.nan))
        sizes = driver_sizes(chosen, part)
        found = moments_of(part, terms_of(chosen, part, sizes, None), least**2, start)
        sums = [(x := found.errors).sum(axis=0), (x**2).sum(axis=0), (x != 0).sum(axis=0)]
        return found._replace(errors=np.array([sums])), sizes

    parts, sizes = zip(*in_chunks(regress, panel), strict=True)
    found = Moments(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    bars = np.append(np.where(lagged, AFTERMATH_BAR, DRIVER_BAR), [CALENDAR_BAR] * days)
    shared = _correlation(*found.errors.sum(axis=0))
    _, families = np.unique([*map(family_of, chosen["calendar"])], return_inverse=True)
    families = np.append(np.full(len(names), -1), families)
    pooled = pooled_slopes(
        found.gram, found.moment, panel.keys, bars=bars, families=families, shared=shared
    )
    signs = np.append(np.array([*map(expected_sign, names, kinds)]) * ~lagged, np.zeros(days))
    slopes = with_expected_signs(pooled, found.gram, found.moment, signs)
    # A step measures a lift as a share, where the slope is its logarithm. An elasticity is no lift.
    step = slopes[:-1][found.stepped] - start
    prices = np.array([kind == "price" for kind in kinds] + [False] * days, bool)
    step = np.where(prices, step, np.minimum(step, np.log1p(step.clip(0))))
    slopes[:-1][found.stepped] = start + step
    after = np.flatnonzero(lagged)
    most = MAX_AFTERMATH * np.abs(slopes[:, after - 1])
    slopes[:, after] = slopes[:, after].clip(-most, most)
    # A series that has never moved is left as it is.
    moves = np.append(~_is_flat(panel), True)[:, None]
    return {
        "slopes": slopes * moves,
        "variances": pooled.variances * moves,
        "sizes": np.concatenate(sizes),
        "multiplies": np.append(found.multiplies | ~found.gram.any(axis=(1, 2)), True),
        "levels": np.append(found.level, 1),
        "scatter": float(np.nan_to_num(ratio(*found.scatter.sum(axis=0))).clip(0, MAX_SCATTER)),
    }


def _is_flat(panel: Panel) -> Bools:
    return np.fmax.reduce(panel.values, axis=1) == np.fmin.reduce(panel.values, axis=1)


def _correlation(sums: Floats, squares: Floats, counts: Floats) -> float:
    """The mean correlation between two series' errors, from their sums in each period."""
    pairs = (squares * (counts - 1).clip(0)).sum()
    return float(np.nan_to_num(ratio((sums**2 - squares).sum(), pairs)).clip(0, 1))
