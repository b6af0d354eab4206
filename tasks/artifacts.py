"""What a finished run shows in the Prefect UI."""

import re
from contextlib import suppress
from zlib import crc32

import pandas as pd
from prefect.artifacts import create_markdown_artifact
from prefect.logging import get_run_logger

from rollcast.forecasting.publishing.records import Damaged, Manifest
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.form_wording import without_flags
from rollcast.tasks.links import download_links

# More would overprint on a laptop. MLflow and leaderboard.csv have them all.
_DECISIVE = {
    "model": "model",
    "source": "source",
    "rmse": "RMSE",
    "rmse_vs_seasonal_naive": "against seasonal naive",
    "wape": "WAPE",
    "weight": "weight",
}


def show(project: str, status: Status) -> None:
    """Keys are per project, so that the UI lists each project's runs as versions."""
    prefix, downloads = key_of(project), {}
    with suppress(Damaged):
        run = Manifest.read(status.folder / "manifest.json").mlflow_run_id
        downloads = download_links(run, status.folder)
    links = downloads | status.links
    findings = (without_flags(finding.message) for finding in status.findings)
    pages = {
        "summary": "\n\n".join(map(as_text, status.briefing)),
        "leaderboard": _leaderboard(status.leaderboard),
        "findings": "\n".join(f"- {as_text(message)}" for message in findings),
        "links": "\n".join(_link(label, target) for label, target in links.items()),
    }
    summary = as_text(without_flags(status.message))
    for key, page in pages.items():
        if page:
            create_markdown_artifact(page, f"{prefix}-{key}", summary)
    if downloads:
        # The log is the only part of a run's own page that shows links.
        get_run_logger().info("Download:\n%s", "\n".join(downloads.values()))


def key_of(project: str) -> str:
    """Prefect takes only a to z, digits and dashes. A checksum stands in for other letters."""
    words = re.findall(r"[a-z0-9]+", project.lower())
    return "-".join(words if project.isascii() else [*words, f"{crc32(project.encode()):08x}"])


def as_text(text: str) -> str:
    """Markdown that shows exactly this, on one line, whatever a series is called."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def _link(label: str, target: str) -> str:
    is_address = target.startswith(("http://", "https://"))
    return f"- [{label}](<{target}>)" if is_address else f"- {label}: {as_text(target)}"


def _leaderboard(board: pd.DataFrame) -> str:
    """It comes with the best first."""
    if board.empty:
        return ""
    scored = board["status"] == "ok"
    failed = board.loc[~scored, "model"] + " " + board.loc[~scored, "status"]
    table = _table(board[scored].filter(_DECISIVE).rename(columns=_DECISIVE))
    return "\n\n".join([table, *map(as_text, failed)])


def _table(frame: pd.DataFrame) -> str:
    rows = [frame.columns, *frame.itertuples(index=False)]
    header, *body = ("| " + " | ".join(map(_cell, row)) + " |" for row in rows)
    return "\n".join([header, "|" + "---|" * frame.shape[1], *body])


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return as_text(str(value))
