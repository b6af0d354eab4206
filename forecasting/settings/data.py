"""Settings that say where the data is and how to read it."""

import calendar
import codecs
import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from rollcast.forecasting.settings.places import PATH_SETTINGS, check_urls
from rollcast.forecasting.settings.validation import Options, split_commas

Frequency = Literal["hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "undated"]
Layout = Literal["long", "series-columns", "period-columns", "grid"]
Aggregate = Literal["sum", "mean", "count", "last"]
Absent = Literal["zero", "unknown"]
DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal["point", "comma"]
Separator = Literal["comma", "semicolon", "tab", "pipe", "space"]


def _column_names(value: Any) -> Any:
    names = split_commas(value)
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return names
    parts = [name for name in names if name]
    return [] if [name.lower() for name in parts] == ["none"] else parts


def _markers(value: Any) -> Any:
    return [str(marker) for marker in (value if isinstance(value, list | tuple) else [value])]


def _month_as_its_last_day(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", value):
        year, month = map(int, value.split("-"))
        return date(year, month, calendar.monthrange(year, month)[1])
    return value


ColumnNames = BeforeValidator(_column_names)


class DataSettings(Options):
    data: str | None = None
    """The history: a CSV, Parquet or Excel file, or a folder or glob, here or in a bucket."""

    query: str | None = None
    """A SQL query that returns the history, in place of a file."""

    source_env: str = "ROLLCAST_SOURCE_URL"
    """The environment variable that holds the database URL for the query."""

    sheet: str | None = None
    """The sheet to read, in a workbook that has several."""

    encoding: str | None = None
    """The encoding of text that is not UTF-8, UTF-16 or Windows-1252."""

    separator: Separator | None = None
    """What lies between the fields of a text file."""

    layout: Layout | None = None
    """A row for each observation (long), a column for each series or period, or a year grid."""

    time: Annotated[list[str] | None, ColumnNames] = None
    """The column of periods, or its parts, as in Year,Month. With none, rows count as steps."""

    value: str | None = None
    """The column to forecast."""

    keys: Annotated[list[str] | None, ColumnNames] = None
    """The columns that name a series. With none, the table is one series."""

    drivers: Annotated[list[str], ColumnNames] = Field(default=[])
    """Columns known ahead, such as price. Future rows hold these and leave the value empty."""

    drivers_file: str | None = None
    """A second table that holds some of the drivers, with a period and any of the keys."""

    drivers_query: str | None = None
    """A SQL query that returns a table of drivers, from the database of `source_env`."""

    available: str | None = None
    """A column that is false or 0 where there was no stock, so that demand is unknown."""

    frequency: Frequency | None = None
    """The length of a period. If it is coarser than the data, rows are aggregated."""

    calendar: str | None = None
    """A retail calendar and its year's end, as in '4-5-4, Saturday nearest 31 January'."""

    aggregate: Aggregate | None = None
    """How several rows in one period combine."""

    missing: Annotated[list[str], BeforeValidator(_markers)] = Field(default=[])
    """Extra markers for no value, such as -999 or tbc,closed."""

    absent: Absent | None = None
    """What a period without a row means: zero, as in sales, or unknown, as in readings."""

    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2024."""

    year_starts: int | None = Field(default=None, ge=1, le=12)
    """For months under a fiscal year that is named for its start: its first month, 1 to 12."""

    year_ends: int | None = Field(default=None, ge=1, le=12)
    """For months under a fiscal year that is named for its end: its last month, 1 to 12."""

    decimal: DecimalMark | None = None
    """The decimal mark, which settles a number such as 1.234."""

    weekdays_only: bool | None = None
    """Whether daily data skips Saturdays and Sundays."""

    grace: int | None = Field(default=None, ge=1)
    """Periods without a value after which a series has ended. By default, 12 in monthly data."""

    as_of: Annotated[date | None, BeforeValidator(_month_as_its_last_day)] = None
    """Use only the periods that were complete by the end of this day, or of this month."""

    keep_partial: bool = False
    """Keep a first or last period that is incomplete, and periods that are not over yet."""

    verbatim: bool = False
    """Keep partial periods, totals, spellings and far-off dates: the table is known to be clean."""

    @property
    def markers(self) -> list[str]:
        """`missing`, also split at commas, except in a number such as -200,0."""
        lists = (text for text in self.missing if not re.fullmatch(r"-?[\d.]+,\d{1,3}", text))
        return [*self.missing, *(part for text in lists for part in split_commas(text))]

    @property
    def adds_over_time(self) -> bool:
        """Averages and stock levels do not."""
        return self.aggregate not in ("mean", "last")

    @property
    def side_columns(self) -> list[str]:
        """The columns that are read beside the value, and kept as the panel's drivers."""
        return [*self.drivers, *filter(None, [self.available])]

    @property
    def joins_drivers(self) -> bool:
        return bool(self.drivers_file or self.drivers_query)

    def is_heading(self, cell: str) -> bool:
        """Whether a cell marks the header for certain. In a history, none does."""
        return False

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "a".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError("Name a text encoding, such as cp1251 or shift_jis") from None
        return name

    @model_validator(mode="after")
    def _one_fiscal_year(self) -> Self:
        if self.year_starts and self.year_ends:
            raise ValueError("The settings give both 'year_starts' and 'year_ends'. Keep one")
        return self

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        # Checked here because a field's refusal would quote the value, which may be the URL.
        if not re.fullmatch(r"[A-Za-z_]\w*", self.source_env):
            raise ValueError(
                "The setting 'source_env' takes the name of an environment variable. "
                "Put the database URL in that variable"
            )
        check_urls({name: getattr(self, name, None) for name in PATH_SETTINGS})
        if self.drivers_file and self.drivers_query:
            raise ValueError("The settings name both a drivers file and a drivers query. Keep one")
        if self.data is not None and self.query is not None:
            raise ValueError("The settings name both a data file and a query. Keep one")
        return self
