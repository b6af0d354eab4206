"""What a finished run shows in the Prefect UI."""

import re
from zlib import crc32

import pandas as pd
from prefect.artifacts import create_markdown_artifact

from rollcast.forecasting.runs.status import Status


def show(project: str, status: Status) -> None:
    """Keys are per project, so that the UI lists each project's runs as versions."""
    prefix = key_of(project)
    pages = {
        "summary": "\n\n".join(map(as_text, status.briefing)),
        "leaderboard": _table(status.leaderboard),
        "findings": "\n".join(f"- {as_text(finding.message)}" for finding in status.findings),
        "links": "\n".join(_link(label, target) for label, target in status.links.items()),
    }
    for key, page in pages.items():
        if page:
            create_markdown_artifact(page, f"{prefix}-{key}", as_text(status.message))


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


def _table(frame: pd.DataFrame) -> str:
    if frame.empty:
        return ""
    rows = [frame.columns, *frame.itertuples(index=False)]
    header, *body = ("| " + " | ".join(map(_cell, row)) + " |" for row in rows)
    return "\n".join([header, "|" + "---|" * frame.shape[1], *body])


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return as_text(str(value))
