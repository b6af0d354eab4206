"""Settings for what planners add: totals, holidays and overrides."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from rollcast.forecasting.settings.validation import Options, split_commas


class PlanningSettings(Options):
    levels: Annotated[list[str], BeforeValidator(split_commas)] = Field(default=[])
    """Totals to forecast too, so that all add up. Each is `total`, a key column, or several
    joined by +, as in total,State,State+Purpose."""

    fiscal_year_start: int = Field(default=1, ge=1, le=12)
    """The month that starts the year, for quarter and year totals: 7 for July."""

    holidays: str | None = None
    """The country whose public holidays the models should know, such as US, or AU-NSW."""

    trading_days: bool = False
    """Tell the models how many working days each period has."""

    overrides: str | None = None
    """A CSV or Excel file of forecasts to replace: the key columns, period, value and reason."""
