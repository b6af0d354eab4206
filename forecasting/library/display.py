"""A result as a notebook shows it: a line, a chart, the scores and what was noticed."""

import base64
from collections.abc import Sequence
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING

import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.series.columns import amount

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FINDINGS = 5
_SHOWN = {"rmse": amount, "mase": "{:.3f}".format}
_SHOWN |= dict.fromkeys(("wape", "bias", "weight"), "{:.1%}".format)


def as_html(
    title: str,
    leaderboard: pd.DataFrame,
    findings: Sequence[Finding],
    chart: "Figure | None" = None,
) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    if chart is not None:
        chart.savefig(picture := BytesIO(), format="png", dpi=80)
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        parts.append(f'<img alt="History and forecast of the largest series" src="{source}">')
    scores = leaderboard[["model", *_SHOWN]]
    parts.append(scores.to_html(index=False, na_rep="", border=0, formatters=_SHOWN))
    said = [finding.message for finding in findings[:MOST_FINDINGS]]
    if more := len(findings) - len(said):
        said.append(f"{more} more are in .findings.")
    parts += ["<ul>", *(f"<li>{escape(line)}</li>" for line in said), "</ul>"]
    # These classes keep Jupyter from reading the text between two dollar signs as a formula.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])
