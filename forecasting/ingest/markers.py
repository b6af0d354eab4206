"""Numbers such as -999 that stand for no value."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted

_NINES = [f"{'9' * size}.{decimals}" for size in range(2, 10) for decimals in ("0", "9", "99")]
_LOW_CODES = np.sort(-np.array([*_NINES, 888, 7777, 8888, 9998, 32767, 32768], float))


def without_markers(
    rows: Rows, amounts: Floats, series: Ints, *, summing: bool
) -> tuple[Floats, list[Finding]]:
    """NaN in place of a code that lies far outside the rest of its series."""
    findings = []
    for code in _suspects(amounts):
        coded = amounts == code
        # A refund has the size of a sale.
        if summing and (amounts == -code).any():
            continue
        near = ~coded & (amounts / code > (0.5 if code < 0 else 0.2))
        # Among many series, some hold such a number by chance, as often as any near it.
        if near.any() and pd.Series(amounts[near]).value_counts().iloc[0] >= coded.sum():
            continue
        coded &= ~np.isin(series, series[near])
        if count := int(coded.sum()):
            place = rows.table.place(int(coded.argmax()))
            message = (
                f"Took {counted(count, 'cell')} of {code:.12g}, far from the rest, for no value "
                f"({place}). If it is one, give --verbatim."
            )
            findings.append(Finding("marker", count, message, {"value": code, "place": place}))
            amounts = np.where(coded, np.nan, amounts)
    if not summing:
        _refuse_lone_negative(rows, amounts)
    return amounts, findings


def _suspects(amounts: Floats) -> list[float]:
    """The codes that occur, from the lowest. A positive one must be the highest value."""
    lowest, highest = float(np.nanmin(amounts)), float(np.nanmax(amounts))
    if lowest == highest:
        return []
    low = _LOW_CODES[np.isin(_LOW_CODES, amounts[amounts <= -99])]
    return [*map(float, low), *([highest] if highest > 100 and -highest in _LOW_CODES else [])]


def _refuse_lone_negative(rows: Rows, amounts: Floats) -> None:
    """Returns and losses come in many sizes. One that repeats alone may be a code of any form."""
    negative = amounts[amounts < 0]
    if not 1 < len(negative) < (amounts > 0).sum() or np.ptp(negative):
        return
    code = f"{negative[0]:.12g}"
    if not (amounts == -negative[0]).any():
        raise Unsettled(
            f"{rows.table.place(int((amounts < 0).argmax()))}: {code} is the only negative "
            f"number, and occurs {len(negative):,} times.",
            f"If it means no value, give --missing={code}. If it is a value, give --verbatim.",
            {"missing": [code]},
        )
