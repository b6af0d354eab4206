"""The planners' files, read and checked against the data."""

from dataclasses import replace

import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.budget import read_budget
from rollcast.forecasting.planning.events import read_events
from rollcast.forecasting.planning.overrides_file import read_overrides
from rollcast.forecasting.series.columns import key_renames
from rollcast.forecasting.series.drivers import with_drivers
from rollcast.forecasting.series.events import PanelWithEvents, demand_in, with_events
from rollcast.forecasting.series.hierarchy import with_totals
from rollcast.forecasting.settings import Settings

PLANNERS_FILES = ("events", "overrides", "budget")


def planned(panel: Panel, settings: Settings, *, horizon: int) -> Panel:
    """The panel that the models see: with its events, stock-outs, drivers and totals."""
    if not (settings.events or settings.available):
        return _published(with_drivers(panel, settings, horizon=horizon), settings)
    drivers = dict(panel.drivers)
    available = drivers.pop(settings.available or "", None)
    out_of_stock = None if available is None else available[:, : panel.length] < 1
    sold, events = read_events(
        settings.events or None, replace(panel, drivers=drivers), settings.fiscal_year_start
    )
    if out_of_stock is not None and (count := int(out_of_stock.sum())):
        message = "Periods without stock, in which demand counts as unknown: {count:,}."
        noticed = Finding.of("stock_outs", count, message)
        events = replace(events, findings=(*events.findings, noticed))
    sold = with_drivers(sold, settings, horizon=horizon)
    demand = _published(demand_in(sold, events, out_of_stock), settings)
    joint_keys = events.joint_keys.rename(columns=key_renames(panel.keys))
    return with_events(demand, sold, replace(events, joint_keys=joint_keys))


def _published(panel: Panel, settings: Settings) -> Panel:
    """With its totals, and its keys under the names that the output gives them."""
    panel = with_totals(panel, settings.levels)
    return replace(panel, keys=panel.keys.rename(columns=key_renames(panel.keys)))


def planners_tables(panel: Panel, settings: Settings) -> dict[str, pd.DataFrame]:
    """By its setting, each file as a table that can be saved and read again."""
    tables = {}
    if settings.events and isinstance(panel, PanelWithEvents):
        tables["events"] = panel.events.table
    year_start, adds = settings.fiscal_year_start, settings.adds_over_time
    if settings.overrides:
        tables["overrides"] = read_overrides(
            settings.overrides, panel, year_start, adds_over_time=adds
        )
    if settings.budget:
        tables["budget"] = read_budget(settings.budget, panel, year_start, adds_over_time=adds)
    return tables
