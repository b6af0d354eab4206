"""A table whose columns have been given their roles."""

from dataclasses import dataclass, replace

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.periods import Periods
from rollcast.forecasting.tables.table import Column, Table


@dataclass(frozen=True)
class Rows:
    """A long table with the role of each column.

    Attributes:
        value: None when rows are only counted.
        keys: By the name that each has in the panel. So are `drivers`.
        choices: The settings that select the same columns again.
        unused: The columns that have no role.
        signs: The currency in each value's own cell, if there are several.
    """

    table: Table
    periods: Periods
    value: Column | None
    keys: dict[str, Column]
    drivers: dict[str, Column]
    choices: dict[str, object]
    unused: tuple[str, ...] = ()
    signs: Column | None = None

    @property
    def spare_texts(self) -> list[Column]:
        """The columns of text that have no role."""
        return [c for c in self.table.columns if c.name in self.unused and c.is_text]

    def take(self, rows: Ints) -> "Rows":
        return replace(
            self,
            table=self.table.take(rows),
            periods=self.periods.take(rows),
            value=self.value and self.value.take(rows),
            signs=self.signs and self.signs.take(rows),
            keys={name: column.take(rows) for name, column in self.keys.items()},
            drivers={name: column.take(rows) for name, column in self.drivers.items()},
        )

    def noting(self, finding: Finding) -> "Rows":
        return replace(self, table=self.table.noting(finding))


def unused_names(columns: list[Column], used: list[Column]) -> tuple[str, ...]:
    taken = set(used)
    return tuple(column.name for column in columns if column not in taken)
