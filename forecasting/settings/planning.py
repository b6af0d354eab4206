"""Settings for what planners add: totals, holidays, events, overrides and a budget."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rollcast.forecasting.settings.validation import Options, split_commas

# Past these, there are too few errors in a backtest to say anything.
Level = Annotated[float, Field(ge=0.001, le=0.999)]


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, float) else split_commas(value)


class PlanningSettings(Options):
    levels: Annotated[list[str], BeforeValidator(split_commas)] = Field(default=[])
    """Totals to forecast too, so that all add up. Each is `total`, a key column, or several
    joined by +, as in total,State,State+Purpose."""

    fiscal_year_start: int = Field(default=1, ge=1, le=12)
    """The month that starts the year, for quarter and year totals: 7 for July."""

    holidays: str | None = None
    """The country whose public holidays the models should know, such as US or AU-NSW, or a key
    column that holds such codes."""

    trading_days: bool = False
    """Tell the models how many working days each period has."""

    overrides: str | None = None
    """A file of forecasts to replace: the key columns, period, and a value or a change such as
    +10%. Or a published workbook, with cells changed."""

    events: str | None = None
    """A file of what planners know: periods to exclude, launches, ends, caps and floors."""

    budget: str | None = None
    """A file of amounts to compare the forecast with: the key columns, period and value."""

    quantiles: Annotated[list[Level], BeforeValidator(_one_or_more)] = Field(default=[])
    """Quantiles to publish too, such as 0.5,0.975, as the columns q_50 and q_97.5."""

    lead_time: int | None = Field(default=None, ge=1)
    """Also publish the sum of this many next periods, with its bounds and quantiles."""
