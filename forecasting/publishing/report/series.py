"""As many series as fit in the report, packed for report.js."""

import base64
import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.publishing.backtest_tables import WINDOWS_KEPT, BacktestTables
from rollcast.forecasting.publishing.earlier import Earlier, to_compare_with
from rollcast.forecasting.publishing.report.headline import axis
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import NUMBERS, series_names
from rollcast.forecasting.series.hierarchy import hierarchy_of

BYTES_PER_NUMBER = 2.6
MAX_HISTORY = 2000
EARLIER_SHOWN = 3
# Lines that are drawn but never tabled keep three or four digits, which compress far better.
_ROUGH = np.uint32(0xFFFFF000)


@dataclass(frozen=True)
class Packed:
    """`text` is base64 of gzip of: a JSON header, a newline, then float32 bytes plane by plane."""

    text: str
    shown: int
    left_out: int
    periods: int


def pack_series(
    result: Result,
    earlier: Sequence[Earlier],
    backtest: BacktestTables,
    decomposition: Decomposition | None,
    *,
    first: Ints,
    max_bytes: int,
) -> Packed:
    """The rows in `first`, then the largest. History is shortened before series are left out."""
    panel, horizon = result.panel, result.horizon
    size = np.nan_to_num(np.abs(result.wide()).sum(axis=1), nan=-1)
    by_size = np.argsort(-size, kind="stable")
    ranked = by_size[np.argsort(~np.isin(by_size, first), kind="stable")]
    numbers = max_bytes / BYTES_PER_NUMBER
    ahead = horizon * (len(NUMBERS) + min(len(earlier), EARLIER_SHOWN) + WINDOWS_KEPT)
    periods = max(int((numbers / len(panel) - ahead) / 3), 3 * horizon, 2 * panel.season)
    periods = min(periods, panel.length, MAX_HISTORY)
    count = int(np.clip(numbers / (3 * periods + ahead), 1, len(panel)))
    while True:
        rows = by_size[np.isin(by_size, ranked[:count])]
        text = _packed(result, earlier, backtest, decomposition, rows, periods)
        if len(text) <= max_bytes or count == 1:
            return Packed(text, count, len(panel) - count, periods)
        count = max(int(0.97 * count * max_bytes / len(text)), 1)


def _packed(
    result: Result,
    earlier: Sequence[Earlier],
    backtest: BacktestTables,
    decomposition: Decomposition | None,
    rows: Ints,
    periods: int,
) -> str:
    panel, horizon = result.panel, result.horizon
    origin = panel.length - periods
    lines: list[dict[str, Any]] = []
    blocks = []

    def add(kind: str, start: int, values: Floats, label: str = "", *, exact: bool = False) -> None:
        values = values[:, max(origin - start, 0) : panel.length + horizon - start]
        bits = np.ascontiguousarray(values, dtype="<f4").view("<u4")
        blocks.append(bits if exact else (bits + np.uint32(0x800)) & _ROUGH)
        place = {"start": max(start - origin, 0), "length": values.shape[1]}
        lines.append({"kind": kind, "label": label, **place})

    add("history", 0, panel.values[rows], exact=True)
    for name in (*NUMBERS, *result.table.columns.intersection(["model_forecast"])):
        add(name, panel.length, result.wide(name)[rows], exact=True)
    visible = [e for e in to_compare_with(earlier, panel) if e.start + e.horizon > origin]
    # The last publication, and others spread over one horizon before it.
    for publication in visible[:: -max(horizon // 2, 1)][:EARLIER_SHOWN]:
        add("earlier", publication.start, publication.read("forecast")[rows], publication.cutoff)

    labels = np.full(len(panel), "", dtype=object)
    labels[panel.live] = result.table["model"].iloc[::horizon]
    hierarchy = hierarchy_of(panel)
    header: dict[str, Any] = {
        "rows": rows.tolist(),
        "names": series_names(panel.keys.iloc[rows]).tolist(),
        "models": labels[rows].tolist(),
        "levels": hierarchy.levels[rows].tolist() if hierarchy.totals else None,
    }
    errors, windows = backtest.of_series(panel, rows)
    for start, forecasts in windows.items():
        add("backtest", start, forecasts)
    for name, wape in errors.items():
        add(name, origin, wape[:, None])
    if decomposition:
        for name, part in zip(("trend", "season"), decomposition.parts(rows), strict=True):
            add(name, 0, part)
        figures = decomposition.figures.iloc[rows]
        header["seasons"] = figures["kind"].where(figures["season"] > 1, "").tolist()

    timeline = panel.timeline.labels(np.arange(origin, panel.length + horizon))
    header |= {"lines": lines, "axis": axis(timeline), "cutoff": periods}
    header["periods"] = panel.timeline.names(timeline[periods:])
    planes = np.concatenate([block.ravel() for block in blocks]).view(np.uint8).reshape(-1, 4).T
    packed = gzip.compress(json.dumps(header).encode() + b"\n" + planes.tobytes(), 4, mtime=0)
    return base64.b64encode(packed).decode()
