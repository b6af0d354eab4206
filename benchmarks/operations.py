"""Time and peak memory of the other commands, the other models and a long history of runs."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import served_run
from benchmarks.meter import SIZES, Cost, measured, record
from benchmarks.workloads import sales, saved, tidy, write_project
from tests.deployments.served import served
from tests.processes import ROLLCAST

Costs = Iterator[tuple[str, Cost]]

# Each with its usual number of series.
MODELS = {
    "rnn,gru": 100,
    "croston,tsb": 1_000,
    "additive+ets,multiplicative+ets": 1_000,
    "stl+ets,mstl+ets": 100,
    "linear+ets,fractal+ets": 20,
    "arima": 10,
    "dlm": 10,
    "prophet": 10,
    "tbats": 1,
    "esn": 10,
    "ensemble": 2,
}
_PYTHON = """
import sys
from rollcast.forecasting import forecast
tbats = {"name": "tbats", "box_cox": True, "trend": True, "damped": False, "arma": False}
models = [tbats] if sys.argv[2] == "tbats" else sys.argv[2]
assert all(forecast(sys.argv[1], models=models).leaderboard["status"] == "ok")
"""
_REPLAY = """
import sys
from rollcast.deployments.cli import dispatch
from rollcast.deployments.environment import set_defaults
set_defaults()
for month in sys.argv[1:]:
    assert dispatch(["run", "--as-of", month]) == 0
"""


def commands(folder: Path, times: int) -> Costs:
    """5,000 series of 60 months"""
    wide = sales(5_000 * times, 61)
    write_project(folder, saved(tidy(wide[:-1]), folder / "sales.csv"))
    outside = tidy(wide[-13:-1]).rename(columns={"sales": "theirs"}).assign(cutoff=wide.index[-14])
    outside.to_csv(folder / "theirs.csv", index=False)

    def rollcast(*arguments: str) -> Cost:
        return measured(folder, ROLLCAST, *arguments)

    yield "`check`", rollcast("check")
    yield "`init`", rollcast("init", "sales.csv", "--file", "other.toml")
    rollcast("run")
    yield "`run` with nothing new", rollcast("run")
    saved(tidy(wide), folder / "sales.csv")
    yield "`forecast`", rollcast("forecast")
    yield "`backtest --against`", rollcast("backtest", "--against", "theirs.csv")
    yield "`rollback`", rollcast("rollback")
    saved(tidy(wide.round(1)), folder / "sales.csv")
    with served(folder) as server:
        for flow in ("forecast", "backtest", "rollback"):
            yield f"`{flow}`, served", served_run(server, folder.name, flow)
    yield "`run --dask local`", rollcast("run", "--force", "--dask", "local")


def history(folder: Path, times: int) -> Costs:
    """after 6 monthly publications of 1,000 series"""
    wide, quick = sales(1_000, 120), {"models": ["seasonal_naive", "theta"]}
    write_project(folder, saved(tidy(wide), folder / "sales.csv") | quick)
    with served(folder) as server:
        months = wide.index[-6 * times - 1 : -1].strftime("%Y-%m")
        measured(folder, sys.executable, "-c", _REPLAY, *months)
        yield "a served run", served_run(server, folder.name)
    yield "`run`", measured(folder, ROLLCAST, "run", "--force")
    yield "`history`", measured(folder, ROLLCAST, "history")
    yield "`run --keep 3`", measured(folder, ROLLCAST, "run", "--force", "--keep", "3")


def models(folder: Path, times: int) -> Costs:
    """`forecast()` on series of 60 months"""
    for names, series in MODELS.items():
        data = saved(tidy(sales(series * times, 60)), folder / "sales.parquet")["data"]
        yield f"`{names}`, {series:,}", measured(folder, sys.executable, "-c", _PYTHON, data, names)


def studies(folder: Path, times: int) -> Costs:
    """`rollcast study` on one series"""
    runs = {"esn": (2_000, ""), "baselines": (120, "--seeds 1"), "ensemble": (120, "--members 50")}
    for name, (length, flags) in runs.items():
        sales(1, length * times, "D").to_csv(folder / "series.csv")
        cost = measured(folder, ROLLCAST, "study", name, "series.csv", *flags.split())
        yield f"{length:,} days, `{f'{name} {flags}'.strip()}`", cost


def main() -> None:
    parts: list[Callable[[Path, int], Costs]] = [commands, history, models, studies]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[part.__name__ for part in parts])
    names = parser.parse_args().names
    for part in (part for part in parts if part.__name__ in names):
        costs = []
        for times in SIZES:
            with TemporaryDirectory() as scratch:
                (folder := Path(scratch, "sales")).mkdir()
                costs.append(dict(part(folder, times)))
        table, headings = f"cost of {part.__name__}", [str(part.__doc__), "seconds", "GB"]
        for title in costs[0]:
            record(table, headings, title, [sized[title] for sized in costs])


if __name__ == "__main__":
    main()
