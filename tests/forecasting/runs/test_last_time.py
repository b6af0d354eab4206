"""The guards and rollbacks, against publications with real forecasts and no flow around them."""

import shutil

import numpy as np
import pytest

from rollcast.forecasting.runs.status import Held
from tests.projects import HISTORY, Project
from tests.runs import planned, record


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, models=["seasonal_naive"])
    record(project)
    return project


def times(month, factor):
    return HISTORY * np.where(np.arange(HISTORY.shape[1]) >= month - 1, factor, 1)


def test_a_month_loaded_twice_is_held_and_its_correction_passes_even_after_force(project):
    project.deliver(49, times(49, 2))
    with pytest.raises(Held, match=r"Jan 2014 totals .* Was it loaded twice"):
        planned(project)
    record(project)
    project.deliver(49)
    assert planned(project).publishes


def test_a_lasting_fall_is_held_once(project):
    project.deliver(49, times(49, 0.4))
    with pytest.raises(Held):
        planned(project)
    for month in (50, 51):
        project.deliver(month, times(49, 0.4))
        assert planned(project).publishes
        record(project)


def test_a_file_that_lacks_only_its_largest_series_is_held(project):
    project.deliver(49, HISTORY[:5])
    with pytest.raises(Held, match="1 of 6 series is gone: s005"):
        planned(project)


def test_a_store_whose_receipts_are_not_loaded_yet_is_not_taken_for_zero(tmp_path):
    project = Project(tmp_path, aggregate="sum")
    record(project)
    values = HISTORY.copy()
    values[2, 48] = np.nan
    project.deliver(49, values)
    with pytest.raises(Held, match=r"Rows seem to be missing: in Jan 2014.*such as s002"):
        planned(project)


def test_a_rise_that_the_planners_foresaw_passes_and_so_does_its_absence(project):
    row = f"(all),2014-01-01,{2 * HISTORY[:, 48].sum()},a fair"
    project.file.with_name("plan.csv").write_text(f"item,period,value,reason\n{row}\n")
    project.configure(levels=["total"], overrides="plan.csv")
    record(project)
    for factor in (1, 2):
        project.deliver(49, times(49, factor))
        assert planned(project).publishes


def test_series_that_the_planners_end_and_launch_do_not_upset_the_guards(project):
    events = "s002,end,2014-01-01,,,,closed\nnew,launch,2014-02-01,,1,s001,opens\n"
    project.file.with_name("events.csv").write_text(
        f"item,kind,from,to,value,like,reason\n{events}"
    )
    project.configure(events="events.csv")
    record(project)
    values = HISTORY.copy()
    values[2, 48] = 0
    project.deliver(49, values)
    assert planned(project).publishes
    values[:, 48] *= 2
    project.deliver(49, values)
    with pytest.raises(Held, match="Jan 2014 totals"):
        planned(project)


def delete(file):
    file.unlink()


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


@pytest.mark.parametrize("damage", [delete, cut_short])
@pytest.mark.parametrize("levels", [[], ["total"]])
def test_without_its_snapshot_the_publication_itself_guards(tmp_path, damage, levels):
    project = Project(tmp_path, levels=levels)
    damage(project.store.snapshots / record(project).manifest.snapshot)
    broken = [(48, HISTORY * 1000), (49, HISTORY / 100), (49, times(49, 2)), (49, HISTORY[:4])]
    for months, values in [*broken, (40, HISTORY)]:
        project.deliver(months, values)
        with pytest.raises(Held):
            planned(project)
    project.deliver(49)
    assert [finding.kind for finding in planned(project).findings] == ["not_compared"]


@pytest.mark.parametrize("part", ["forecast.parquet", "details", "."])
def test_a_damaged_current_publication_is_made_again_and_the_guards_stay_on(project, part):
    project.deliver(49)
    lost = record(project).folder / part
    shutil.rmtree(lost) if lost.is_dir() else cut_short(lost)
    plan = planned(project)
    assert (plan.repeats, plan.reuses) == (None, None)
    project.deliver(50, times(50, 2))
    with pytest.raises(Held, match="Feb 2014 totals"):
        planned(project)
