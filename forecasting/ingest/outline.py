"""Labels that a pivot table or a merged cell writes once, at the top of their rows."""

from dataclasses import replace

import numpy as np

from rollcast.forecasting.arrays import Bools
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.keys import is_identifier
from rollcast.forecasting.ingest.periods import calendar_part, holds_years
from rollcast.forecasting.tables.numbers import holds_numbers
from rollcast.forecasting.tables.table import Column, Table, names
from rollcast.forecasting.tables.wording import counted

_FEWEST_BLANK = 0.2


def repeat_labels(table: Table) -> Table:
    """Copy such labels down, in the leftmost columns."""
    outlined: list[tuple[Column, Bools]] = []
    inside = np.ones(len(table), bool)
    for column in table.columns[:-1]:
        if column.cells.null_count < _FEWEST_BLANK * len(table) or holds_measures(column):
            break
        blank = np.asarray(column.texts() == "") & inside
        headed = np.count_nonzero(~blank[:-1] & blank[1:])
        # Within its own group, a label that heads rows is written just once.
        once = outlined or np.count_nonzero(~blank) < len(column.labels)
        if blank[0] or headed < 2 or not once:
            break
        outlined.append((column, inside := blank))
    if not outlined:
        return table
    rest = table.columns[len(outlined) :]
    # A row that names nothing further right is a spacer or a line of sums.
    details = np.asarray(rest[0].texts() != "")
    rows, repeated = np.arange(len(table)), []
    for column, blank in outlined:
        above = np.maximum.accumulate(np.where(blank, 0, rows))
        repeated.append(column.take(np.where(details, above, rows)))
    count = int(np.count_nonzero(outlined[0][1] & details))
    message = (
        f"Took the label from above for {counted(count, 'row')} with none in {names(repeated)}, "
        "as in a pivot table. If they have none, give --verbatim."
    )
    table = replace(table, columns=[*repeated, *rest])
    return table.noting(Finding("repeated_labels", count, message)) if count else table


def holds_measures(column: Column) -> bool:
    names_rows = calendar_part, holds_years, is_identifier
    return holds_numbers(column, ()) and not any(test(column) for test in names_rows)
