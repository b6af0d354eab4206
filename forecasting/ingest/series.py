"""Which series each row belongs to."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.ingest.totals import BLANK
from rollcast.forecasting.tables.table import Coded, a_row_of_each, combined, rewritten
from rollcast.forecasting.tables.wording import counted, quoted


def name_series(rows: Rows, *, verbatim: bool) -> tuple[Ints, pd.DataFrame, list[Finding]]:
    """Each row's series, and each series' keys, in an order that the rows' order cannot change."""
    keys = {name: column.coded for name, column in rows.keys.items()}
    findings = []
    for name in [] if verbatim else keys:
        keys[name], found = _one_spelling(name, keys, (rows.periods.codes, rows.periods.distinct))
        findings += found + _lost_zeros(name, keys[name][1])
    keys = {name: _in_order(coded) for name, coded in keys.items()}
    series, count = combined(list(keys.values()), len(rows.table))
    examples = a_row_of_each(series, count) if len(keys) > 1 else None
    texts = {
        name: labels if examples is None else labels.take(codes[examples])
        for name, (codes, labels) in keys.items()
    }
    return series, pd.DataFrame(texts, index=range(count)), findings


def _in_order(coded: Coded) -> Coded:
    codes, labels = coded
    merged, labels = pd.factorize(labels.where(labels != "", BLANK))
    # Store 2 comes before store 10.
    padded = rewritten(rewritten(labels, "^([0-9]+)$", "0" * 20 + r"\1"), "^0*([0-9]{20})$", r"\1")
    order = pd.DataFrame({"padded": padded, "text": labels}).sort_values(["padded", "text"]).index
    return np.argsort(order).astype(np.int32)[merged][codes], labels.take(order)


def _lost_zeros(name: str, labels: pd.Index) -> list[Finding]:
    """A spreadsheet that saves a file again turns 007 into 7."""
    padded = labels[labels.str.fullmatch("0+[1-9][0-9]*")]
    bare = pc.is_in(pa.array(padded.str.lstrip("0")), pa.array(labels)) if len(padded) else []
    if not len(twins := padded[np.asarray(bare, bool)]):
        return []
    message = (
        f"Column {quoted(name)} has {counted(len(twins), 'code')} also without leading zeros, such "
        f"as {quoted(twins[0])} and {quoted(twins[0].lstrip('0'))}. They are separate series."
    )
    return [Finding("similar_keys", len(twins), message, {"column": name})]


def _one_spelling(
    name: str, keys: dict[str, Coded], periods: tuple[Ints, np.ndarray]
) -> tuple[Coded, list[Finding]]:
    """Read 'north' and 'North.' as 'North', unless they share a period and so are different."""
    codes, labels = keys[name]
    plain = labels if labels.str.isascii().all() else labels.str.normalize("NFKC")
    plain = rewritten(plain.str.lower(), r"[\s\pZ]+|\.$", "")
    # In codes such as a01X, case may be all that differs.
    groups, words = pd.factorize(plain.mask(plain.str.contains("[0-9]"), pd.Series(labels)))
    if not (count := len(labels) - len(words)):
        return keys[name], []
    uses = pd.DataFrame({"group": groups, "rows": -np.bincount(codes), "text": labels})
    usual = pd.Index(uses.sort_values(["group", "rows", "text"]).drop_duplicates("group")["text"])
    merged = groups[codes], usual
    cells = [combined([*k.values(), periods], len(codes))[1] for k in (keys, keys | {name: merged})]
    odd = int((labels != usual.take(groups)).argmax())
    start = (
        f"Column {quoted(name)} has {counted(count, 'name')} spelled nearly like another, "
        f"such as {quoted(labels[odd])} and {quoted(usual[groups[odd]])}."
    )
    if cells[0] == cells[1]:
        message = f"{start} They never share a period, and are read as one."
        return merged, [Finding("merged_keys", count, message, {"column": name})]
    message = f"{start} Some share a period, so they are separate series."
    return keys[name], [Finding("similar_keys", count, message, {"column": name})]
