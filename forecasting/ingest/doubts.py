"""Labels that read as dates without an error, and yet may mean other dates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import Labels
from rollcast.forecasting.tables.table import Column, Table, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import quoted

_FISCAL_REMEDY = (
    "If a year from April to March is named for its start, give --year-starts 4; "
    "if for its end, --year-ends 3. For calendar years, give --year-starts 1."
)


def fiscal_years(labels: pd.Index, settings: DataSettings) -> pd.Index:
    """2021-22 as the one year for which the settings say that it is named."""
    if not (settings.year_starts or settings.year_ends):
        return labels
    first = pd.to_numeric(labels.str.extract(r"^(?:FY ?)?(\d{4})[-/]\d+$", expand=False))
    years = (first + bool(settings.year_ends)).astype("Int64").astype("str")
    return labels.where(first.isna(), years)


def settle(
    read: Labels,
    labels: pd.Index,
    codes: Ints,
    *,
    table: Table,
    columns: Sequence[Column],
    settings: DataSettings,
) -> Labels:
    """Read fiscal months and numbered quarters as the settings say, and refuse what is in doubt."""

    def first(marked: Bools) -> str:
        row = int(marked[codes].argmax())
        return f"{table.place(row)}: {quoted(labels[codes[row]])} in column {names(columns)}"

    if read.orders and (swapped := _swapped_by_a_spreadsheet(read, labels)).any():
        raise Refusal(
            f"{first(swapped)} may have day and month swapped: a spreadsheet converted the dates "
            "up to the 12th, and left the others as text. Import the original again, with its "
            "own order of dates."
        )
    if len(columns) == 2 and not (settings.year_starts or settings.year_ends):
        spans = np.asarray(labels.str.contains(r"^(?:FY ?)?\d{4}[-/]\d+ [^\W\d]{3}"))
        if spans.mean() > 0.5:
            raise Unsettled(f"{first(spans)} seems to count fiscal years.", _FISCAL_REMEDY)
    monthly = (read.units == "monthly") & ~np.isnat(read.stamps)
    if monthly.sum() < 2:
        return read
    # In the order in which the table first gives them.
    order = pd.unique(codes[monthly[codes]]) if len(columns) > 1 else np.flatnonzero(monthly)
    years, months = np.divmod(read.stamps[order].astype("M8[M]").astype(int) + 1970 * 12, 12)
    texts, words = labels[order], {word for column in columns for word in column.words}

    if not texts.str.contains(r"\d{4}").any() and _are_days(years % 100, months):
        if settings.frequency not in ("monthly", "yearly") or settings.aggregate:
            raise Unsettled(
                f"{first(monthly)} seems to be a day without its year.",
                "Save the dates with their years, or give --frequency monthly "
                "if it is a month and a year.",
            )
    elif _are_quarters(years, months) and not texts.str.contains("[A-Za-z]").any():
        if settings.frequency == "quarterly" or (not settings.frequency and "quarter" in words):
            return replace(
                _moved(read, order, 2 * months), units=np.where(monthly, "quarterly", read.units)
            )
        if not settings.frequency:
            raise Unsettled(
                f"{first(monthly)} may number a month or a quarter.",
                "Give --frequency monthly or quarterly.",
                {"frequency": "quarterly"},
            )
    elif settings.year_starts:
        return _moved(read, order, 12 * (months + 1 < settings.year_starts))
    elif settings.year_ends:
        return _moved(read, order, -12 * (months + 1 > settings.year_ends))
    elif _wrap_within_years(years, months) or _name_fiscal_months(texts, words):
        choice = {"year_starts": int(months[years == years.max()][0]) + 1}
        raise Unsettled(f"{first(monthly)} seems to count fiscal years.", _FISCAL_REMEDY, choice)
    return read


def _swapped_by_a_spreadsheet(read: Labels, labels: pd.Index) -> Bools:
    """The dates in ISO form, if all of them are up to the 12th and no other date is."""
    dated = ~np.isnat(read.stamps) & (read.units == "daily")
    converted = np.asarray(labels.str.match(r"\d{4}-\d\d-\d\d")) & dated
    days = np.asarray(pd.DatetimeIndex(read.stamps).day)
    split = len(set(days[converted])) > 1 and np.array_equal(converted, dated & (days <= 12))
    return converted & bool(split and (dated & ~converted).sum() > 2)


def _are_days(numbers: Ints, months: Ints) -> bool:
    """Whether Jan 05 is followed by Jan 06, where a month and year would be by Feb 05."""
    within_month = np.mean(np.diff(months) == 0) > 0.5
    several_months = bool(np.ptp(months)) and np.ptp(numbers) > 20
    days = numbers.min() > 0 and numbers.max() < 32
    return bool(within_month and days and (several_months or numbers.min() == 1))


def _are_quarters(years: Ints, months: Ints) -> bool:
    return set(months) == {0, 1, 2, 3} and len(months) > 5 and bool(np.ptp(years))


def _wrap_within_years(years: Ints, months: Ints) -> bool:
    """Whether January follows December in every year that has both."""
    runs = [months[years == year] for year in np.unique(years)]
    steps = [np.diff(run) for run in runs if 0 in run and 11 in run]
    return bool(steps) and all(-11 in step and (step % 12 == 1).all() for step in steps)


def _name_fiscal_months(texts: pd.Index, words: set[str]) -> bool:
    fiscal = {"fiscal", "year"} <= words or "fy" in words
    fiscal = fiscal or texts.str.contains("^FY", case=False).all()
    return bool(fiscal and texts.str.contains("[A-Za-z]{3}").all())


def _moved(read: Labels, positions: Ints, months: Ints) -> Labels:
    stamps = read.stamps.copy()
    stamps[positions] = stamps[positions].astype("M8[M]") + months.astype("m8[M]")
    return replace(read, stamps=stamps)
