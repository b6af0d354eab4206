import os
import signal
import socket
import time
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.sharding import SHARD_SERIES
from rollcast.forecasting.evaluation.windows import plan_windows
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.parallel import map_processes
from rollcast.tasks import dask_cluster
from rollcast.tasks.cluster import cluster, compute, train_on_cluster
from tests.dask_scheduler import dask_scheduler
from tests.panels import panel_of, seasonal_values
from tests.processes import has_ended, listening_addresses

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with dask_scheduler(tmp_path_factory.mktemp("dask"), workers=2) as address:
        yield address


@pytest.mark.parametrize(
    "choice",
    [
        pytest.param("seasonal_naive", marks=pytest.mark.ci),
        "arima",
        "ets",
        "gru",
        {"name": "ensemble", "members": 40, "widths": [4, 4], "updates": [10, 20]},
    ],
)
def test_forecasts_on_the_cluster_equal_local_ones(scheduler, choice):
    panel = panel_of(seasonal_values(series=3, length=24, season=4), "quarterly")
    arguments = ("model", build(choice), panel, plan_windows(panel, horizon=2, count=1))
    with cluster(scheduler):
        remote = train_on_cluster(*arguments, seed=3)
    local = train(*arguments, seed=3)
    assert np.isfinite(local.future.mean).all()
    np.testing.assert_array_equal(remote.future.mean, local.future.mean)
    np.testing.assert_array_equal(remote.backtest.mean, local.backtest.mean)


@pytest.mark.parametrize("choice", [pytest.param("theta", marks=pytest.mark.ci), "lstm"])
def test_a_panel_of_several_shards_gets_the_same_forecasts_and_model(scheduler, choice):
    panel = panel_of(seasonal_values(SHARD_SERIES + 100, length=16, season=4), "quarterly")
    arguments = ("model", build(choice), panel, plan_windows(panel, horizon=2, count=1))
    with cluster(scheduler):
        remote = train_on_cluster(*arguments, seed=3)
    local = train(*arguments, seed=3)
    assert remote.fitted.model == build(choice)
    np.testing.assert_array_equal(remote.future.mean, local.future.mean)
    np.testing.assert_array_equal(remote.backtest.mean, local.backtest.mean)


def test_trees_with_drivers_get_the_same_forecasts_in_several_shards(scheduler):
    rng, series = np.random.default_rng(0), SHARD_SERIES + 100
    promotion, price = (rng.random((1, 32)) < 0.3) * 1.0, rng.uniform(9, 11, (series, 32))
    values = rng.poisson(5_000 * (1 + promotion) / price**2)[:, :30]
    panel = panel_of(values, "weekly", drivers={"promo": promotion, "price": price})
    arguments = ("model", build("trees"), panel, plan_windows(panel, horizon=2, count=1))
    with cluster(scheduler):
        remote = train_on_cluster(*arguments, seed=3)
    local = train(*arguments, seed=3)
    assert np.isfinite(local.future.mean).all()
    np.testing.assert_array_equal(remote.future.mean, local.future.mean)
    np.testing.assert_array_equal(remote.backtest.mean, local.backtest.mean)


@pytest.mark.ci
def test_a_model_learns_once_and_predicts_on_all_workers(scheduler):
    class Whereabouts(Model):
        name = "whereabouts"

        def learn(self, panel, *, horizon, seed):
            return {"series": len(panel)}

        def forecast(self, state, panel, horizon):
            time.sleep(0.2)
            return np.tile([state["series"], os.getpid()], (len(panel), 1))

    panel = panel_of(np.ones((8 * SHARD_SERIES, 8)), "yearly")
    windows = plan_windows(panel, horizon=2, count=1)
    with cluster(scheduler):
        trained = train_on_cluster("model", Whereabouts(), panel, windows, seed=0)
    learnt_from, workers = map(set, np.vstack([trained.future.mean, *trained.backtest.mean]).T)
    assert learnt_from == {len(panel)}
    assert len(workers - {os.getpid()}) == 2


@pytest.mark.ci
def test_series_are_spread_over_all_workers(scheduler):
    def where(_):
        time.sleep(0.2)
        return Path.cwd().name

    with cluster(scheduler):
        folders = compute(map_processes, where, range(30), label="where")
    assert set(folders) == {"worker0", "worker1"}


@pytest.mark.ci
def test_a_refusal_on_a_worker_arrives_as_a_refusal(scheduler):
    with cluster(scheduler), pytest.raises(Refusal, match="no model 'nonesuch'"):
        compute(build, "nonesuch")


@pytest.mark.parametrize("victim", ["holds a shard", "coordinates"])
@pytest.mark.ci
def test_killing_a_worker_loses_nothing(tmp_path, victim):
    killed = tmp_path / "killed"
    rows = np.arange(24_000.0).reshape(24, -1)

    def total(item):
        coordinator, row = item
        time.sleep(0.1)
        chosen = (os.getpid() == coordinator) == (victim == "coordinates")
        if chosen and row[0] >= 6000 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return row.sum()

    def totals():
        return map_processes(total, [(os.getpid(), row) for row in rows], label="total")

    with dask_scheduler(tmp_path, workers=2) as address, cluster(address):
        assert compute(totals) == rows.sum(axis=1).tolist()
    assert killed.exists()


@pytest.mark.ci
def test_a_scheduler_without_workers_gets_a_clear_message(tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster, "WAIT_FOR_WORKERS_SECONDS", 1)
    with (
        dask_scheduler(tmp_path, workers=0) as address,
        cluster(address),
        pytest.raises(Failure, match="has had no workers"),
    ):
        compute(os.getpid)


@pytest.mark.ci
def test_an_unreachable_scheduler_gets_a_clear_message():
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(Failure, match=f"No Dask scheduler answers at {address}"):
            cluster(address).__enter__()


@pytest.mark.ci
def test_a_local_cluster_and_its_dashboard_listen_on_loopback_only():
    me = psutil.Process()
    others = set(me.children(recursive=True))
    with cluster("local"):
        assert compute(os.getpid) != me.pid
        workers = set(me.children(recursive=True)) - others
        assert listening_addresses([me, *workers]) == {"127.0.0.1"}


@pytest.mark.ci
def test_a_scheduler_that_goes_away_mid_run_gets_a_clear_message(tmp_path):
    def kill_and_linger(scheduler):
        os.kill(scheduler, signal.SIGKILL)
        time.sleep(600)

    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        dask_scheduler(tmp_path, workers=1) as address,
        cluster(address),
    ):
        children = (child for child in psutil.Process().children() if not has_ended(child))
        (scheduler,) = (child for child in children if child.cwd() == str(tmp_path / "scheduler"))
        with pytest.raises(Failure, match="went away during the run"):
            compute(kill_and_linger, scheduler.pid)


@pytest.mark.ci
def test_a_shard_that_kills_every_worker_fails_the_run(tmp_path, monkeypatch):
    class Fatal(Model):
        name = "fatal"

        def learn(self, panel, *, horizon, seed):
            return {"coordinator": os.getpid()}

        def forecast(self, state, panel, horizon):
            time.sleep(0.2)
            if os.getpid() != state["coordinator"]:
                os.kill(os.getpid(), signal.SIGKILL)
            return np.ones((len(panel), horizon))

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    panel = panel_of(np.ones((8 * SHARD_SERIES, 8)), "yearly")
    windows = plan_windows(panel, horizon=2, count=1)
    with (
        dask_scheduler(tmp_path, workers=2) as address,
        cluster(address),
        pytest.raises(Failure, match="workers died again and again"),
    ):
        train_on_cluster("model", Fatal(), panel, windows, seed=0)
