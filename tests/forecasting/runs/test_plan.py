import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.snapshots import load_snapshot
from rollcast.forecasting.runs import inputs as inputs_module
from rollcast.forecasting.runs.plan import plan_forecast, plan_retraining
from rollcast.forecasting.runs.status import Held, Stale
from tests.projects import HISTORY, Project
from tests.runs import planned, record


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    record(project)
    return project


def test_only_the_same_data_settings_and_release_are_unchanged(project, monkeypatch):
    assert planned(project).repeats.version == 1
    assert planned(project, force=True).repeats is None
    assert planned(project, horizon=5).repeats is None
    monkeypatch.setattr(inputs_module, "RELEASE", "99.0")
    assert planned(project).repeats is None


def test_the_next_run_does_not_undo_a_rollback(project):
    project.deliver(49)
    record(project)
    project.store.restore(project.store.rollback_target())
    assert planned(project).repeats.standing == "withdrawn"
    with pytest.raises(Stale, match="rolled back"):
        planned(project, due=datetime.now(UTC))


def test_a_month_that_was_only_forecast_is_still_trained_on(project):
    project.deliver(49)
    assert planned(project, plan_forecast).reuses.version == 1
    record(project, training=project.store.current().manifest.training)
    assert planned(project, plan_forecast).repeats.version == 2
    plan = planned(project, due=datetime.now(UTC))
    assert (plan.repeats, plan.reuses) == (None, None)


def test_changing_only_overrides_reuses_the_model(project):
    overrides = project.file.with_name("overrides.csv")
    overrides.write_text("item,period,value,reason\ns001,2014-02-01,500,promotion\n")
    plan = planned(project, overrides=str(overrides))
    assert (plan.repeats, plan.reuses.version) == (None, 1)


def test_a_scheduled_run_without_new_data_is_stale(project):
    with pytest.raises(Stale, match="still ends at 2013-12-01"):
        planned(project, due=datetime.now(UTC))


def test_a_scheduled_run_is_content_if_the_month_was_published_since_it_fell_due(project):
    assert planned(project, due=datetime.now(UTC) - timedelta(days=3)).repeats.version == 1


def test_a_scheduled_run_is_not_stale_while_the_next_period_is_still_running(tmp_path):
    project = Project(tmp_path)
    years = pd.date_range(end=f"{datetime.now(UTC).year - 1}-01-01", periods=9, freq="YS")
    pd.DataFrame({"year": years, "sales": HISTORY[0, :9]}).to_csv(project.data, index=False)
    record(project)
    assert planned(project, due=datetime.now(UTC)).repeats.version == 1


@pytest.mark.parametrize("plan", [plan_retraining, plan_forecast])
def test_broken_data_is_held_until_it_is_forced(project, plan):
    project.deliver(49, HISTORY * 1000)
    with pytest.raises(Held, match=r"units seem to have changed.*--force"):
        planned(project, plan)
    assert planned(project, plan, force=True).findings[0].kind == "forced"


def test_as_of_replays_an_older_month_and_publishes_a_newer_one(project):
    project.deliver(60)
    assert planned(project, as_of="2012-06").destination == "replayed"
    assert planned(project, as_of="2014-06").destination == "published"


def test_a_champion_cannot_replay_months_that_it_has_seen(project):
    with pytest.raises(Refusal, match="has seen the data up to 2013-12-01"):
        planned(project, plan_forecast, as_of="2012-06")


def test_forecasting_needs_a_champion(project):
    with pytest.raises(Refusal, match="no champion yet"):
        planned(project, plan_forecast, name="another")


def test_new_overrides_train_again_where_the_model_was_pruned(project):
    overrides = project.file.with_name("overrides.csv")
    overrides.write_text("item,period,value,reason\ns001,2014-02-01,500,promotion\n")
    project.configure(overrides="overrides.csv")
    assert planned(project).reuses.version == 1
    shutil.rmtree(project.store.current().model)
    assert planned(project).reuses is None


def test_a_snapshot_of_a_later_format_asks_for_an_upgrade(project):
    (file,) = project.store.snapshots.iterdir()
    table = pd.read_parquet(file)
    table.attrs["rollcast"]["format_version"] += 1
    table.to_parquet(file)
    with pytest.raises(Refusal, match="Upgrade Rollcast"):
        load_snapshot(file)


def test_new_overrides_do_not_bring_back_data_that_was_rolled_back(project):
    project.deliver(49)
    record(project)
    project.store.restore(project.store.rollback_target())
    overrides = project.file.with_name("overrides.csv")
    overrides.write_text("item,period,value,reason\ns001,2014-03-01,500,promotion\n")
    project.configure(overrides="overrides.csv")
    for plan in (plan_retraining, plan_forecast):
        assert planned(project, plan).repeats.standing == "withdrawn"
    project.deliver(48)
    assert planned(project).reuses.version == 1


@pytest.mark.parametrize("change", [{"horizon": 6}, {"seed": 1}, {"levels": ["total"]}])
@pytest.mark.parametrize("plan", [plan_retraining, plan_forecast])
def test_no_other_setting_brings_back_data_that_was_rolled_back(project, plan, change):
    project.deliver(49)
    record(project)
    project.store.restore(project.store.rollback_target())
    assert planned(project, plan, **change).repeats.standing == "withdrawn"
    assert planned(project, plan, force=True, **change).repeats is None


@pytest.mark.parametrize("mistake", [{"models": ["drift"]}, {"levels": ["total"]}])
def test_a_rolled_back_setting_stays_out_at_any_horizon_and_blocks_nothing_else(project, mistake):
    record(project, **mistake)
    project.store.restore(project.store.rollback_target())
    assert planned(project, horizon=6, **mistake).repeats.standing == "withdrawn"
    assert planned(project, horizon=6).repeats is None


def test_a_forecast_that_a_new_release_made_stays_rolled_back(project, monkeypatch):
    monkeypatch.setattr(inputs_module, "RELEASE", "99.0")
    record(project)
    project.store.restore(project.store.rollback_target())
    assert planned(project).repeats.standing == "withdrawn"


def test_a_scheduled_run_does_without_the_publication_that_trained_the_champion(project):
    first = project.store.current()
    project.deliver(49)
    record(project, training=first.manifest.training)
    shutil.rmtree(first.folder)
    project.deliver(48)
    with pytest.raises(Held, match="ends at"):
        planned(project, due=datetime.now(UTC))


def test_data_of_another_frequency_is_held(project):
    years = pd.date_range("2005", periods=9, freq="YS")
    pd.DataFrame({"year": years, "sales": HISTORY[0, :9]}).to_csv(project.data, index=False)
    with pytest.raises(Held, match="was monthly and is now yearly"):
        planned(project)


@pytest.mark.parametrize("kind", ["end", "exclude"])
def test_series_that_stop_selling_hold_a_run_unless_an_event_explains_it(project, kind):
    values = HISTORY.copy()
    values[:3, 48:] = 0
    project.deliver(49, values)
    with pytest.raises(Held):
        planned(project)
    to = "2014-01" if kind == "exclude" else ""
    lines = [f"s00{row},{kind},2014-01,{to}," for row in range(3)] + ["new,launch,2014-03,,s004"]
    (events := project.file.with_name("events.csv")).write_text(
        "\n".join(["item,kind,from,to,like", *lines])
    )
    assert planned(project, events=str(events)).publishes


@pytest.mark.parametrize("plan", [plan_retraining, plan_forecast])
def test_rolled_back_events_stay_out_at_any_horizon_until_they_are_corrected(project, plan):
    (events := project.file.with_name("events.csv")).write_text("item,kind,from\ns001,end,2014-02")
    project.configure(events="events.csv")
    record(project)
    project.store.restore(project.store.rollback_target())
    assert planned(project, plan, horizon=6).repeats.standing == "withdrawn"
    events.write_text("item,kind,from\ns002,end,2014-02")
    assert planned(project, plan, horizon=6).repeats is None
