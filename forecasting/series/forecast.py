"""What models, the blend, reconciliation and overrides pass on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.spilling import spilled

BASE = "base"


def interval_levels(percent: int) -> tuple[float, float]:
    """The quantile levels that bound a central interval: 0.1 and 0.9 for 80."""
    return (100 - percent) / 200, (100 + percent) / 200


def normal_scores(levels: Sequence[float]) -> Floats:
    """The quantiles of a standard normal distribution."""
    return np.array([NormalDist().inv_cdf(level) for level in levels])


@dataclass(frozen=True, eq=False)
class Forecast:
    """Indexing, adding and multiplying by a positive factor work as on the array of means, and
    carry the quantiles and parts along. So a wrapper need not know what its member returns.

    Attributes:
        mean: (series, horizon) expected values. A backtest has windows in front.
        quantiles: The same shape, and then one entry for each of the `levels`, which rise.
        parts: Named arrays that add up to `mean`.
    """

    mean: Floats
    quantiles: Floats | None = None
    levels: tuple[float, ...] = ()
    parts: Mapping[str, Floats] = field(default_factory=dict)

    # `array * forecast` is then left to this class.
    __array_ufunc__ = None

    def __post_init__(self) -> None:
        shape = (*self.mean.shape, 0) if self.quantiles is None else self.quantiles.shape
        if shape != (*self.mean.shape, len(self.levels)) or (np.diff(self.levels) <= 0).any():
            raise ValueError(f"Quantiles of shape {shape} need rising levels, not {self.levels}")

    @classmethod
    def of(cls, given: "Floats | Forecast") -> "Forecast":
        """What a model returned: a bare array is the mean."""
        return given if isinstance(given, Forecast) else cls(np.asarray(given, dtype=float))

    @classmethod
    def joined(cls, forecasts: Sequence["Forecast"]) -> "Forecast":
        """One after another along the first axis. They have the same levels and parts."""
        first = forecasts[0]
        if len(forecasts) == 1:
            return first
        quantiles = [each.quantiles for each in forecasts if each.quantiles is not None]
        return cls(
            np.concatenate([each.mean for each in forecasts]),
            np.concatenate(quantiles) if quantiles else None,
            first.levels,
            {name: np.concatenate([f.parts[name] for f in forecasts]) for name in first.parts},
        )

    def quantile(self, level: float) -> Floats:
        """Between and beyond the levels it holds, quantiles run as a normal distribution's do."""
        if self.quantiles is not None and level in self.levels:
            return self.quantiles[..., self.levels.index(level)]
        if self.quantiles is None or len(self.levels) < 2:
            raise KeyError(f"The forecast has the quantiles {self.levels}, and not {level}")
        above = int(np.clip(np.searchsorted(self.levels, level), 1, len(self.levels) - 1))
        start, stop, wanted = normal_scores([*self.levels[above - 1 : above + 1], level])
        low, high = self.quantiles[..., above - 1], self.quantiles[..., above]
        return low + (high - low) * (wanted - start) / (stop - start)

    def at_levels(self, levels: tuple[float, ...]) -> "Forecast":
        quantiles = np.stack([*map(self.quantile, levels)], axis=-1)
        return replace(self, quantiles=quantiles, levels=levels)

    def interval(self, percent: int) -> tuple[Floats, Floats]:
        low, high = map(self.quantile, interval_levels(percent))
        return low, high

    def moved_to(self, mean: Floats, *, part: str) -> "Forecast":
        """Another mean. The quantiles move with it, and the change counts towards `part`."""
        change = mean - self.mean
        parts = dict(self.parts or ({} if part == BASE else {BASE: self.mean}))
        if parts:
            parts[part] = parts.get(part, 0) + change
        quantiles = None if self.quantiles is None else self.quantiles + change[..., None]
        return Forecast(mean, quantiles, self.levels, parts)

    def at_least(self, floor: Floats) -> "Forecast":
        """With no mean or quantile below `floor`. Where that is NaN, so is the forecast."""
        raised = replace(self, quantiles=None, levels=())
        raised = raised.moved_to(np.maximum(self.mean, floor), part=BASE)
        if self.quantiles is None:
            return raised
        quantiles = np.maximum(self.quantiles, floor[..., None])
        return replace(raised, quantiles=quantiles, levels=self.levels)

    def spilled(self) -> "Forecast":
        return self._each(spilled, spilled)

    def __getitem__(self, index: Any) -> "Forecast":
        return self._each(lambda values: values[index], lambda quantiles: quantiles[index])

    def __add__(self, amount: Any) -> "Forecast":
        return self.moved_to(self.mean + amount, part=BASE)

    def __mul__(self, factor: Any) -> "Forecast":
        wider = np.asarray(factor)[..., None]
        return self._each(lambda values: values * factor, lambda quantiles: quantiles * wider)

    __radd__, __rmul__ = __add__, __mul__

    def _each(
        self, of_values: Callable[[Floats], Floats], of_quantiles: Callable[[Floats], Floats]
    ) -> "Forecast":
        quantiles = None if self.quantiles is None else of_quantiles(self.quantiles)
        parts = {name: of_values(values) for name, values in self.parts.items()}
        return Forecast(of_values(self.mean), quantiles, self.levels, parts)
