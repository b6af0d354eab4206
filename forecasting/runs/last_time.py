"""What the last publication saw and expected, for the guards. They use whatever is left of it."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.earlier import read_earlier
from rollcast.forecasting.publishing.layout import FORECAST_PARQUET, read_about, read_detail
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import Damaged
from rollcast.forecasting.publishing.snapshots import load_snapshot
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.guards import Comparison, compare
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.surprise import Expectation
from rollcast.forecasting.series.columns import ALL, INTERVALS, WIDE, key_renames
from rollcast.forecasting.series.events import explained_since
from rollcast.forecasting.series.hierarchy import hierarchy_of

log = logging.getLogger(__name__)


def compare_with(last: Publication, inputs: Inputs, store: Store) -> Comparison:
    # Only the models' panel knows the cycle of undated data.
    new = replace(inputs.ingested.panel, timeline=inputs.panel.timeline)
    if (was := last.manifest.frequency) != new.timeline.frequency:
        return Comparison((f"The data was {was} and is now {new.timeline.frequency}.",))
    intact = last.is_intact()
    expected = _expectation(last, inputs, store, intact=intact)
    absent_is_zero = inputs.ingested.pinned.get("absent") == "zero"
    try:
        old, loss = load_snapshot(store.snapshots / last.manifest.snapshot), None
    except Damaged:
        old = _last_season(last, new, expected.start) if intact else new.until(expected.start)
        loss = Finding.of(
            "not_compared",
            1,
            "The snapshot of publication {version} is missing or damaged. The latest periods were "
            "checked, but a shortened or restated history may have gone unnoticed.",
            version=last.version,
        )
        log.warning("%s", loss.message)
    excused = explained_since(inputs.panel, min(expected.start, new.length - 1))[: len(new)]
    comparison = compare(old, new, expected, absent_is_zero=absent_is_zero, excused=excused)
    return comparison if loss is None else replace(comparison, changes=(loss,))


def _expectation(last: Publication, inputs: Inputs, store: Store, *, intact: bool) -> Expectation:
    panel = inputs.panel
    start = _column_after(last, panel)
    alike = (p for p in store.publications() if p.manifest.frequency == last.manifest.frequency)
    before = [p for p in alike if p.standing == "published" and p.order < last.order]
    gap = start - _column_after(before[-1], panel) if before else None
    # Without the launches that are not in the data yet, which come last.
    totals = hierarchy_of(panel).totals
    bottom = slice(totals, totals + len(inputs.ingested.panel))
    if not (readable := read_earlier([last.folder], panel) if intact else []):
        nothing = panel.values[bottom, :0]
        return Expectation(start, (nothing,), nothing, nothing, gap)
    (earlier,), arrived = readable, np.s_[bottom, : panel.length - start + 1]
    columns = filter(earlier.has, ("forecast", "model_forecast"))
    forecasts = tuple(earlier.read(column)[arrived].copy() for column in columns)
    low, high = (earlier.read(column)[arrived] for column in INTERVALS[WIDE])
    return Expectation(start, forecasts, forecasts[0] - low, high - forecasts[0], gap)


def _column_after(publication: Publication, panel: Panel) -> int:
    cutoff, timeline = publication.manifest.cutoff, panel.timeline
    label = pd.Index([int(cutoff)]) if timeline.first is None else pd.DatetimeIndex([cutoff])
    return int(timeline.columns(label)[0]) + 1


def _last_season(last: Publication, new: Panel, start: int) -> Panel:
    """In place of its snapshot: a publication's seasonal naive forecast repeats what it saw."""
    about = read_about(last.folder)
    table = pd.read_parquet(last.folder / FORECAST_PARQUET, columns=[*about["keys"], "period"])
    keys = table.iloc[:: about["horizon"], :-1].reset_index(drop=True)
    keys = keys.rename(columns={renamed: name for name, renamed in key_renames(new.keys).items()})
    repeated = read_detail(last.folder, "seasonal_naive")["forecast"].to_numpy()
    values = np.full((len(keys), new.season), np.nan)
    values[:, : about["horizon"]] = repeated.reshape(len(keys), -1)[:, : new.season]
    panel = Panel(values, keys, new.timeline.starting(start - new.season))
    return panel.take(~(keys == ALL).any(axis=1).to_numpy())
