"""Period labels. A label's shape picks the format that pandas reads it with."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rollcast.forecasting.settings.data import DateOrder, Frequency
from rollcast.forecasting.tables.table import folded

Stamps = NDArray[np.datetime64]

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november desember",
    "januar februar marts april maj juni juli august september oktober november december",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad "
    "grudzień",
    "leden únor březen duben květen červen červenec srpen září říjen listopad prosinec",
    "tammikuu helmikuu maaliskuu huhtikuu toukokuu kesäkuu heinäkuu elokuu syyskuu lokakuu "
    "marraskuu joulukuu",
    "ocak şubat mart nisan may\u0131s haziran temmuz ağustos eylül ekim kas\u0131m aral\u0131k",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
)
# An abbreviation belongs to the first language that has it, and to one month only.
_MONTH_NUMBERS = {
    name[:letters]: f"{number:02}"
    for names in reversed(_MONTH_NAMES)
    for number, name in enumerate(names.split(), 1)
    for letters in (3, 4, None)
    if letters is None or f" {names}".count(f" {name[:letters]}") == 1
} | {"mrz": "03", "mrt": "03", "maerz": "03", "fevrier": "02", "aout": "08", "decembre": "12"}
QUARTER_WORDS = ("q", "qtr", "quarter", "quartal", "trimestre", "kwartaal", "kvartal")
_WORDS = (
    dict.fromkeys(("week", "wk", "kw", "cw"), "w")
    | dict.fromkeys(("p", "period", "periode"), "m")
    | dict.fromkeys(QUARTER_WORDS, "q")
)
# The unit of a label such as 2023M13: a year's total, or the last of thirteen periods.
THIRTEENTH = "thirteenth"
_IGNORED = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|fy")
_WITH_CLOCK = (
    r"^(?P<day>.*?)(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[a-z]{1,3}[sde]t)?(?:[+-]\d\d(?::?\d\d)?)?)?$"
)
# A span is named by its start: 2019-2020, or 2024-01-01/2024-01-07.
_RANGE = r"^((?:19|20)\d\d) ?[-/] ?(?:19|20)\d\d$|^(\d{4}-\d\d-\d\d) ?(?:/|-|to) ?\d{4}-\d\d-\d\d$"
# Beside 2020.09, the number 2020.1 is October. Beside 202010, 20209 is September.
# Beside 10.2021, the number 10.202 is in 2020.
_LOST_ZEROS = (
    (r"^\d{4}\.0\d$", r"^\d{4}\.1$", r"\00"),
    (r"^(19|20)\d\d1[0-2]$", r"^((?:19|20)\d\d)(\d)$", r"\10\2"),
    (r"^\d\d?\.(19|20)\d\d$", r"^\d\d?\.(19|20)\d$", r"\00"),
)
NUMBERED = r"(1[6-9]|2[01])\d\d(\d{2,4})?|0?[01]?\d\.(19|20)\d\d?"
# A ledger gives the month three digits, before or after the year.
_LEDGER = r"^((?:19|20)\d\d)\W?0(\d\d)$|^0(\d\d)\W((?:19|20)\d\d)$"

# In a shape, Y is four digits, n one or two, and b a month's name; q, w and m stand as written.
_FORMATS: dict[str, tuple[str, Frequency]] = {
    "Y": ("%Y", "yearly"),
    "Y q n": ("%Y %m", "quarterly"),
    "n q n": ("%y %m", "quarterly"),
    "q n Y": ("%m %Y", "quarterly"),
    "q n n": ("%m %y", "quarterly"),
    "Y n": ("%Y %m", "monthly"),
    "Y m n": ("%Y %m", "monthly"),
    "Y b": ("%Y %m", "monthly"),
    "n b": ("%y %m", "monthly"),
    "n Y": ("%m %Y", "monthly"),
    "m n Y": ("%m %Y", "monthly"),
    "b Y": ("%m %Y", "monthly"),
    "b n": ("%m %y", "monthly"),
    "Y w n": ("%G %V %u", "weekly"),
    "w n Y": ("%V %G %u", "weekly"),
    "Y n n": ("%Y %m %d", "daily"),
    "Y b n": ("%Y %m %d", "daily"),
    "Y n b": ("%Y %d %m", "daily"),
    "n b Y": ("%d %m %Y", "daily"),
    "n b n": ("%d %m %y", "daily"),
    "b n Y": ("%m %d %Y", "daily"),
    "b n n": ("%m %d %y", "daily"),
}
_BY_ORDER: dict[DateOrder, dict[str, tuple[str, Frequency]]] = {
    "day-first": {"n n Y": ("%d %m %Y", "daily"), "n n n": ("%d %m %y", "daily")},
    "month-first": {
        "n n Y": ("%m %d %Y", "daily"),
        "n n n": ("%m %d %y", "daily"),
        "n n": ("%m %y", "monthly"),
    },
    "year-first": {"n n n": ("%y %m %d", "daily"), "n n": ("%y %m", "monthly")},
}
_AMBIGUOUS = list(_BY_ORDER["month-first"])
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")


@dataclass(frozen=True)
class Labels:
    """Labels read as dates.

    Attributes:
        stamps: NaT where a label is unreadable.
        units: The length of period that each label names; a full date is "daily".
        orders: The date orders that fit equally well, where the order matters.
    """

    stamps: Stamps
    units: NDArray[Any]
    orders: list[DateOrder]


@lru_cache(maxsize=4096)
def month_number(text: str) -> int | None:
    number = _MONTH_NUMBERS.get(folded(text).rstrip("."))
    return int(number) if number else None


@lru_cache(maxsize=4096)
def is_period(text: str) -> bool:
    """Whether the text has the shape of a period. Many plain numbers have."""
    parts = re.match(_WITH_CLOCK, folded(text)) if len(text) < 60 else None
    return parts is not None and _shaped(parts["day"])[0] in (*_FORMATS, *_AMBIGUOUS, "serial")


def unformatted(text: str) -> str:
    """202401 again, if it was saved as a number: 202401.0, 202,401 or 2.02401E+05."""
    if re.fullmatch(r"\d{4,8}[.,]0|\d\.\d+[eE]\+?0?[3-7]", text):
        digits = f"{float(text.replace(',', '.')):.12g}"
    else:
        digits = re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([.,\s]\d{3})+", text) else ""
    return digits if re.fullmatch(r"(19|20)\d\d(\d{2,4})?", digits) else text


def run_on(texts: Iterable[str]) -> bool:
    """Whether plain numbers are years, months or days, because they follow each other."""
    parts = (
        text.partition(".") for text in map(unformatted, texts) if re.fullmatch(NUMBERED, text)
    )
    numbers = sorted(int(first) + 100 * int(year or 0) for first, _, year in parts)
    return len(numbers) > 1 and bool(np.mean(np.diff(numbers) == 1) > 0.7)


def read_labels(labels: pd.Index, *, order: DateOrder | None, weekly: bool) -> Labels:
    """Read distinct labels together. `weekly` says that 202405 is a week, not a month."""
    text = pc.replace_substring_regex(pc.utf8_lower(pa.array(labels)), r"[\s\pZ]+", " ")
    for whole, short, restored in _LOST_ZEROS:
        if pc.any(pc.match_substring_regex(text, whole)).as_py():
            text = pc.replace_substring_regex(text, short, restored)
    parts = pc.extract_regex(text, _WITH_CLOCK)
    codes, days = pd.factorize(pd.Series(parts.field("day"), dtype="str"))
    shaped = pd.DataFrame([_shaped(folded(day)) for day in days], columns=["shape", "digits"])
    shaped = _settle_year_and_number(shaped, weekly=weekly)
    orders = _orders(shaped, days, order)
    stamps, units = _dated(shaped, _FORMATS | (_BY_ORDER[orders[0]] if orders else {}))
    clock = _time_of_day(parts)
    if _are_midnights_in_utc(text, clock):
        clock = np.where(clock.astype(int) > 0, np.timedelta64(86_400, "s"), clock)
    return Labels(stamps[codes] + clock, units[codes], orders)


def _are_midnights_in_utc(text: pa.Array, clock: NDArray[np.timedelta64]) -> bool:
    """Programs write a European date as 23:00Z of the day before, or as 22:00Z in summer."""
    hours = set(np.unique(clock).astype(int) / 3600)
    return hours in ({22, 23}, {23, 0}, {23}) and pc.all(pc.ends_with(text, "z")).as_py()


def _shaped(day: str) -> tuple[str, str]:
    """A label's shape, and its numbers: "Q2 '86" gives ("q n n", "04 86")."""
    day = unformatted(day)
    if re.fullmatch(r"[1-7]\d{4}(\.\d+)?|\d{9,10}|\d{12,13}", day, re.ASCII):
        return "serial", day
    day = re.sub(_RANGE, lambda span: span[1] or span[2], day)
    day = re.sub(_LEDGER, r"\1\4 m\2\3", day)
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3", day)
    day = re.sub(r"^([1-4]) ?q\W?(\d\d)", r"q\1 \2", day)
    day = re.sub(rf"\b([1-4])(?:\.|[a-z]{{0,3}}) (?:{'|'.join(QUARTER_WORDS)})\b", r"q\1", day)
    day = re.sub(r" \[yr\d{4}\]$|(?<=^\d{4})\.0$", "", day)
    shape: list[str] = []
    digits = []
    for token in re.findall(r"[0-9]+|[^-/._,' 0-9年月日]+", day):
        if re.fullmatch(r"[0-9]{1,2}|[0-9]{4}", token):
            in_quarters = shape[-1:] == ["q"]
            digits.append(f"{3 * int(token) - 2 if in_quarters else int(token):02}")
            shape.append("Y" if len(token) == 4 else "n")
        elif token in _MONTH_NUMBERS:
            digits.append(_MONTH_NUMBERS[token])
            shape.append("b")
        elif not _IGNORED.fullmatch(token):
            word = _WORDS.get(token, token)
            shape.append(word if word in ("q", "w", "m") else "?")
    return " ".join(shape), " ".join(digits)


def _settle_year_and_number(shaped: pd.DataFrame, *, weekly: bool) -> pd.DataFrame:
    """2019-20 is a fiscal year, a week or a bad month, as the rest of the column shows."""
    rows = shaped["shape"] == "Y n"
    if not rows.any():
        return shaped
    year, number = np.array([text.split() for text in shaped["digits"][rows]], int).T
    if len(year) > 1 and ((year + 1) % 100 == number).all():
        shaped.loc[rows, "shape"], shaped.loc[rows, "digits"] = "Y", year.astype(str)
    elif weekly or (
        (number > 12).sum() > max(1, len(number) // 10)
        # Weeks that run into another year pass 50. Accounting periods and days do not.
        and (np.ptp(year) == 0 or number.max() > 50)
    ):
        shaped.loc[rows, "shape"] = "Y w n"
    return shaped


def _orders(shaped: pd.DataFrame, days: pd.Index, given: DateOrder | None) -> list[DateOrder]:
    """The orders that read the most labels, and space them the most evenly."""
    rows = shaped["shape"].isin(_AMBIGUOUS).to_numpy()
    if not rows.any():
        return []
    if given:
        return [given]
    readings = {order: _dated(shaped[rows], formats)[0] for order, formats in _BY_ORDER.items()}
    if not days[rows].str.fullmatch(r"\d\d-\d\d-\d\d|\d+\D\d+").all():
        del readings["year-first"]
    unread = {order: np.isnat(stamps).sum() for order, stamps in readings.items()}
    fewest = min(unread.values())
    uneven = {o: _unevenness(stamps) for o, stamps in readings.items() if unread[o] == fewest}
    best, *rivals = [order for order in uneven if uneven[order] < 5 * min(uneven.values())]
    if best == "day-first" and days[rows].str.contains(".", regex=False).all():
        return [best]
    differ = [o for o in rivals if not np.array_equal(readings[o], readings[best], equal_nan=True)]
    return [best, *differ]


def _unevenness(stamps: Stamps) -> float:
    gaps = np.diff(np.unique(stamps[~np.isnat(stamps)])).astype(float)
    return float(gaps.max() / gaps.min()) if len(gaps) else 1.0


def _dated(
    shaped: pd.DataFrame, formats: dict[str, tuple[str, Frequency]]
) -> tuple[Stamps, NDArray[Any]]:
    stamps = np.full(len(shaped), np.datetime64("NaT", "s"))
    units = np.full(len(shaped), "daily", object)
    short_years = np.zeros(len(shaped), bool)
    for shape, rows in shaped.groupby("shape").indices.items():
        digits = shaped["digits"].iloc[rows]
        if shape == "serial":
            stamps[rows] = _from_serial(digits.astype(float).to_numpy())
        elif shape in formats:
            form, units[rows] = formats[str(shape)]
            texts = digits + " 1" if "%u" in form else digits
            if shape in ("Y n", "Y m n", "n Y", "m n Y"):
                units[rows[texts.str.contains(r"\b13\b")]] = THIRTEENTH
                texts = texts.str.replace(r"\b13\b", "12", regex=True)
            stamps[rows] = pd.to_datetime(texts, format=form, errors="coerce").to_numpy("M8[s]")
            short_years[rows] = "%y" in form
    if (short_years := short_years & ~np.isnat(stamps)).any():
        stamps[short_years] = _in_their_century(stamps[short_years])
    return stamps, units


def _from_serial(numbers: NDArray[np.float64]) -> Stamps:
    """Excel's days, or Unix seconds or milliseconds."""
    unix = np.where(numbers < 1e11, numbers, numbers // 1000).astype(np.int64).astype("M8[s]")
    excel = _EXCEL_EPOCH + (np.minimum(numbers, 1e5) * 86400).round().astype("m8[s]")
    return np.where(numbers < 1e5, excel, unix)


def _in_their_century(stamps: Stamps) -> Stamps:
    """Place two-digit years so that they run without a break, and end by five years from now."""
    years = stamps.astype("M8[Y]").astype(int) + 1970
    short = np.unique(years % 100)
    last = short[np.diff(short, append=short[0] + 100).argmax()]
    latest = date.today().year + 5
    last = latest - (latest - last) % 100
    months = stamps.astype("M8[M]")
    shift = 12 * (last - (last - years) % 100 - years)
    return np.asarray((months + shift.astype("m8[M]")).astype("M8[s]") + (stamps - months))


def _time_of_day(parts: pa.StructArray) -> NDArray[np.timedelta64]:
    """The time on the wall clock. Offsets are dropped, because demand follows local time."""
    hour, minute, second = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    am, pm = (np.asarray(pc.equal(parts.field("half"), half)) for half in ("am", "pm"))
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    return np.asarray((hour * 3600 + minute * 60 + second).astype("m8[s]"))
