"""Totals over key columns: their history, and forecasts that add up to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import ALL
from rollcast.forecasting.settings.validation import suggestion

TOTAL = "total"


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A panel's totals come first; below them is the bottom level, the series as they were read.

    Attributes:
        sums: (totals, bottom series), one where a series counts towards a total.
        levels: The level of each of the panel's rows, coarsest first.
    """

    sums: sparse.csr_array
    levels: pd.Categorical
    findings: tuple[Finding, ...] = ()

    @property
    def totals(self) -> int:
        return int(self.sums.shape[0])

    @property
    def bottom(self) -> slice:
        return slice(self.totals, None)

    def rows_by_level(self) -> dict[str, slice]:
        edges = np.searchsorted(self.levels.codes, np.arange(len(self.levels.categories) + 1))
        return dict(zip(self.levels.categories, map(slice, edges[:-1], edges[1:]), strict=True))

    def add_up(self, bottom: Floats) -> Floats:
        """(bottom series, steps) -> (totals + bottom series, steps). NaN counts as zero."""
        return np.vstack([self.sums @ np.nan_to_num(bottom), bottom])

    def history_of_totals(self, bottom: Panel) -> Floats:
        return _totals(bottom, bridged_history(bottom), self.sums)


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelWithTotals(Panel):
    hierarchy: Hierarchy

    def _cut(self, stop: int) -> "PanelWithTotals":
        """Totals are summed afresh: only later periods tell whether a silent series has ended."""
        past, sums = replace(self, values=self.values[:, :stop]), self.hierarchy.sums
        bottom = past.take(self.hierarchy.bottom)
        totals = self.hierarchy.history_of_totals(bottom)
        if not np.array_equal(totals, past.values[: len(totals)], equal_nan=True):
            past = replace(self, values=np.vstack([totals, bottom.values]))
        return replace(past, drivers=_drivers_with_totals(bottom, sums))


def hierarchy_of(panel: Panel) -> Hierarchy:
    """A panel without totals is a hierarchy of one level."""
    if isinstance(panel, PanelWithTotals):
        return panel.hierarchy
    levels = pd.Categorical.from_codes(np.zeros(len(panel), dtype=np.int8), ["series"])
    return Hierarchy(sparse.csr_array((0, len(panel))), levels)


def with_totals(panel: Panel, levels: Sequence[str]) -> Panel:
    """The panel below one more series for each total of each level."""
    groupings = _groupings(levels, list(panel.keys))
    if not groupings:
        return panel
    if len(clashes := panel.keys.columns[(panel.keys == ALL).any()]):
        raise Refusal(
            f"The column {clashes[0]!r} holds {ALL!r}, which is how totals are named. "
            "Remove those rows if they are totals, or rename them."
        )
    blocks, keys = [], []
    for columns in groupings:
        masked = panel.keys.assign(**{name: ALL for name in panel.keys if name not in columns})
        groups = masked.groupby(list(masked), dropna=False).ngroup().to_numpy()
        blocks.append(sparse.csr_array((np.ones(len(panel)), (groups, np.arange(len(panel))))))
        keys.append(masked.iloc[np.unique(groups, return_index=True)[1]])
    keys.append(panel.keys)
    sums = sparse.vstack(blocks, format="csr")
    names = ["+".join(columns) or TOTAL for columns in (*groupings, list(panel.keys))]
    codes = np.repeat(np.arange(len(keys)), [len(level) for level in keys])

    history = bridged_history(panel)
    findings = []
    if count := int(np.isnan(panel.values).sum() - np.isnan(history).sum()):
        message = "The history of totals takes {count:,} missing values from the season before."
        findings.append(Finding.of("gaps_in_totals", count, message))
    return PanelWithTotals(
        np.vstack([_totals(panel, history, sums), panel.values]),
        pd.concat(keys, ignore_index=True),
        panel.timeline,
        panel.grace,
        _drivers_with_totals(panel, sums),
        hierarchy=Hierarchy(sums, pd.Categorical.from_codes(codes, names), tuple(findings)),
    )


def _totals(panel: Panel, history: Floats, sums: sparse.csr_array) -> Floats:
    observed = sums @ ~np.isnan(panel.values) > 0
    return np.where(observed, sums @ np.nan_to_num(history), np.nan)


def bridged_history(panel: Panel) -> Floats:
    """The values, fit to be summed: a gap would otherwise look like a fall in the total.

    A gap repeats the season before, or else the last value, so it holds nothing from later.
    Before a series starts and after it has ended, NaN stays.
    """
    known = ~np.isnan(panel.values)
    continues = np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1] | panel.live[:, None]
    gaps = ~known & np.logical_or.accumulate(known, axis=1) & continues
    if not gaps.any():
        return panel.values
    values = panel.values.copy()
    for column in np.flatnonzero(gaps.any(axis=0)):
        rows = np.flatnonzero(gaps[:, column])
        earlier = values[rows, column - (panel.season if column >= panel.season else 1)]
        values[rows, column] = np.where(np.isnan(earlier), values[rows, column - 1], earlier)
    return values


def _drivers_with_totals(panel: Panel, sums: sparse.csr_array) -> dict[str, Floats]:
    """A total's driver is the mean of its series', by volume: the share of sales on promotion."""
    drivers = dict(panel.drivers)
    if own := {name: driver for name, driver in drivers.items() if len(driver) > 1}:
        # Launches have no volume yet, and count only where a total has nothing else.
        volumes = np.nan_to_num(observed_mean(np.abs(panel.values), axis=1), nan=1e-100)
        weights = sums.multiply(volumes).tocsr()
        for name, driver in own.items():
            means = ratio(weights @ np.nan_to_num(driver), weights @ ~np.isnan(driver))
            drivers[name] = np.vstack([means, driver])
    return drivers


def _groupings(levels: Sequence[str], keys: list[str]) -> list[tuple[str, ...]]:
    """The key columns that each distinct level keeps, coarsest first."""
    if levels and not keys:
        raise Refusal("The data holds one series, so it has no totals. Leave out 'levels'.")
    groupings = []
    for level in levels:
        parts = [level] if level in keys else [part.strip() for part in level.split("+")]
        if level.lower() == TOTAL and level not in keys:
            parts = []
        for part in parts:
            if part not in keys:
                remedy = suggestion(part, [TOTAL, *keys])
                raise Refusal(
                    f"The level {level!r} names {part!r}, which is no key column. {remedy}"
                )
        groupings.append(tuple(name for name in keys if name in parts))
    return sorted((g for g in dict.fromkeys(groupings) if len(g) < len(keys)), key=len)
