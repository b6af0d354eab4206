from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.runs import guards
from rollcast.forecasting.runs.surprise import Expectation
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.timeline import Timeline
from tests.panels import panel_of, seasonal_values

VALUES = seasonal_values(series=40, length=61)
OLD = panel_of(VALUES[:, :60], grace=12)


def compare(old, new, width=0.05, gap=None, **options):
    """With a publication that expected the last season again, give or take `width` of it."""
    start = int(new.timeline.columns(old.future(1))[0])
    rows, steps = new.rows_in(old.ids), np.arange(max(new.length - start, 1))
    season = old.values[:, -old.season :]
    again = np.where(rows[:, None] >= 0, season[rows][:, steps % season.shape[1]], np.nan)
    reach = width * np.abs(again)
    return guards.compare(old, new, Expectation(start, (again,), reach, reach, gap), **options)


def edited(where, change):
    values = VALUES.copy()
    values[where] *= change
    return panel_of(values, grace=12)


NEW = edited(np.s_[:], 1)


@pytest.mark.parametrize(
    ("new", "fault"),
    [
        (NEW.take(slice(10, None)), "10 of 40 series are gone, such as s00"),
        (NEW.until(58), "ends at 2014-10-01, and last time at 2014-12-01"),
        (edited(np.s_[:, :24], np.nan), "history is shorter"),
        (edited(np.s_[:], 1000), "past values are 1e+03 times"),
        (edited(np.s_[:8], 0.001), "in 8 series"),
        (edited(np.s_[:, -1], 0.6), "Is part of it missing"),
        (edited(np.s_[:, -1], 0), "100% of the usual volume has no value, or zero"),
        (edited(np.s_[:, -1], 100), "have the units changed"),
        *((edited(np.s_[:, -1], times), "Jan 2015 totals") for times in (2, 3, 4)),
        (edited(np.s_[:20, -1], np.nan), "It belongs to 20 series"),
        (edited(np.s_[:, 59], 0.1).until(60), "Dec 2014 totals"),
        (edited(np.s_[:, 59], 2), "Dec 2014 totals"),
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
        (NEW.take(slice(1, None)), {"series_gone": 1}),
        (edited(np.s_[:3, -1], np.nan), {}),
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
    rate = np.full((2, 1), 0.5)
    for n in range(36, 72):
        # The true 95% interval is 0 to 2.
        expected = Expectation(n, (rate,), rate, 2 - rate)
        assert guards.compare(panel.until(n), panel.until(n + 1), expected).faults == ()


@pytest.mark.parametrize(("old", "new"), [(1, 1), (1, 2), (2, 30), (13, 14)])
def test_very_short_histories_can_be_compared(old, new):
    assert compare(NEW.until(old), NEW.until(new)).faults == ()


@pytest.mark.parametrize("name", ["aus_retail", "aus_tourism", "hospital"])
def test_no_period_in_the_last_five_years_of_real_data_is_held(public_data, name):
    panel = ingest(DataSettings(data=str(public_data / "panels" / f"{name}.csv.gz"))).panel
    lengths = range(panel.length - 5 * panel.season, panel.length)
    assert [n for n in lengths if compare(panel.until(n), panel.until(n + 1)).faults] == []


def test_the_largest_series_alone_is_missed_by_its_volume():
    values = VALUES * np.r_[10, np.ones(39)][:, None]
    old, new = panel_of(values[:, :60]), panel_of(values)
    assert "1 of 40 series is gone: s000" in compare(old, new.take(slice(1, 40))).faults[0]
    assert compare(old, new.take(slice(0, 39))).faults == ()


def test_a_few_stores_at_zero_are_held_where_absent_rows_are_read_as_zero():
    new = edited(np.s_[:2, -1], 0)
    assert "It belongs to 2 series" in compare(OLD, new, absent_is_zero=True).faults[0]
    assert compare(OLD, new).faults == ()


def test_a_wide_interval_lets_through_what_a_narrow_one_holds():
    old, new = OLD.take([0]), edited(np.s_[:, -1], 1.6).take([0])
    assert compare(old, new, width=0.05).faults
    assert not compare(old, new, width=0.5).faults


@pytest.mark.parametrize("wrong", [0.001, 0.3, 2, 4, 1000])
@pytest.mark.parametrize("months", [60, 61])
def test_the_correction_of_a_month_that_was_published_wrong_passes(wrong, months):
    assert compare(edited(np.s_[:, 59], wrong).until(60), NEW.until(months)).faults == ()


@pytest.mark.parametrize(
    ("factors", "passes"),
    [
        ((0.4,), False),
        ((0.4, 0.4), True),
        ((0.4, 1), True),
        ((0.4, 0.1), False),
        ((2, 1), False),
        ((2, 2), False),
        ((0.001, 0.001), False),
    ],
)
def test_a_later_month_confirms_a_fall_but_no_repeated_load_or_other_unit(factors, passes):
    values = VALUES[:, : 58 + len(factors)] * np.r_[np.ones(58), factors]
    assert (compare(NEW.until(58), panel_of(values)).faults == ()) == passes


def test_the_month_after_a_confirmed_fall_passes_though_the_models_have_not_learnt_it():
    fallen = edited(np.s_[:, 58:], 0.4)
    assert compare(fallen.until(60), fallen).faults == ()


@pytest.mark.parametrize(("frequency", "month"), [("weekly", 5), ("daily", 31), ("hourly", 744)])
@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_the_periods_of_one_delivery_do_not_confirm_each_other(frequency, month, factor):
    season = panel_of([1], frequency).season
    values = seasonal_values(8, 30 * month, season)
    values += 100 - values.mean(axis=1, keepdims=True) + 0.3 * 30 * month
    values[:, -month:] *= factor
    new = panel_of(values, frequency)
    assert bool(compare(new.until(29 * month), new).faults) == (factor != 1)


def test_a_project_that_publishes_every_week_has_a_fall_confirmed_the_next_week():
    values = seasonal_values(8, 160, 52) * np.r_[np.ones(158), 0.5, 0.5]
    new = panel_of(values, "weekly")
    assert compare(new.until(158), new, gap=4).faults
    assert not compare(new.until(158), new, gap=1).faults


@pytest.mark.parametrize("pack", [1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_counts_that_were_loaded_twice_are_held_however_erratic_their_total(pack, seed):
    random = np.random.default_rng(seed)
    rates = random.uniform(1, 60, (200, 1)) * random.lognormal(0, 0.5, 40)
    counts = pack * random.poisson(rates).astype(float)
    old = panel_of(counts[:, :-1])
    assert compare(old, panel_of(counts), width=50).faults == ()
    counts[:, -1] *= 2
    assert f"a multiple of {2 * pack}," in compare(old, panel_of(counts), width=50).faults[0]
