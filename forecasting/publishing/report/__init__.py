"""The report: one HTML file that opens offline and can be mailed."""

import base64
import hashlib
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.publishing.earlier import Earlier
from rollcast.forecasting.publishing.headings import HEADINGS, PERCENTAGES
from rollcast.forecasting.publishing.report import figures, listings, technical
from rollcast.forecasting.publishing.report.changes import last_publication, shared_periods
from rollcast.forecasting.publishing.report.headline import against_budget, headline, late_series
from rollcast.forecasting.publishing.report.packing import Packed, pack
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import amount
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.tables.wording import counted

MAX_BYTES = 14_500_000
_SCRIPTS = ("elements", "unpack", "chart", "levels", "view", "page")


def write_report(
    path: Path,
    result: Result,
    contents: Summary,
    earlier: Sequence[Earlier],
    decomposition: Decomposition | None,
) -> None:
    views, panel, page = Views(result, contents, earlier), result.panel, files(__name__) / "page"
    script = "\n".join((page / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    lists = {
        "attention": listings.attention(views),
        "overrides": listings.overrides(result),
        "budget": listings.budget(result),
        "late": late_series(views),
    }
    render = partial(
        _environment().get_template("report.html").render,
        **lists,
        views=views,
        result=result,
        contents=contents,
        live_series=int(panel.live[hierarchy_of(panel).bottom].sum()),
        top=headline(views),
        goal=against_budget(views),
        last=last_publication(views),
        shared=shared_periods(views),
        steps=technical.error_by_step(contents),
        seasons=decomposition.describe() if decomposition else None,
        script=script,
        # The page may run this script and no other, and may load nothing at all.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    nothing = Packed("", shown=len(panel), left_out=len(panel), periods=0)
    packed = pack(
        views,
        decomposition,
        listings.said_of_rows(views, lists["budget"]),
        first=np.concatenate([listing.lines["row"].to_numpy(int) for listing in lists.values()]),
        max_bytes=MAX_BYTES - len(render(packed=nothing).encode()),
    )
    path.write_text(render(packed=packed), encoding="utf-8", newline="\n")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "amount": amount,
        "signed": figures.signed,
        "percent": figures.percent,
        "cell": figures.cell,
        "chance": figures.chance,
        "counted": counted,
    }
    environment.tests["known"] = lambda value: bool(np.isfinite(value))
    environment.globals |= {
        "headings": HEADINGS | PERCENTAGES,
        "titles": listings.TITLES,
        "technical": technical,
    }
    return environment
