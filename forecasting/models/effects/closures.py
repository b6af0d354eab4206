"""Flags and holidays that have always meant that nothing is sold."""

from collections.abc import Iterator

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.calendars import HOLIDAY, calendar_table
from rollcast.forecasting.series.usual import with_expected_future

# Minus the log of the chance that so many zeros are a coincidence: one in 8,000.
EVIDENCE = 9
# A shop that is marked as closed sometimes has a sale booked.
SLIPS = 0.02
# A rule that holds for this share of the series holds for those that have not yet broken it.
NEARLY_ALL = 0.9


def rule_names(chosen: State, panel: Panel) -> list[list[str]]:
    """Each rule is a column, and whether it closes when `off`, when `on`, or as a `day`."""
    rules = [[name, when] for name in chosen["kinds"] for when in ("off", "on")]
    if panel.timeline.frequency in ("hourly", "daily"):
        rules += [[name, "day"] for name in chosen["calendar"] if name.startswith(HOLIDAY)]
    return rules


def _chances(rules: list[list[str]], kinds: State, panel: Panel, steps: int) -> Iterator[Floats]:
    """For each rule, whether it applies in each period. For a flag with no plan, the chance."""
    span = panel.length + steps
    for name, when in rules:
        if when == "day":
            places, table = calendar_table(panel, [name], span)
            yield table[places if len(table) > 1 else slice(None), :, 0].clip(0, 1)
        elif name in panel.drivers:
            driver = with_expected_future(panel.drivers[name], kinds[name], panel, steps)
            past = driver[:, : panel.length]
            is_flag = ((past == 0) | (past == 1) | np.isnan(past)).all(axis=1, keepdims=True)
            on = np.where(is_flag, driver.clip(0, 1), driver != 0)
            yield np.where(np.isnan(driver), 0, on if when == "on" else 1 - on)
        else:
            yield np.zeros((1, span))


def closure_evidence(rules: list[list[str]], kinds: State, panel: Panel) -> Floats:
    """(series, rules). Minus infinity where a series sold in spite of the rule."""
    known, zero = ~np.isnan(panel.values), panel.values == 0
    evidence = np.zeros((len(panel), len(rules)))
    for rule, chance in enumerate(_chances(rules, kinds, panel, 0)):
        applies = (chance == 1) & known
        count, zeros = applies.sum(axis=1), (applies & zero).sum(axis=1)
        others, other_zeros = panel.counts - count, zero.sum(axis=1) - zeros
        # Zeros in a row have one cause, such as an empty shelf, so they count once.
        spells = applies[:, 0] + (applies[:, 1:] & ~applies[:, :-1]).sum(axis=1)
        surprise = -spells * np.log((other_zeros + 1) / (others + 1))
        evidence[:, rule] = np.where(zeros >= (1 - SLIPS) * count, surprise, -np.inf)
    return evidence


def closing_rules(evidence: Floats) -> tuple[Bools, Bools]:
    """Which rules hold for each series, and which for a series that has no history yet."""
    broken, kept = np.isinf(evidence), evidence > 0
    share = ratio(kept.sum(axis=0), (kept | broken).sum(axis=0))
    # Series share their bad days, so a panel holds less evidence than the sum of its series.
    pooled = evidence.clip(0).sum(axis=0) / np.sqrt(kept.sum(axis=0).clip(1))
    common = (share >= NEARLY_ALL) & (pooled > EVIDENCE)
    return (evidence > EVIDENCE) | (common & ~broken), common


def open_share(
    rules: list[list[str]], holds: Bools, kinds: State, panel: Panel, steps: int
) -> Floats:
    """(series, time + steps): 0 where a rule that `holds` for the series applies, and else 1."""
    share = np.ones((len(panel), panel.length + steps))
    for own, chance in zip(holds.T, _chances(rules, kinds, panel, steps), strict=True):
        share = np.minimum(share, 1 - own[:, None] * chance)
    return share
