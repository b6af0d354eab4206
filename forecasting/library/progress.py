"""A line of progress for whoever waits at a terminal or in a notebook."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from joblib import cpu_count
from tqdm import tqdm

from rollcast.forecasting.parallel import one_blas_thread

Value = TypeVar("Value")

QUIET_SECONDS = 2.0
TICK_SECONDS = 0.5


@one_blas_thread()
def with_progress(train: Callable[[str], Value], names: Sequence[str]) -> list[Value]:
    """Train each model on a thread. Quick work shows nothing, and neither does a log file."""
    bar = tqdm(
        total=len(names),
        bar_format="Trained {n} of {total} models in {elapsed}{postfix}",
        delay=QUIET_SECONDS,
        miniters=0,
        disable=False if "ipykernel" in sys.modules else None,
    )
    pool = ThreadPoolExecutor(cpu_count())
    with bar:
        try:
            futures = {name: pool.submit(train, name) for name in names}
            while bar.n < len(names):
                done = wait(futures.values(), TICK_SECONDS).done
                running = ", ".join(name for name, future in futures.items() if future.running())
                bar.set_postfix_str(running and f"now {running}", refresh=False)
                bar.n = len(done)
                bar.update(0)
                for future in done:
                    future.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures.values()]
