"""Many series at one frequency, as arrays."""

import hashlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.timeline import Timeline

Value = TypeVar("Value")

MIN_MATURITY = 4
SPARSE_SHARE = 0.1
MIN_SINCE_LAUNCH = 6
_HASHED_SERIES = 4_096


@dataclass(frozen=True, eq=False)
class Panel:
    """Series in rows, periods in columns.

    Attributes:
        values: (series, time) float64. NaN is unknown: before a start, in a gap, after an end.
        keys: One row of text for each series. A lone series may have no columns.
        grace: Silent periods after which a series has ended. None: it never ends.
        drivers: Inputs known ahead, each (series or 1, time + future), NaN where unknown.
            Cutting a panel leaves them whole.
        borrowed: How many of each series' first periods are another's, to stand in before a
            launch. Nothing is scored against them.
    """

    values: Floats
    keys: pd.DataFrame
    timeline: Timeline
    grace: int | None = None
    drivers: Mapping[str, Floats] = field(default_factory=dict)
    borrowed: Ints | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def length(self) -> int:
        return self.values.shape[1]

    @property
    def season(self) -> int:
        return self.timeline.season

    @property
    def periods(self) -> pd.Index:
        return self.timeline.labels(np.arange(self.length))

    def future(self, horizon: int) -> pd.Index:
        return self.timeline.labels(self.length + np.arange(horizon))

    @cached_property
    def ids(self) -> Ints:
        """A 64-bit hash of each series' keys, by which fitted models find it again."""
        if self.keys.columns.empty:
            return np.arange(len(self), dtype=np.uint64)
        return pd.util.hash_pandas_object(self.keys, index=False).to_numpy()

    def rows_in(self, ids: Ints) -> Ints:
        """Where each series stands in `ids`; -1 for one that is not there."""
        return pd.Index(ids).get_indexer(pd.Index(self.ids))

    @cached_property
    def counts(self) -> Ints:
        """Observations in each series."""
        return (~np.isnan(self.values)).sum(axis=1)

    @cached_property
    def live(self) -> Bools:
        """The series that are owed a forecast."""
        recent = self.values if self.grace is None else self.values[:, -self.grace :]
        return np.asarray((~np.isnan(recent)).any(axis=1))

    @cached_property
    def never_negative(self) -> Bools:
        return np.asarray(~(self.values < 0).any(axis=1))

    @property
    def floor(self) -> Floats:
        """The least that each series may be forecast at: zero if it was never negative."""
        return np.where(self.never_negative, 0, -np.inf)

    @cached_property
    def sparse(self) -> Bools:
        return sparse_and_prelaunch(self.values)[0]

    @property
    def maturity(self) -> int:
        """A series with fewer observations is too young to learn from, or to go by the others."""
        return max(MIN_MATURITY, min(self.season, self.length // 3))

    def until(self, stop: int) -> "Panel":
        """The first `stop` periods, as a run would have seen them then."""
        if stop >= self.length:
            return self
        return self.once(stop, partial(self._cut, stop))

    def _cut(self, stop: int) -> "Panel":
        return self.holding(self.values[:, :stop])

    def holding(self, values: Floats, **changes: Any) -> "Panel":
        """The same series with other values, which need not add up to any totals among them."""
        same = Panel(values, self.keys, self.timeline, self.grace, self.drivers, self.borrowed)
        return replace(same, **changes)

    def evened(self) -> "Panel":
        """What models see: a five-week period shrunk to four weeks' worth. Usually the panel."""
        if (timeline := self.timeline.evened()) is self.timeline:
            return self
        lengths = self.timeline.lengths(np.arange(self.length))
        return self.once("evened", lambda: self.holding(self.values / lengths, timeline=timeline))

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Work on this panel that several models need, done by whichever thread asks first."""
        lock, done = vars(self).setdefault("_shared", {}).setdefault(key, (Lock(), []))
        with lock:
            if not done:
                done.append(compute())
        return done[0]

    def forget(self) -> None:
        """Free what `once` holds."""
        vars(self).pop("_shared", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_shared"}

    def take(self, rows: Ints | Bools | slice) -> "Panel":
        return self.holding(
            self.values[rows],
            keys=self.keys.iloc[rows].reset_index(drop=True),
            drivers={k: v[rows] if len(v) == len(self) else v for k, v in self.drivers.items()},
            borrowed=None if self.borrowed is None else self.borrowed[rows],
        )

    def fingerprint(self) -> str:
        """Equal for equal data, however the file was laid out."""
        digest = hashlib.sha256(repr((self.timeline, list(self.keys), self.values.shape)).encode())
        digest.update(self.ids.tobytes())
        for name, values in {"": self.values, **self.drivers}.items():
            digest.update(name.encode())
            for block in np.array_split(values, len(values) // _HASHED_SERIES + 1):
                # NaN has many bit patterns, and zero has two.
                digest.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())
        return digest.hexdigest()


def sparse_and_prelaunch(values: Floats) -> tuple[Bools, Bools]:
    """Which series are intermittent, and which cells of the others are zeros before a launch.

    Intermittent demand is often zero, other than before its launch, and never below zero.
    """
    sparse, prelaunch = np.zeros(len(values), bool), values == 0
    rows = np.flatnonzero(prelaunch.any(axis=1))
    values, zero = values[rows], prelaunch[rows]
    early = zero & ~np.logical_or.accumulate(values > 0, axis=1)
    zeros, count, before = (cells.sum(axis=1) for cells in (zero, ~np.isnan(values), early))
    since, never_negative = count - before, ~(values < 0).any(axis=1)
    launched = (since >= MIN_SINCE_LAUNCH) & (zeros - before <= SPARSE_SHARE * since)
    sparse[rows] = never_negative & ~launched & (zeros > SPARSE_SHARE * count)
    prelaunch[rows] = early & (never_negative & launched)[:, None]
    return sparse, prelaunch
