"""On a Dask worker, spread a model's predictions and its joblib work over the whole cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from distributed import Client, KilledWorker, get_client, rejoin, secede
from joblib import Parallel, ParallelBackendBase, delayed, parallel_config

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation import backtest
from rollcast.forecasting.evaluation.backtest import Candidate, FailedModel
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.drivers import knowing_drivers
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks
from rollcast.forecasting.series.forecast import Forecast

Value = TypeVar("Value")

# Shards grow until they take this long, so that trips through the scheduler count for little.
SHARD_SECONDS = 0.5
# A multiple of the models' own chunks, so that each does the same sums as on one machine.
SHARD_SERIES = 8_192


class _ClusterBackend(ParallelBackendBase):
    """Shards carry their inputs, so the scheduler can run one again when its worker dies.

    joblib's own Dask backend scatters inputs to the workers, where they die with them.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._batch_size = 1

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def compute_batch_size(self) -> int:
        return self._batch_size

    def batch_completed(self, batch_size: int, duration: float) -> None:
        if batch_size == self._batch_size and duration < SHARD_SECONDS:
            self._batch_size *= 2

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except KilledWorker as error:
            raise BrokenExecutor(str(error)) from None

    @contextmanager
    def retrieval_context(self) -> Iterator[None]:
        # While it only waits, this task lends its thread to the shards.
        secede()
        try:
            yield
        finally:
            rejoin()


def run_sharded(call: Callable[[], Value]) -> Value:
    with parallel_config(backend=_ClusterBackend(get_client())):
        return call()


class _Sharded(Wrapper):
    """Learns once, on one worker, and forecasts in shards of series, on all of them."""

    name = "sharded"

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        fits = self.inner.fit_rolling(panel, cutoffs, horizon=horizon, seed=seed)
        return (Fitted(self, fitted.state) for fitted in fits)

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        forecast = partial(self.inner.forecast, state, horizon=horizon)
        if len(panel) <= SHARD_SERIES:
            return forecast(panel)
        shards = (partial(forecast, panel.take(rows)) for rows in chunks(len(panel), SHARD_SERIES))
        forecasts = Parallel(n_jobs=-1, batch_size=1)(map(delayed(run_sharded), shards))
        return Forecast.joined([*map(Forecast.of, forecasts)])


def train(
    name: str, model: Model, panel: Panel, windows: Windows, *, seed: int
) -> Candidate | FailedModel:
    """`backtest.train`, with its predictions in shards."""
    model = knowing_drivers(model, panel)
    trained = backtest.train(name, _Sharded(inner=model), panel, windows, seed=seed)
    if isinstance(trained, FailedModel):
        return trained
    return replace(trained, fitted=Fitted(model, trained.fitted.state))


def predict(model: Model, state: State, panel: Panel, horizon: int) -> Forecast:
    return Fitted(_Sharded(inner=model), state).forecast(panel, horizon)
