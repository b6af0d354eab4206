"""The report: one HTML file that opens offline and can be mailed."""

import base64
import hashlib
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from rollcast.forecasting.arrays import ratio
from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.models.catalog import MODELS
from rollcast.forecasting.planning.overrides import FOLLOWS
from rollcast.forecasting.publishing.attention import REASONS
from rollcast.forecasting.publishing.earlier import Earlier
from rollcast.forecasting.publishing.headings import HEADINGS, PERCENTAGES
from rollcast.forecasting.publishing.report.headline import headline
from rollcast.forecasting.publishing.report.series import Packed, pack_series
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import BOUNDS, amount, series_names

MAX_BYTES = 14_500_000
ATTENTION_SHOWN = 15
OVERRIDES_SHOWN = 25
_CHARTED_MODELS = 6
_METHODS = {"blend": "The published mix of the others"} | {
    name: entry.helps.partition(". ")[0] for name, entry in MODELS.items()
}


def write_report(
    path: Path,
    result: Result,
    contents: Summary,
    earlier: Sequence[Earlier],
    decomposition: Decomposition | None,
) -> None:
    scripts = [
        files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8"),
        files(__name__).joinpath("report.js").read_text(encoding="utf-8"),
    ]
    listed = contents.attention.listed
    first = listed["row"].unique()[:ATTENTION_SHOWN]
    attention = listed[listed["row"].isin(first)]
    top = headline(result, earlier)
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"amount": amount, "percent": _percent, "cell": _cell}
    render = partial(
        environment.get_template("report.html").render,
        result=result,
        contents=contents,
        record=contents.track_record,
        top=top,
        attention=[concerns for _, concerns in attention.groupby("row", sort=False)],
        overrides=_overrides(result),
        on_overrides=[f for f in result.findings if f.kind.endswith("overrides")],
        seasons=decomposition.describe() if decomposition else None,
        methods=_METHODS,
        reasons=REASONS,
        bounds=list(BOUNDS),
        data={"total": top.chart, "steps": _error_by_step(contents)},
        headings=HEADINGS | PERCENTAGES,
        scripts=scripts,
        # The page may run these scripts and no others, and may load nothing at all.
        digests=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
    )
    no_series = Packed("", shown=len(result.panel), left_out=len(result.panel), periods=0)
    room = MAX_BYTES - len(render(series=no_series).encode())
    series = pack_series(
        result, earlier, contents.backtest, decomposition, first=first, max_bytes=room
    )
    path.write_text(render(series=series), encoding="utf-8", newline="\n")


def _overrides(result: Result) -> pd.DataFrame:
    """The largest changes that planners made."""
    if "override_reason" not in result.table:
        return pd.DataFrame()
    table = result.table[result.table["override_reason"].fillna(FOLLOWS) != FOLLOWS]
    change = (table["forecast"] - table["model_forecast"]).abs()
    table = table.loc[change.nlargest(OVERRIDES_SHOWN).index]
    return table.assign(
        series=series_names(table[result.key_columns]),
        period=result.panel.timeline.names(pd.Index(table["period"])),
    )


def _error_by_step(contents: Summary) -> list[dict[str, Any]]:
    by_step, live = contents.backtest.by_step, contents.track_record.by_step
    curves = {}
    if len(by_step):
        best = contents.backtest.leaderboard["model"].head(_CHARTED_MODELS)
        for model in dict.fromkeys(["blend", *best]):
            curves[model] = by_step[by_step["model"] == model]
    if len(contents.backtest.by_level):
        # The curves above pool all levels, and the track record holds the bottom one alone.
        promise = contents.backtest.promise
        wape = ratio(promise["miss"], promise["size"])
        curves["blend, without totals"] = pd.DataFrame({"step": promise.index + 1, "wape": wape})
    curves["as published"] = live
    return [
        {"name": name, "x": known["step"].tolist(), "y": known["wape"].round(5).tolist()}
        for name, curve in curves.items()
        if len(known := curve.dropna(subset="wape"))
    ]


def _percent(share: float, signed: bool = False) -> str:
    return f"{share:{'+' if signed else ''},.1%}"


def _cell(value: Any, column: str) -> str:
    if isinstance(value, str):
        return value
    if not np.isfinite(value) or (column == "actual_so_far" and not value):
        return ""
    if column in PERCENTAGES:
        return _percent(value, signed=column in ("bias", "gain_over_seasonal_naive"))
    return f"{value:.3f}" if column.startswith(("mase", "rmse_vs")) else amount(value)
