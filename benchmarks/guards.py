"""How often the guards hold clean data, and how often they miss broken data.

Each panel is replayed a period at a time. Every period is put to the guards as it is, and with each
kind of fault. The clean one is then published, held or not. Models train at the start and every
RETRAIN periods, and forecast without training in between.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.harness import markdown, put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting import forecast
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.ingest.tidy import tidy_settings, tidy_table
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.runs.guards import compare
from rollcast.forecasting.runs.surprise import MARGINS, Expectation, Margins
from rollcast.forecasting.series.columns import WIDE
from rollcast.forecasting.settings.data import DataSettings

RETRAIN, DRAWN = 60, 3
MODELS = ("theta", "ets", "seasonal_naive")
CLEAN, RISEN, DOUBLED = "clean", "last period up 90%", "last period doubled"
AS_ZEROS = "last period cut short, read as zeros"

# The data with each new period, and what was expected of that period.
Published = list[tuple[Panel, Expectation]]


@dataclass(frozen=True)
class Replay:
    """The last `periods` of a panel up to `end`."""

    name: str
    end: str
    periods: int

    def load(self) -> Panel:
        table = pd.read_csv(data_file(f"panels/{self.name}.csv.gz"))
        if "value" in table:
            table = table.loc[:, :"value"]
        *keys, time, _ = table.columns
        return ingest(DataSettings(keys=keys, time=[time]), table[table[time] <= self.end]).panel


REPORTED = [
    Replay("aus_retail", "2018-12-31", 120),
    Replay("us_retail", "2019-12-31", 120),
    Replay("beverages", "2017-12-31", 24),
    Replay("vn2", "2024-04-30", 52),
]
# Other panels, and the periods before the reported ones.
FITTING = [
    Replay("aus_retail", "2008-12-31", 60),
    Replay("us_retail", "2009-12-31", 60),
    Replay("beverages", "2015-12-31", 18),
    Replay("vn2", "2023-04-10", 45),
    Replay("hospital", "2100", 24),
    Replay("aus_tourism", "2100", 24),
    Replay("walmart_departments", "2100", 60),
]


def publications(replay: Replay, models: Sequence[str]) -> Published:
    panel, published = replay.load(), []
    for count, start in enumerate(range(panel.length - replay.periods, panel.length)):
        old = panel.holding(panel.values[:, :start])
        if count % RETRAIN == 0:
            started = old.take(old.counts > 0)
            options = tidy_settings(started) | {"models": models, "horizon": 1}
            forecaster = forecast(tidy_table(started), **options).forecaster
        live = old.take(old.live)
        ahead = forecaster.combine(forecaster.member_forecasts(live, 1), live)
        mean, low, high = np.full((3, len(old), 1), np.nan)
        mean[old.live], (low[old.live], high[old.live]) = ahead.mean, ahead.interval(WIDE)
        new = panel.holding(panel.values[:, : start + 1])
        published.append((new, Expectation(start, (mean,), mean - low, high - mean, gap=1)))
    return published


def _last_times(panel: Panel, factor: float | np.ndarray) -> Panel:
    values = panel.values.copy()
    values[:, -1] *= factor
    return panel.holding(values)


def _cut(panel: Panel, random: np.random.Generator) -> np.ndarray:
    """The series that a file loses when it ends after 30 to 80% of them."""
    return np.arange(len(panel)) >= random.uniform(0.3, 0.8) * len(panel)


_UNITS = (0.001, 0.01, 0.1, 10, 100, 1000)
FAULTS: dict[str, Callable[[Panel, np.random.Generator], Panel]] = {
    CLEAN: lambda panel, _: panel,
    RISEN: lambda panel, _: _last_times(panel, 1.9),
    DOUBLED: lambda panel, _: _last_times(panel, 2),
    "file cut short": lambda panel, random: panel.take(~_cut(panel, random)),
    "last period cut short": lambda p, random: _last_times(p, np.where(_cut(p, random), np.nan, 1)),
    AS_ZEROS: lambda panel, random: _last_times(panel, ~_cut(panel, random)),
    "new unit, last period": lambda panel, random: _last_times(panel, random.choice(_UNITS)),
    "new unit, throughout": lambda p, random: p.holding(p.values * random.choice(_UNITS)),
}


def _of_rows(expected: Expectation, rows: np.ndarray) -> Expectation:
    forecasts = (expected.forecasts[0][rows],)
    return replace(
        expected, forecasts=forecasts, below=expected.below[rows], above=expected.above[rows]
    )


def alone(published: Published) -> Published:
    """Series drawn at random from each period, as if each were a project of its own."""
    random, singles = np.random.default_rng(0), []
    for new, expected in published:
        going = np.flatnonzero(~np.isnan(new.values[:, -1] + expected.forecasts[0][:, 0]))
        drawn = random.choice(going, (DRAWN, 1))
        singles += [(new.take(row), _of_rows(expected, row)) for row in drawn]
    return singles


def held(published: Published, kind: str, margins: Margins = MARGINS) -> int:
    random, count = np.random.default_rng(0), 0
    for new, expected in published:
        old, delivered = new.holding(new.values[:, :-1]), FAULTS[kind](new, random)
        aligned = _of_rows(expected, delivered.rows_in(new.ids))
        options = {"absent_is_zero": kind == AS_ZEROS, "margins": margins}
        count += bool(compare(old, delivered, aligned, **options).faults)
    return count


def report(models: Sequence[str]) -> pd.DataFrame:
    counts = {}
    for replay in REPORTED:
        published = publications(replay, models)
        singles = alone(published)
        counts[replay.name] = {
            "periods": len(published),
            **{kind: held(published, kind) for kind in FAULTS},
            "periods of one series alone": len(singles),
            **{f"alone, {kind}": held(singles, kind) for kind in (CLEAN, DOUBLED)},
        }
    table = pd.DataFrame(counts)
    return table.assign(all=table.sum(axis=1)).reset_index(names="held")


def in_words(table: pd.DataFrame, models: Sequence[str]) -> str:
    count = table.set_index("held")["all"]
    fewest = count[[kind for kind in FAULTS if kind not in (CLEAN, RISEN)]].min()
    return (
        f"`python -m benchmarks.guards` replays {count['periods']} periods of {len(REPORTED)} "
        f"public panels with {', '.join(f'`{name}`' for name in models)}. The margins were chosen "
        f"on other periods.\nThe guards held {count[CLEAN]} of the clean periods. They held at "
        f"least {fewest} for each kind of injected doubling, truncation and change of unit.\n"
        f"Of {count['periods of one series alone']} periods of single series, they held "
        f"{count[f'alone, {CLEAN}']} when clean and {count[f'alone, {DOUBLED}']} when doubled. "
        "In an erratic series, a doubling can pass."
    )


def fit(models: Sequence[str]) -> pd.DataFrame:
    """The margins that hold at most 1 clean period in 200, with the fewest misses first.

    The fault is a rise of 90%, because whole numbers give a doubling away whatever the margins.
    """
    published = [pair for replay in FITTING for pair in publications(replay, models)]
    groups, rows = {"panels": published, "alone": alone(published)}, []
    for values in product((1, 1.5, 2), (0.01, 0.1), (3, 6)):
        margins = Margins(*values)
        shares = {
            f"{name}, {kind}": held(group, kind, margins) / len(group)
            for (name, group), kind in product(groups.items(), (CLEAN, RISEN))
        }
        rows.append(vars(margins) | shares)
    table = pd.DataFrame(rows)
    alarms, caught = table.filter(like=CLEAN).max(axis=1), table.filter(like=RISEN).sum(axis=1)
    return table.iloc[np.lexsort([-caught, np.maximum(alarms, 0.005)])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=",".join(MODELS), help="As in rollcast run.")
    parser.add_argument("--fit", action="store_true", help="Choose the margins, on other periods.")
    options = parser.parse_args()
    models = options.models.split(",")
    print(markdown(table := (fit if options.fit else report)(models)))
    if not options.fit:
        put_in_docs(guards=in_words(table, models))


if __name__ == "__main__":
    main()
