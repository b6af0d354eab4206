"""What is said in words about each series: its end, a late actual, and the planners' events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints, first_and_last
from rollcast.forecasting.ingest.second_table import matching
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.series.columns import ALL, amount
from rollcast.forecasting.timeline import Timeline

_EVENTS = {
    "exclude": "The forecast ignores the actuals{when}.",
    "launch": "Launch{when}, modelled on {like}.",
    "replaces": "Replaces {like}{when}.",
    "end": "No longer sold{when}.",
    "cap": "At most {value} a period{when}.",
    "floor": "At least {value} a period{when}.",
}


def notes(views: Views, rows: Ints, said: Mapping[int, Sequence[str]]) -> dict[int, list[str]]:
    """By position in `rows`. `said` is by the panel's row, and comes last."""
    own, found = rows[rows < len(views.result.panel)], dict[int, list[str]]()
    places = {row: place for place, row in enumerate(rows.tolist())}
    listed = ((row, text) for row, texts in said.items() if row in places for text in texts)
    for row, text in (*_silences(views, own), *_events(views, own), *listed):
        found.setdefault(places[row], []).append(text)
    return found


def _silences(views: Views, rows: Ints) -> Iterator[tuple[int, str]]:
    panel = views.result.panel
    silent = rows[np.isnan(panel.values[rows, -1]) | ~panel.live[rows]]
    known = ~np.isnan(panel.values[silent])
    for row, last, begun in zip(silent, first_and_last(known)[1], known.any(axis=1), strict=True):
        latest = f"Its last actual is for {panel.timeline.name(last)}."
        if not begun:
            yield row, "It has no actuals yet."
        else:
            yield row, latest if panel.live[row] else f"This series has ended. {latest}"


def _events(views: Views, rows: Ints) -> Iterator[tuple[int, str]]:
    if (table := views.result.workings.tables.get("events")) is None or table.empty:
        return
    known = views.result.panel.keys.iloc[rows].reset_index(drop=True)
    keys, lines = table[known.columns], table.to_dict("records")
    texts = [_worded(line, views.result.panel.timeline) for line in lines]
    joint = (keys == ALL).any(axis=1).to_numpy()
    for line, place in matching(keys.mask(keys == ALL, ""), known)[["line", "row"]].to_numpy():
        shared = joint[line] and lines[line]["event_kind"] in ("cap", "floor")
        yield rows[place], "For a total that it counts towards: " * int(shared) + texts[line]


def _worded(line: Mapping[Any, Any], timeline: Timeline) -> str:
    ends = {"from": line["event_from"], "to": line["event_to"]}
    when = "".join(f" {word} {_period(text, timeline)}" for word, text in ends.items() if text)
    text = _EVENTS[line["event_kind"]].format(
        when=when, like=line["event_like"], value=amount(line["event_value"])
    )
    return text + (f" Reason: {line['event_reason']}" if line["event_reason"] else "")


def _period(text: str, timeline: Timeline) -> str:
    """An event's table holds a moment, or the name of a month, a quarter or a year."""
    if ":" not in text:
        return text.replace("M", "-")
    return timeline.name(timeline.columns(pd.DatetimeIndex([text]))[0])
