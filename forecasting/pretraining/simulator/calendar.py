"""Holidays, the turn of the month, trading days and closed days."""

import numpy as np
import pandas as pd

from rollcast.forecasting.pretraining.simulator.draft import Draft

_DAYS = {"daily": 1, "weekly": 7, "monthly": 30, "quarterly": 91}


def holidays(draft: Draft) -> None:
    """Some keep their date, some their weekday, and some move by weeks, as Easter does."""
    if not (days := _DAYS.get(draft.timeline.frequency)):
        return
    rng, dates = draft.rng, _dates(draft)
    years = np.arange(dates[0].year, dates[-1].year + 1).astype(str).astype("M8[D]")
    rows, effects = draft.some(0.6 if days < 30 else 0.25), []
    for kind in rng.choice(["date", "weekday", "moving"], 6, p=[0.5, 0.25, 0.25]):
        falls = years + rng.integers(0, 365, 1).astype("m8[D]")
        if kind == "moving":
            falls += rng.integers(-17, 18, len(years)).astype("m8[D]")
        if kind != "date":
            falls = np.busday_offset(falls, 0, "forward", rng.choice(["Mon", "Thu", "Fri", "Sun"]))
        window = np.arange(rng.choice([1, 1, 3, 10]))
        columns = draft.timeline.columns((falls[:, None] - window.astype("m8[D]")).ravel())
        inside = columns[(columns >= 0) & (columns < draft.length)]
        effects.append(np.bincount(inside, minlength=draft.length) / np.sqrt(len(window) * days))
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 1, 10), 0.6)
    draft.logs[rows] += (size * draft.normal(rows, len(effects))) @ np.array(effects, np.float32)


def month_turns(draft: Draft) -> None:
    """Invoices at a month's end, or pay days at its start or middle."""
    if draft.timeline.frequency != "daily":
        return
    dates, rows = _dates(draft), draft.some(0.3)
    days = np.rint(draft.between(rows, 0, 1) ** 2 * 24) * draft.chance(rows, 0.4) + 1
    last = np.append(np.diff(dates.month) != 0, False)
    places = np.arange(draft.length)
    to_end = np.minimum.accumulate(np.where(last, places, 1e6)[::-1])[::-1] - places
    away = np.where(draft.chance(rows, 0.5), to_end, (dates.day.to_numpy() - days) % 31)
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 1, 40), 2)
    draft.logs[rows] += size * np.exp(-away / draft.scale(rows, 0.1, 5))


def trading_days(draft: Draft) -> None:
    """A month with five Saturdays sells more, or less."""
    if draft.timeline.frequency != "monthly":
        return
    rows, starts = draft.some(0.35), _dates(draft, extra=1).to_numpy().astype("M8[D]")
    weekdays = [np.busday_count(starts[:-1], starts[1:], mask) for mask in np.eye(7, dtype=int)]
    excess = np.float32(weekdays - np.mean(weekdays, axis=0))
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 0.3, 1.5), 0.025)
    draft.logs[rows] += (size * draft.normal(rows, 7)) @ excess


def closures(draft: Draft) -> None:
    """Hours, weekdays or months that are always closed."""
    season = draft.timeline.season
    if season < 4:
        return
    rows = draft.some(0.2 if draft.timeline.frequency in ("hourly", "daily") else 0.025)
    phase = (np.arange(draft.length) + np.floor(draft.between(rows, 0, season))) % season
    closed = phase < np.floor(draft.between(rows, 1, 1 + season * (0.3 if season < 8 else 0.65)))
    if draft.timeline.frequency == "hourly":
        day = (np.arange(draft.length) + np.floor(draft.between(rows, 0, 168))) // 24 % 7
        closed |= day < np.floor(draft.between(rows, 0, 2.5))
    draft.values[rows] *= ~closed


def _dates(draft: Draft, extra: int = 0) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(draft.timeline.labels(np.arange(draft.length + extra)))
