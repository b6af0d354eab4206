"""Fitting and prediction on a Dask cluster.

Only plain functions and arrays travel. Prefect tasks and MLflow calls stay in the flow's
process, so workers need neither its disk nor a route to its servers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from rollcast.forecasting.evaluation import backtest
from rollcast.forecasting.evaluation.backtest import Candidate, FailedModel
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.models.protocol import Fitted, Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings import Settings

if TYPE_CHECKING:
    from rollcast.tasks.dask_cluster import DaskCluster

Value = TypeVar("Value")

_OPEN: ContextVar["DaskCluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send training and prediction to a scheduler, or to a "local" cluster. None: no cluster."""
    if address is None:
        yield
        return
    from rollcast.tasks.dask_cluster import connected

    with connected(address) as opened:
        token = _OPEN.set(opened)
        try:
            yield
        finally:
            _OPEN.reset(token)


def compute(function: Callable[..., Value], /, *arguments: Any, **options: Any) -> Value:
    """Call `function` on the cluster that is open."""
    opened = _OPEN.get()
    assert opened is not None
    return opened.run(partial(function, *arguments, **options), label=function.__name__)


def train_on_cluster(
    name: str, model: Model, panel: Panel, windows: Windows, *, seed: int
) -> Candidate | FailedModel:
    if _OPEN.get() is None:
        return backtest.train(name, model, panel, windows, seed=seed)
    from rollcast.forecasting.evaluation import sharding

    trained = compute(sharding.train, name, model, panel, windows, seed=seed)
    return trained.spilled() if isinstance(trained, Candidate) else trained


def reuse_on_cluster(forecaster: Forecaster, ingested: Ingested, settings: Settings) -> Result:
    """Only the members' predictions travel: the rest reads files, such as the overrides."""
    if _OPEN.get() is None:
        return reuse(forecaster, ingested, settings)
    members: dict[str, Fitted] = {
        name: _Remote(fitted.model, fitted.state) for name, fitted in forecaster.members.items()
    }
    result = reuse(replace(forecaster, members=members), ingested, settings)
    return replace(
        result, forecaster=forecaster, workings=replace(result.workings, forecaster=forecaster)
    )


class _Remote(Fitted):
    def forecast(self, panel: Panel, horizon: int) -> Forecast:
        from rollcast.forecasting.evaluation import sharding

        return compute(sharding.predict, self.model, self.state, panel, horizon)
