"""Business panels with their drivers, cut at a date, and the scores of a forecast of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.panels import SEASONS, data_file
from benchmarks.peers import BOUNDS

MIN_OBSERVATIONS = 24
ROLES = ["series", "period", "value"]
# Each panel's step and horizon.
PANELS = {
    "rossmann": ("D", 28),
    "walmart_departments": ("7D", 13),
    "juice": ("7D", 13),
    "beverages": ("MS", 6),
    "vn2": ("7D", 13),
    "nn5": ("D", 56),
    "us_retail": ("MS", 12),
}


@dataclass(frozen=True)
class BusinessCase:
    """A panel and the last period that the models see. `sample` keeps that many series."""

    panel: str
    cutoff: str
    sample: int | None = None

    @property
    def name(self) -> str:
        return f"{self.panel} {self.cutoff}"

    @property
    def horizon(self) -> int:
        return PANELS[self.panel][1]

    @property
    def drivers(self) -> list[str]:
        return list(self.table.columns.drop(ROLES))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for every scored series and period, from its start to the end of the horizon."""
        table = pd.read_csv(
            data_file(f"panels/{self.panel}.csv.gz"), parse_dates=["period"], dtype={"series": str}
        )
        # Whether an item will be in stock is not known ahead.
        table = table.drop(columns="in_stock", errors="ignore")
        step = PANELS[self.panel][0]
        end = pd.date_range(self.cutoff, periods=self.horizon + 1, freq=step)[-1]
        seen = table[table["value"].notna() & (table["period"] <= end)]
        past = (seen["period"] <= self.cutoff).groupby(seen["series"])
        scored = (past.sum() >= MIN_OBSERVATIONS) & ~past.all()
        starts = seen.groupby("series")["period"].min()[scored]
        if self.sample and self.sample < len(starts):
            starts = starts.sample(self.sample, random_state=0).sort_index()
        grid = pd.concat(
            pd.DataFrame({"series": name, "period": pd.date_range(start, end, freq=step)})
            for name, start in starts.items()
        )
        table = grid.merge(table, how="left")
        # A period without a row keeps the plan of the one before.
        drivers = list(table.columns.drop(ROLES))
        return table.assign(**table.groupby("series")[drivers].ffill())

    @property
    def given(self) -> pd.DataFrame:
        """What a tool sees: the rows after the cutoff hold drivers and no value."""
        past = self.table["period"] <= self.cutoff
        given = self.table.assign(value=self.table["value"].where(past))
        return given if self.drivers else given[past]

    def scores(self, forecasts: pd.DataFrame) -> dict[str, float]:
        """RMSSE and scaled quantile loss, averaged over series, and the 80% interval's coverage."""
        past = self.table["period"] <= self.cutoff
        history = self.table[past].groupby("series")["value"]
        season = SEASONS[PANELS[self.panel][0]]
        lag = season if history.count().median() >= 1.5 * season else 1
        changes, series = history.diff(lag), self.table["series"][past]
        squared = (changes**2).groupby(series).mean()
        absolute = changes.abs().groupby(series).mean()

        actuals = self.table.loc[~past, ROLES].dropna()
        both = actuals.merge(forecasts, how="left", on=["series", "period"])
        # A series that a tool has retired counts as forecast at zero.
        both = both.fillna(dict.fromkeys(["forecast", *BOUNDS], 0))
        misses = {level: both["value"] - both[bound] for bound, level in BOUNDS.items()}
        pinball = sum(np.maximum(q * miss, (q - 1) * miss) for q, miss in misses.items())
        errors = pd.DataFrame(
            {"squared": (both["value"] - both["forecast"]) ** 2, "pinball": pinball / len(BOUNDS)}
        )
        errors = errors.groupby(both["series"]).mean()
        return {
            "rmsse": np.sqrt(errors["squared"] / squared[squared > 0]).mean(),
            "quantile_loss": (errors["pinball"] / absolute[absolute > 0]).mean(),
            "coverage_80": both["value"].between(both["lo_80"], both["hi_80"]).mean(),
        }


def _cases(**cutoffs: str) -> list[BusinessCase]:
    return [BusinessCase(panel, day) for panel, days in cutoffs.items() for day in days.split()]


REPORTED = _cases(
    rossmann="2015-07-03 2014-12-07",
    walmart_departments="2012-07-27",
    juice="1992-07-02 1992-04-02",
    beverages="2017-06-01",
    vn2="2024-01-08",
    nn5="1998-03-22",
    us_retail="2021-09-01 2020-12-01",
)
# For tuning. Each horizon ends before the first reported one of its panel begins.
EARLIER = _cases(
    rossmann="2014-11-09 2014-07-06 2014-04-06",
    walmart_departments="2012-04-27 2011-10-28",
    juice="1992-01-02 1991-10-03",
    beverages="2016-12-01 2016-06-01",
    vn2="2023-10-09 2023-01-09",
    nn5="1998-01-25 1997-11-30",
    us_retail="2018-12-01 2009-09-01",
)
