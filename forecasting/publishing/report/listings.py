"""The page's lists: attention, overrides and the budget. Each line links to its series."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.planning.overrides import FOLLOWS
from rollcast.forecasting.publishing.attention import REASONS
from rollcast.forecasting.publishing.report.figures import chance
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import ALL, amount, find_rows

ATTENTION_SHOWN = 15
LINES_SHOWN = 1000
# The reason "fallback" names models, which planners need not know.
TITLES = {kind: reason.title for kind, reason in REASONS.items()} | {"fallback": "Simpler method"}
_FALLBACK = "Some of the usual methods could not be used for this series."


@dataclass(frozen=True, eq=False)
class Listing:
    """`lines` has the columns row, series and link among its own. `count` includes those cut."""

    lines: pd.DataFrame
    count: int


def linked(result: Result, rows: Ints) -> pd.DataFrame:
    """A link names keys, and so leads to the same series in next month's report."""
    keys = result.panel.keys.iloc[rows].reset_index(drop=True)
    pairs = [[(k, v) for k, v in zip(keys, each, strict=True) if v != ALL] for each in keys.values]
    whole = "Total" if result.key_columns else result.value_name
    names = [" / ".join(key for _, key in each) or whole for each in pairs]
    links = ["#?" + urlencode(each) for each in pairs]
    return pd.DataFrame({"row": rows, "series": names, "link": links})


def attention(views: Views) -> Listing:
    listed = _concerns(views)
    first = listed["row"].unique()[:ATTENTION_SHOWN]
    shown = listed.set_index("row").loc[first, ["reason", "detail"]]
    lines = linked(views.result, shown.index.to_numpy()).join(shown.reset_index(drop=True))
    return Listing(lines, sum(views.summary.attention.counts.values()))


def _concerns(views: Views) -> pd.DataFrame:
    listed = views.summary.attention.listed
    detail = listed["detail"].mask(listed["kind"] == "fallback", _FALLBACK)
    return listed.assign(reason=listed["kind"].map(TITLES), detail=detail)


def overrides(result: Result) -> Listing:
    """The forecasts that planners changed themselves, the largest change first."""
    if "override_reason" not in result.table:
        return Listing(linked(result, np.empty(0, int)), 0)
    own = result.table[result.table["override_reason"].fillna(FOLLOWS) != FOLLOWS]
    table = own.loc[(own["forecast"] - own["model_forecast"]).abs().nlargest(LINES_SHOWN).index]
    lines = linked(result, find_rows(result.panel, table)).assign(
        period=result.panel.timeline.names(pd.Index(table["period"])),
        **{k: table[k].to_numpy() for k in ("override_reason", "model_forecast", "forecast")},
    )
    return Listing(lines, len(own))


def override_reasons(result: Result, rows: Ints) -> dict[int, list[str]]:
    """By position in `rows`, the reason for each step of the series that have any."""
    if "override_reason" not in result.table:
        return {}
    places = pd.Index(np.flatnonzero(result.panel.live)).get_indexer(pd.Index(rows))
    cells = places[:, None] * result.horizon + np.arange(result.horizon)
    reasons = result.table["override_reason"].reindex(cells.ravel()).fillna("")
    steps = reasons.to_numpy().reshape(cells.shape).tolist()
    return {place: said for place, said in enumerate(steps) if any(said)}


def budget_lines(result: Result) -> pd.DataFrame:
    """`Result.budget` with each line's row in place of its keys."""
    if (table := result.budget).empty:
        return pd.DataFrame(columns=["row", "span", "budget", "forecast", "gap", "chance"])
    # A column that a key shares its name with was given a suffix.
    lines = table.drop(columns=result.key_columns).rename(columns=lambda name: name.rstrip("_"))
    return lines.assign(row=find_rows(result.panel, table))


def budget(result: Result) -> Listing:
    """The widest gap first."""
    every = budget_lines(result)
    lines = every.sort_values("gap", key=abs, ascending=False, kind="stable").head(LINES_SHOWN)
    rows = lines.pop("row").to_numpy(int)
    return Listing(linked(result, rows).join(lines.reset_index(drop=True)), len(every))


def said_of_rows(views: Views, budget: Listing) -> dict[int, list[str]]:
    """The same lines as sentences, for the view of each series."""
    said: dict[int, list[str]] = {}
    for line in _concerns(views).to_dict("records"):
        said.setdefault(line["row"], []).append(f"{line['reason']}: {line['detail']}")
    for line in budget.lines.dropna(subset="forecast").to_dict("records"):
        said.setdefault(line["row"], []).append(
            f"Budget for {line['span']}: {amount(line['budget'])}, against a forecast of "
            f"{amount(line['forecast'])}. The chance of reaching it is {chance(line['chance'])}."
        )
    return said
