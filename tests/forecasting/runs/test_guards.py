from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.runs.guards import compare
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.timeline import Timeline
from tests.panels import panel_of, seasonal_values

VALUES = seasonal_values(series=40, length=61)
OLD = panel_of(VALUES[:, :60], grace=12)


def edited(where, change):
    values = VALUES.copy()
    values[where] *= change
    return panel_of(values, grace=12)


NEW = edited(np.s_[:], 1)


@pytest.mark.parametrize(
    ("new", "fault"),
    [
        (NEW.take(slice(10, None)), "10 of 40 series are gone, such as s000"),
        (NEW.until(58), "ends at 2014-10-01, and last time at 2014-12-01"),
        (edited(np.s_[:, :24], np.nan), "history is shorter"),
        (edited(np.s_[:], 1000), "past values are 1e+03 times"),
        (edited(np.s_[:8], 0.001), "in 8 series"),
        (edited(np.s_[:, -1], 0.4), "last period collapsed"),
        (edited(np.s_[:, -1], 0), "last period collapsed"),
        (edited(np.s_[:, -1], 100), "units seem to have changed"),
        (edited(np.s_[:20, -1], np.nan), "values for 20 series, where 40"),
        (edited(np.s_[:, 59], 0.1).until(60), "last period collapsed"),
        (panel_of(VALUES, "weekly"), "was monthly and is now weekly"),
        (replace(NEW, keys=NEW.keys.rename(columns={"item": "sku"})), "were item and are now sku"),
    ],
)
def test_broken_data_is_held_with_the_reason(new, fault):
    assert fault in " ".join(compare(OLD, new).faults)


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        (NEW, {}),
        (edited(np.s_[:, 50:60], 1.05), {"series_restated": 40}),
        (edited(np.s_[3], 10), {"series_restated": 1}),
        (NEW.take(slice(2, None)), {"series_gone": 2}),
        (edited(np.s_[:4, -1], np.nan), {}),
        (panel_of(np.vstack([VALUES, VALUES * 9]), grace=12), {"series_new": 40}),
    ],
)
def test_ordinary_changes_pass_and_are_counted(new, changes):
    comparison = compare(OLD, new)
    assert comparison.faults == ()
    assert {finding.kind: finding.count for finding in comparison.changes} == changes


def test_an_export_whose_window_moves_on_passes_even_with_month_end_labels():
    timeline = Timeline("monthly", pd.Timestamp("2010-02-28"), month_end=True)
    comparison = compare(OLD, replace(NEW, values=VALUES[:, 1:], timeline=timeline))
    assert (comparison.faults, comparison.changes) == ((), ())


def test_a_fall_that_comes_every_january_passes():
    values = np.tile([10.0, *[100] * 10, 400], (3, 5))
    assert compare(panel_of(values[:, :48]), panel_of(values[:, :49])).faults == ()


@pytest.mark.parametrize("seed", range(5))
def test_sparse_demand_is_not_mistaken_for_a_collapse(seed):
    values = np.random.default_rng(seed).poisson(0.5, (2, 72)).astype(float)
    panel = panel_of(values)
    assert not any(compare(panel.until(n), panel.until(n + 1)).faults for n in range(36, 72))


@pytest.mark.parametrize(("old", "new"), [(1, 1), (1, 2), (2, 30), (13, 14)])
def test_very_short_histories_can_be_compared(old, new):
    assert compare(NEW.until(old), NEW.until(new)).faults == ()


@pytest.mark.parametrize("name", ["aus_retail", "aus_tourism", "hospital"])
def test_no_period_in_the_last_five_years_of_real_data_is_held(public_data, name):
    panel = ingest(DataSettings(data=str(public_data / "panels" / f"{name}.csv.gz"))).panel
    lengths = range(panel.length - 5 * panel.season, panel.length)
    assert [n for n in lengths if compare(panel.until(n), panel.until(n + 1)).faults] == []
