"""As many views as fit in the report, packed for unpack.js."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.publishing.report.lines import Line, lines
from rollcast.forecasting.publishing.report.listings import override_reasons
from rollcast.forecasting.publishing.report.notes import notes
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.series.columns import ALL

# Guesses, from which the first attempt is sized.
BYTES_PER_NUMBER = 2.6
LINES_BEHIND, LINES_AHEAD = 3, 15
MAX_HISTORY = 2000
_DROPPED_BITS = 40


@dataclass(frozen=True)
class Packed:
    """`text` is base64 of gzip of: a JSON header, a newline, then float64 bytes plane by plane."""

    text: str
    shown: int
    left_out: int
    periods: int


def pack(
    views: Views,
    decomposition: Decomposition | None,
    said: Mapping[int, Sequence[str]],
    *,
    first: Ints,
    max_bytes: int,
) -> Packed:
    """The rows in `first`, then the largest. History is shortened before series are left out.

    `said` is what the page's lists say about some rows.
    """
    panel, horizon = views.result.panel, views.result.horizon
    size = np.nan_to_num(np.abs(views.result.wide()).sum(axis=1), nan=-1)
    by_size = np.argsort(-size, kind="stable")
    ranked = by_size[np.argsort(~np.isin(by_size, first), kind="stable")]
    numbers, ahead = max_bytes / BYTES_PER_NUMBER, horizon * LINES_AHEAD
    periods = max(int((numbers / len(panel) - ahead) / LINES_BEHIND), 3 * horizon, 2 * panel.season)
    periods = min(periods, panel.length, MAX_HISTORY)
    count = int(np.clip(numbers / (LINES_BEHIND * periods + ahead), 1, len(panel)))
    while True:
        rows = by_size[np.isin(by_size, ranked[:count])]
        rows = np.append(len(panel), rows) if views.total else rows
        origin = panel.length - periods
        found = [_cut(line, origin, views) for line in lines(views, decomposition, rows, origin)]
        text = _encoded(_header(views, rows, said) | {"origin": origin}, found)
        if len(text) <= max_bytes or count == 1:
            return Packed(text, count, len(panel) - count, periods)
        count = max(int(0.97 * count * max_bytes / len(text)), 1)


def _cut(line: Line, origin: int, views: Views) -> Line:
    if line.start is None:
        return line
    stop = views.result.panel.length + views.result.horizon
    values = line.values[:, max(origin - line.start, 0) : max(stop - line.start, 0)]
    return line._replace(values=values.copy(), start=max(line.start, origin))


def _header(views: Views, rows: Ints, said: Mapping[int, Sequence[str]]) -> dict[str, Any]:
    result, panel = views.result, views.result.panel
    models = np.full(len(panel) + 1, "", dtype=object)
    models[:-1][panel.live] = result.table["model"].iloc[:: result.horizon]
    keys = panel.keys.reset_index(drop=True).reindex(rows, fill_value=ALL)
    columns = np.arange(panel.length + result.horizon)
    return {
        "keyNames": result.key_columns,
        "keys": keys.astype(object).where(keys != ALL, None).to_numpy().tolist(),
        "top": None if views.top is None else rows.tolist().index(views.top),
        "models": models[rows].tolist(),
        "notes": notes(views, rows, said),
        "reasons": override_reasons(result, rows),
        "periods": panel.timeline.names(panel.timeline.labels(columns)),
        "cutoff": panel.length,
    }


def _encoded(header: dict[str, Any], found: Sequence[Line]) -> str:
    header["lines"] = [
        {"kind": kind, "label": label, "start": start, "length": values.shape[1]}
        for kind, values, start, label in found
    ]
    numbers = np.concatenate([shortened(line.values).ravel() for line in found])
    planes = numbers.astype("<f8").view(np.uint8).reshape(-1, 8).T
    packed = gzip.compress(json.dumps(header).encode() + b"\n" + planes.tobytes(), 4, mtime=0)
    return base64.b64encode(packed).decode()


def shortened(values: Floats) -> Floats:
    """Numbers that are printed with the same digits, as `amount` does it, and compress better.

    Most keep only their first three bytes. The others are rounded as they will be printed.
    """
    values = np.ascontiguousarray(np.where(np.isfinite(values), values, np.nan))
    with np.errstate(all="ignore"):
        scale = 10 ** np.nan_to_num(2 - np.floor(np.log10(np.abs(values))), posinf=0).clip(0, 300)
    digits = np.rint(values * scale)
    bits = (values.view(np.uint64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
    short = bits.view(np.float64)
    return np.where(np.abs(short * scale - digits) < 0.49, short, digits / scale)
