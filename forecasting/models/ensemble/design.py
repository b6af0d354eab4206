"""The ranges from which an ensemble's members are drawn."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from rollcast.forecasting.settings.validation import Options


def _rising(bounds: tuple[int, int]) -> tuple[int, int]:
    if bounds[0] > bounds[1]:
        raise ValueError("Give the lowest value first")
    return bounds


Window = Annotated[int, Field(ge=1, le=400)]
Width = Annotated[int, Field(ge=1, le=128)]
Updates = Annotated[int, Field(ge=1, le=10_000)]


@dataclass(frozen=True)
class Member:
    """One network's draws. Its generator goes on to draw its weights, then its batches."""

    window: int
    width: int
    updates: int
    generator: np.random.Generator


class Design(Options):
    cell: Literal["rnn", "lstm", "gru"] = "lstm"
    """The recurrent layer of every member."""

    members: int = Field(default=500, ge=1, le=5_000)
    """Networks in the ensemble."""

    windows: Annotated[tuple[Window, Window], AfterValidator(_rising)] | None = None
    """The range of periods that a member reads. By default from half a season to two."""

    widths: Annotated[tuple[Width, Width], AfterValidator(_rising)] = (4, 16)
    """The range of a member's recurrent units."""

    updates: Annotated[tuple[Updates, Updates], AfterValidator(_rising)] = (100, 300)
    """The range of a member's training length, in batches."""

    steps: int = Field(default=3, ge=1, le=400)
    """Recurrent steps over which the longest window is spread, however it is interpolated."""

    batch: int = Field(default=16, ge=1, le=256)
    """Examples in each update."""

    learning_rate: float = Field(default=0.02, gt=0)
    """RMSprop's rate at the first update."""

    decay: float = Field(default=0.02, ge=0)
    """The rate at update t is learning_rate / (1 + decay * t)."""

    def window_range(self, *, season: int, history: int) -> tuple[int, int]:
        """No window takes more than half of the history, so that examples are left."""
        cycle = max(season, 4)
        shortest, longest = self.windows or (cycle // 2, 2 * cycle)
        longest = max(min(longest, history // 2), 1)
        return min(shortest, longest), longest

    def draw(self, number: int, *, windows: tuple[int, int], seed: int) -> Member:
        """A member depends on its number and the seed, and not on the others."""
        generator = np.random.default_rng([seed, number])
        window, width, updates = (
            int(generator.integers(*bounds, endpoint=True))
            for bounds in (windows, self.widths, self.updates)
        )
        return Member(window, width, updates, generator)
