"""A panel, with an account of how it was read."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.tables.wording import counted, listed, period_name, quoted

_LAYOUTS = {
    "long": "a row for each observation",
    "series-columns": "a column for each series",
    "period-columns": "a column for each period",
    "grid": "a grid, read row by row",
}


@dataclass(frozen=True, eq=False)
class Ingested:
    """What `ingest` returns.

    Attributes:
        pinned: Settings with which later data is read the same way, or refused.
        unused: The columns that were not read.
    """

    panel: Panel
    findings: tuple[Finding, ...]
    pinned: dict[str, Any] = field(default_factory=dict)
    unused: tuple[str, ...] = ()

    @property
    def value_name(self) -> str:
        return str(self.pinned.get("value", "value"))

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON. Zeros that stand for absent rows are not observations."""
        panel = self.panel
        first, last = panel.timeline.labels(np.array([0, panel.length - 1]))
        dated = panel.timeline.first is not None
        filled = sum(finding.count for finding in self.findings if finding.kind == "absent_zero")
        return {
            "series": len(panel),
            "live": int(panel.live.sum()),
            "observations": int(panel.counts.sum()) - filled,
            "frequency": panel.timeline.frequency,
            "first": first.date().isoformat() if dated else int(first),
            "last": last.date().isoformat() if dated else int(last),
            "total": float(f"{np.nansum(panel.values):.15g}"),
            "findings": [asdict(finding) for finding in self.findings],
        }

    def account(self) -> str:
        """What was understood, and every finding, as plain text."""
        panel, pinned, summary = self.panel, self.pinned, self.summary()
        timeline = panel.timeline
        convention: list[str] = [timeline.frequency]
        convention += ["weekdays only"] * timeline.weekdays_only + [
            "month ends"
        ] * timeline.month_end
        how = [pinned["date_order"]] if "date_order" in pinned else []
        first, last = (period_name(timeline, column) for column in (0, panel.length - 1))
        lines = {
            "Layout": _LAYOUTS.get(pinned.get("layout", "")),
            "Time": ", ".join([*map(quoted, pinned.get("time", [])), *how]),
            "Value": quoted(pinned["value"]) if "value" in pinned else None,
            "Keys": _columns(list(panel.keys)) or "none",
            "Drivers": _columns(list(panel.drivers)),
            "Not used": _columns(list(self.unused)),
            "Series": f"{len(panel):,}, of which {summary['live']:,} live",
            "Periods": f"{panel.length:,}, {', '.join(convention)}, from {first} to {last}",
            "Data": f"{counted(summary['observations'], 'observation')}, "
            f"adding up to {summary['total']:,.12g}",
            "Absent": f"a period without a row is {pinned['absent']}"
            if "absent" in pinned
            else None,
        }
        understood = [f"{label:<9} {text}" for label, text in lines.items() if text]
        findings = [f"- {finding.message}" for finding in self.findings]
        return "\n".join([*understood, "", "Findings" if findings else "No findings.", *findings])


def _columns(names: list[str]) -> str:
    return listed(map(quoted, names), most=12)
