"""The planners' file of events, read and matched to the series that each line is about."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints, observed_mean, ratio
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.second_table import SideTable, Source, matching
from rollcast.forecasting.ingest.sources import NoRows
from rollcast.forecasting.ingest.spans import read_spans
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.launches import launches_of
from rollcast.forecasting.series.columns import ALL
from rollcast.forecasting.series.events import NEVER, Events
from rollcast.forecasting.settings.validation import suggestion
from rollcast.forecasting.tables.wording import quoted

KINDS = ["exclude", "launch", "replaces", "end", "cap", "floor"]
_STARTS, _LIMITS = ["launch", "replaces"], ["cap", "floor"]


def read_events(source: Source | None, panel: Panel, year_start: int) -> tuple[Panel, Events]:
    """The panel, with an empty row for each launch that is not in the data yet, and its events."""
    keys = panel.keys.head(0)
    lines = pd.DataFrame(columns=["kind", "from", "to", "like", "reason"], dtype=str)
    lines = lines.assign(value=np.empty(0), start=np.empty(0, int), stop=np.empty(0, int))
    launches = pd.DataFrame(columns=["row", "like", "line", "generation"], dtype=int)
    pairs = pd.DataFrame(columns=["line", "row"], dtype=int)
    if (file := _opened(source, panel)) is not None:
        keys, lines = file.keys(), _lines(file, year_start)
        added, launches = launches_of(file, keys, lines["like"].where(lines["kind"].isin(_STARTS)))
        panel = _extended(panel, added, launches.join(lines["start"], on="line"))
        pairs = matching(keys.mask(keys == ALL, ""), panel.keys)
        # What was over before the data begins may be about a series that has left it.
        over = np.where(lines["kind"] == "end", lines["start"], lines["stop"]) <= 0
        file.refuse_unknown(keys, ~np.isin(lines.index, pairs["line"]) & ~over, known=panel.keys)
    pairs = pairs.join(lines, on="line")
    launches = launches.join(lines.drop(columns="like"), on="line")
    launches = launches.assign(
        value=launches["value"].fillna(1), learns=launches["kind"] == "launch"
    )
    ends = np.full(len(panel), NEVER)
    ending, replaced = pairs[pairs["kind"] == "end"], launches[launches["kind"] == "replaces"]
    for rows, starts in ((ending["row"], ending["start"]), (replaced["like"], replaced["start"])):
        np.minimum.at(ends, rows.to_numpy(), starts.to_numpy())
    table = keys.join(lines[["kind", "from", "to", "value", "like", "reason"]].add_prefix("event_"))
    excluded, limits = pairs[pairs["kind"] == "exclude"], _limits(keys, pairs, panel.keys)
    return panel, Events(excluded, launches, ends, *limits, table, _findings(lines))


def _findings(lines: pd.DataFrame) -> tuple[Finding, ...]:
    counts = {kind: count for kind in KINDS if (count := int((lines["kind"] == kind).sum()))}
    said = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    return (Finding("events", len(lines), f"Events in use: {said}.", counts),) if counts else ()


def _opened(source: Source | None, panel: Panel) -> SideTable | None:
    try:
        return None if source is None else SideTable(source, panel)
    except NoRows:
        return None


def _lines(file: SideTable, year_start: int) -> pd.DataFrame:
    kind = file.require("event_kind", "event", "kind").texts().str.lower()
    if (unknown := ~kind.isin(KINDS)).any():
        word = kind[unknown][0]
        file.refuse_any(unknown, f"has the kind {quoted(word)}. {suggestion(word, KINDS)}")
    first = read_spans(file, file.require("event_from", "from"), year_start)
    last = read_spans(file, file.optional("event_to", "to"), year_start)
    given = file.optional("event_value", "value")
    value = np.full(len(kind), np.nan) if given is None else file.numbers(given)
    percent = file.percentages(given)
    like, reason = file.texts("event_like", "like"), file.texts("event_reason", "reason")
    undated, endless = (np.asarray(span["text"] == "") for span in (first, last))
    start = np.where(undated, -NEVER, first["start"])
    stop = np.where(endless, NEVER, last["stop"])
    starts, limits = kind.isin(_STARTS), kind.isin(_LIMITS)
    for faulty, problem in (
        (undated & ~limits, "has no 'from'. Give its first period."),
        (endless & (kind == "exclude"), "has no 'to'. Give its last period, which may be 'from'."),
        (stop <= start, "ends before it starts. Correct 'from' or 'to'."),
        (~endless & (starts | (kind == "end")), "has a 'to', which its kind lacks. Empty it."),
        (limits & np.isnan(value), "has no value. Give the limit for one period."),
        (limits & ~np.isnan(percent), "is a percentage. Give the limit for one period."),
        (starts & (like == ""), "has no 'like'. Name the series whose history it takes."),
        (starts & (value <= 0), "has a value of zero or less. Give a factor, such as 0.5."),
        (~starts & (like != ""), "has a 'like', which only launch and replaces take. Empty it."),
        (~starts & ~limits & ~np.isnan(value), "has a value, which its kind lacks. Empty it."),
    ):
        file.refuse_any(np.asarray(faulty), problem)
    value = np.where(np.isnan(percent), value, percent / 100)
    texts = {
        "kind": kind,
        "from": first["text"],
        "to": last["text"],
        "like": like,
        "reason": reason,
    }
    return pd.DataFrame(texts).assign(value=value, start=start, stop=stop)


def _limits(
    keys: pd.DataFrame, pairs: pd.DataFrame, known: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The `limits`, `joint_limits` and `joint_keys` of Events."""
    limits = pairs[pairs["kind"].isin(_LIMITS)]
    caps, value = limits["kind"] == "cap", limits["value"]
    limits = limits[["line", "row", "start", "stop"]].assign(
        low=value.mask(caps, -np.inf), high=value.where(caps, np.inf)
    )
    summed = (keys == ALL).to_numpy(bool)[limits["line"]]
    joint = limits[summed.any(axis=1)].reset_index(drop=True)
    totals = known.iloc[joint["row"]].reset_index(drop=True).mask(summed[summed.any(axis=1)], ALL)
    # Floors come first, so that a cap has the last word.
    by = [joint["high"] < np.inf, joint["line"], *(totals[name] for name in totals)]
    joint["group"] = joint.groupby(by).ngroup()
    joint_keys = totals.iloc[np.unique(joint["group"], return_index=True)[1]]
    return limits[~summed.any(axis=1)], joint, joint_keys


def _extended(panel: Panel, added: pd.DataFrame, launches: pd.DataFrame) -> Panel:
    """With rows for the added series. A launch takes the drivers of its like where it has none."""
    if launches.empty:
        return panel

    def padded(values: Floats) -> Floats:
        return np.vstack([values, np.full((len(added), values.shape[1]), np.nan)])

    drivers = {name: padded(driver) for name, driver in panel.drivers.items()}
    for _, generation in launches.groupby("generation"):
        for driver in drivers.values():
            _lend(driver, *(generation[name].to_numpy() for name in ("row", "like", "start")))
    keys = pd.concat([panel.keys, added], ignore_index=True)
    return replace(panel, values=padded(panel.values), keys=keys, drivers=drivers)


def _lend(driver: Floats, rows: Ints, likes: Ints, starts: Ints) -> None:
    """A borrowed history goes with its lender's drivers, whatever a table says of those periods.

    A price is brought to the series' own level, or the difference would pass for a change.
    """
    own, like = driver[rows], driver[likes]
    level = ratio(observed_mean(own + 0 * like, axis=1), observed_mean(like + 0 * own, axis=1))
    level = np.where((like == 0).any(axis=1) | ~(level > 0), 1, level)
    before = (np.arange(driver.shape[1]) < starts[:, None]) & ~np.isnan(like)
    driver[rows] = np.where(np.isnan(own) | before, like * level[:, None], own)
