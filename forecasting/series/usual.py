"""What kind of thing a driver is, and the level at which it has no effect worth naming."""

import re
from typing import Literal

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.panel import Panel

Kind = Literal["price", "event", "level"]

_PRICE = re.compile(
    r"pri[cj]s|price|preis|prix|precio|pre[cç]o|prezzo|(?<![a-z])pris(?![a-z])", re.I
)
_OF_ANOTHER = re.compile(r"comp|rival|other|market|fuel|gas|oil|index|relative", re.I)
_PROMOTION = re.compile(r"promo|deal|discount|markdown|coupon|feature|display|rabatt", re.I)
# Each value of a category is a driver of its own, named as in promo_type=leaflet.
CATEGORY = "="
NO_CATEGORY = ("", "-", "0", "false", "n", "n/a", "na", "nan", "no", "none", "null")
# An event is off at least this often.
EVENT_OFF_SHARE = 0.25
# Shoppers get used to a price. After this share of a year, or these periods, an old one
# counts half.
PRICE_MEMORY, MIN_PRICE_MEMORY = 0.2, 4
MAX_PHASES = 24


def kind_of(name: str, past: Floats) -> Kind:
    """From a driver's name, and its (series or 1, time) values in the history."""
    known, off = (~np.isnan(past)).sum(), (past == 0).sum()
    if CATEGORY in name:
        return "event"
    amounts = not (past < 0).any() and ((past > 0) & (past != 1)).any()
    if amounts and _PRICE.search(name) and not _PROMOTION.search(name):
        return "price"
    return "event" if off >= EVENT_OFF_SHARE * known else "level"


def expected_sign(name: str, kind: Kind) -> int:
    """-1 for a series' own price, 1 for a promotion, and 0 where the name does not say."""
    if _OF_ANOTHER.search(name) or CATEGORY in name:
        return 0
    return -1 if kind == "price" else int(bool(_PROMOTION.search(name)))


def log_price(driver: Floats) -> Floats:
    """A price of zero is no price."""
    return np.log(np.where(driver > 0, driver, np.nan))


def usual_log_price(driver: Floats, panel: Panel) -> Floats:
    """For each period of the history, the mean of the prices so far, recent ones weighing most."""
    from scipy.signal import lfilter

    logs = log_price(driver[:, : panel.length])
    known = ~np.isnan(logs)
    kept = 0.5 ** (1 / max(PRICE_MEMORY * max(panel.timeline.cycles, default=0), MIN_PRICE_MEMORY))
    sums, weights = (lfilter([1], [1, -kept], x, axis=1) for x in (np.nan_to_num(logs), known))
    return ratio(sums, weights)


def usual_level(driver: Floats, kind: Kind, panel: Panel) -> Floats:
    """(series or 1, 1), from the history alone: the recent price, no event, or else the mean."""
    if kind == "price":
        return np.exp(usual_log_price(driver, panel)[:, -1:])
    if kind == "event":
        return np.zeros((len(driver), 1))
    return observed_mean(driver[:, : panel.length], axis=1)[:, None]


def with_expected_future(driver: Floats, kind: Kind, panel: Panel, steps: int) -> Floats:
    """(series or 1, time + steps). Where nothing is planned, what is usual for the time of year."""
    span = panel.length + steps
    driver = driver[:, :span]
    if driver.shape[1] == span and not np.isnan(driver[:, panel.length :]).any():
        return driver
    driver = np.pad(driver, ((0, 0), (0, span - driver.shape[1])), constant_values=np.nan)
    rows = np.flatnonzero(np.isnan(driver[:, panel.length :]).any(axis=1))
    past, plan = np.hsplit(driver[rows], [panel.length])
    usual = usual_level(past, kind, panel) if kind == "price" else _seasonal(past, panel, steps)
    driver[rows, panel.length :] = np.where(np.isnan(plan), usual, plan)
    return driver


def _seasonal(past: Floats, panel: Panel, steps: int) -> Floats:
    """The last year's mean, and each cycle's pattern as far as that stands out from noise."""
    cycles, length = panel.timeline.cycles, past.shape[1]
    recent = observed_mean(past[:, -round(max(cycles, default=12)) :], axis=1)[:, None]
    expected = np.where(np.isnan(recent), observed_mean(past, axis=1)[:, None], recent)
    left, known = past - observed_mean(past, axis=1)[:, None], ~np.isnan(past)
    for cycle in (cycle for cycle in cycles if cycle <= length):
        count = min(round(cycle), MAX_PHASES)
        phase = (np.arange(length + steps) * count // cycle % count).astype(int)
        members = (phase[:length, None] == np.arange(count)).astype(float)
        means = np.nan_to_num(ratio(np.nan_to_num(left) @ members, known @ members))
        pattern = means[:, phase]
        left = left - pattern[:, :length]
        noise = ratio(np.nansum(left**2, axis=1), np.maximum(known.sum(axis=1) - count, 0))
        signal = ((known @ members) * means**2).sum(axis=1) / max(count - 1, 1)
        trust = np.nan_to_num(1 - ratio(noise, signal)).clip(0)[:, None]
        expected = expected + trust * pattern[:, length:]
    return expected.clip(*(f.reduce(past, axis=1, keepdims=True) for f in (np.fmin, np.fmax)))
