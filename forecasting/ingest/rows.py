"""A table whose columns have been given their roles."""

from dataclasses import dataclass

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
    """

    table: Table
    periods: Periods
    value: Column | None
    keys: dict[str, Column]
    drivers: dict[str, Column]
    choices: dict[str, object]
    unused: tuple[str, ...] = ()


def unused_names(columns: list[Column], used: list[Column]) -> tuple[str, ...]:
    taken = set(used)
    return tuple(column.name for column in columns if column not in taken)
