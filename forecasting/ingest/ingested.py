"""A panel, with an account of how it was read."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.retail import calendar_setting
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import key_renames
from rollcast.forecasting.tables.wording import counted, listed, quoted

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
        units: For each series, a column for each currency or unit that varies in the table.
        joined: What was used of the drivers file or query, if there is one.
    """

    panel: Panel
    findings: tuple[Finding, ...]
    pinned: dict[str, Any] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    units: pd.DataFrame = field(default_factory=pd.DataFrame)
    joined: pd.DataFrame | None = None

    @property
    def value_name(self) -> str:
        return str(self.pinned.get("value", "value"))

    @property
    def addable(self) -> bool:
        """Whether all series are in one currency and unit, so that their sum means something."""
        return not _mixed(self.units, []).any()

    def check_levels(self, levels: Sequence[str]) -> None:
        """Refuse a level whose totals would add up different currencies or units."""
        keys = self.panel.keys
        for level in [] if self.addable else levels:
            parts = [level, *map(str.strip, level.split("+"))]
            kept = [k for k in keys if k in parts or key_renames(keys).get(k) in parts]
            if (mixed := _mixed(self.units, [keys[k].to_numpy() for k in kept])).any():
                name = str(mixed.idxmax())
                raise Refusal(
                    f"The level {level!r} would add up amounts in "
                    f"{listed(map(quoted, self.units[name].unique()))}. Make {quoted(name)} a key "
                    f"and use the level {'+'.join([*kept, name])!r}, or convert the amounts."
                )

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
            "total": float(f"{np.nansum(panel.values):.15g}") if self.addable else None,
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
        convention = [pinned["calendar"]] if calendar_setting(timeline) else convention
        how = [pinned["date_order"]] if "date_order" in pinned else []
        first, last = (timeline.name(column, iso=True) for column in (0, panel.length - 1))
        lines = {
            "Layout": _LAYOUTS.get(pinned.get("layout", "")),
            "Time": ", ".join([*map(quoted, pinned.get("time", [])), *how]),
            "Value": quoted(pinned["value"]) if "value" in pinned else None,
            "Keys": _columns(list(panel.keys)) or "none",
            "Drivers": _columns([d for d in panel.drivers if d != pinned.get("available")]),
            "In stock": quoted(pinned["available"]) if "available" in pinned else None,
            "Not used": _columns(list(self.unused)),
            "Series": f"{len(panel):,}, of which {summary['live']:,} live",
            "Periods": f"{panel.length:,}, {', '.join(convention)}, from {first} to {last}",
            "Data": counted(summary["observations"], "observation")
            + (f", adding up to {summary['total']:,.12g}" if self.addable else ""),
            "Absent": f"a period without a row is {pinned['absent']}"
            if "absent" in pinned
            else None,
        }
        understood = [f"{label:<9} {text}" for label, text in lines.items() if text]
        findings = [f"- {finding.message}" for finding in self.findings]
        return "\n".join([*understood, "", "Findings" if findings else "No findings.", *findings])


def _mixed(units: pd.DataFrame, groups: list[np.ndarray]) -> pd.Series:
    """For each column of units, whether any group of series has several."""
    stated = units.mask(units == "")
    return (stated.groupby(groups).nunique().max() if groups else stated.nunique()) > 1


def _columns(names: list[str]) -> str:
    return listed(map(quoted, names), most=12)
