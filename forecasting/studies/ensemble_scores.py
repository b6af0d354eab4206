"""What the ensemble study's trials show: errors by filter, the random control, and the winners."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.ensemble.filters import FILTERS, UNFILTERED, MemberForecasts
from rollcast.forecasting.studies.ensemble import Trial, Variant
from rollcast.forecasting.studies.holdout import PROTOCOLS, Holdout, Protocol

RANDOM = "random"
# Each search tries as many random picks as there are real filters.
RANDOM_SEARCHES = 20
RANDOM_PICKS = RANDOM_SEARCHES * (len(FILTERS) - 1)


@dataclass(frozen=True, eq=False)
class Results:
    """One series' trials."""

    holdout: Holdout
    forecasts: Mapping[Trial, MemberForecasts]
    seed: int

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each protocol, interpolation, number of points and filter.

        `picked_by` is the error that variants are ranked by: on the test part under the paper's
        protocol, on validation otherwise. `beats_random` is the share of worse random picks.
        """
        return pd.DataFrame(
            row for trial in self.forecasts if trial.part == "test" for row in self._rows(trial)
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each protocol, the test RMSE of what it picks among each kind of variant."""
        return pd.DataFrame(self._summary(protocol) for protocol in PROTOCOLS)

    def ranked(self, protocol: Protocol) -> pd.DataFrame:
        """The protocol's variants and filters, its favourite first."""
        scores = self.scores
        rows = scores[(scores["protocol"] == protocol) & (scores["filter"] != RANDOM)]
        return rows.sort_values("picked_by", kind="stable")

    def plot(self) -> Figure:
        """The three forecasts that each protocol picks, with their members' spread."""
        figure = Figure(figsize=(15, 7), layout="constrained")
        holdout, periods = self.holdout, self.holdout.panel.periods
        tested = periods[holdout.cut :]
        grid = figure.subplots(len(PROTOCOLS), 3, sharex=True, sharey=True)
        for panes, protocol in zip(grid, PROTOCOLS, strict=True):
            for axes, row in zip(panes, self.ranked(protocol).to_dict("records"), strict=False):
                variant = Variant(row["interpolation"], row["points"])
                one = self.forecasts[Trial(protocol, "test", variant)]
                kept = one.kept(row["filter"])
                mean, spread = one.mean(kept), one.spread(kept)
                axes.plot(periods, holdout.panel.values[0], color="0.6", label="actual")
                axes.plot(
                    tested, one.mean(one.survivors), linewidth=1, color="C1", label="unfiltered"
                )
                axes.plot(tested, mean, linewidth=1, color="C0", label="kept")
                axes.fill_between(tested, mean - spread, mean + spread, alpha=0.25, label="spread")
                axes.set_title(f"{protocol}: {_described(row)}\ntest RMSE {row['rmse']:.4f}")
        grid[0, 0].legend(loc="upper left")
        figure.suptitle(holdout.name, parse_math=False)
        return figure

    def _rmse(self, trial: Trial, picks: list[Ints]) -> Floats:
        means = np.array([self.forecasts[trial].mean(members) for members in picks])
        return self.holdout.rmse(means, start=trial.periods(self.holdout).start)

    def _filtered(self, trial: Trial) -> list[Ints]:
        return [self.forecasts[trial].kept(name) for name in FILTERS]

    def _random(self, trial: Trial) -> list[Ints]:
        """As many members as a filter keeps. The draws are the same in validation and test."""
        one, rng = self.forecasts[trial], np.random.default_rng(self.seed)
        orders = rng.random((RANDOM_PICKS, len(one.paths)))[:, one.survivors].argsort(axis=1)
        return list(one.survivors[orders[:, : one.quota()]])

    def _rows(self, trial: Trial) -> list[dict[str, Any]]:
        one, judge = self.forecasts[trial], _judge(trial)
        filtered, random = self._filtered(trial), self._random(trial)
        chance = self._rmse(trial, random)
        shared: dict[str, Any] = {"series": self.holdout.name, "protocol": trial.protocol}
        shared |= trial.variant._asdict() | {"diverged": one.diverged}

        def row(name: str, picks: list[Ints], rmse: float) -> dict[str, Any]:
            spread = np.mean([one.spread(members) for members in picks]) / self.holdout.unit
            return shared | {"filter": name, "kept": len(picks[0]), "rmse": rmse, "spread": spread}

        errors, judged = self._rmse(trial, filtered), self._rmse(judge, self._filtered(judge))
        return [
            row(name, [members], rmse) | {"picked_by": by, "beats_random": np.mean(rmse < chance)}
            for name, members, rmse, by in zip(FILTERS, filtered, errors, judged, strict=True)
        ] + [row(RANDOM, random, chance.mean())]

    def _summary(self, protocol: Protocol) -> dict[str, Any]:
        ranked, holdout = self.ranked(protocol), self.holdout
        plain, whole = ranked["interpolation"] == "none", ranked["filter"] == UNFILTERED
        kinds = {
            "plain": plain & whole,
            "interpolated": ~plain & whole,
            "filtered": plain & ~whole,
            "both": ~plain & ~whole,
        }
        naive = holdout.seasonal_naive(holdout.cut, holdout.panel.length - holdout.cut)
        return {
            "series": holdout.name,
            "protocol": protocol,
            **{kind: ranked["rmse"][rows].iloc[0] for kind, rows in kinds.items()},
            "both_random": self._random_search(protocol),
            "seasonal_naive": float(holdout.rmse(naive, start=holdout.cut)),
            "both_picks": _described(ranked[kinds["both"]].iloc[0]),
        }

    def _random_search(self, protocol: Protocol) -> float:
        """The test RMSE of the search behind `both`, had each filter picked at random."""
        trials = [
            trial
            for trial in self.forecasts
            if (trial.protocol, trial.part) == (protocol, "test") and trial.variant.points
        ]
        tested, judged = (
            np.hstack([self._rmse(t, self._random(t)).reshape(RANDOM_SEARCHES, -1) for t in some])
            for some in (trials, map(_judge, trials))
        )
        winners = np.nan_to_num(judged, nan=np.inf).argmin(axis=1)
        return float(tested[np.arange(RANDOM_SEARCHES), winners].mean())


def _judge(trial: Trial) -> Trial:
    """The trial whose errors decide whether this one is picked."""
    return trial if trial.protocol == "paper" else trial._replace(part="validation")


def _described(row: Any) -> str:
    curve = f"{row['interpolation']} {row['points']}" if row["points"] else "plain"
    return f"{curve}, {'unfiltered' if row['filter'] == UNFILTERED else row['filter']}"
