"""Settings for what planners add: totals, holidays and overrides."""

from rollcast.forecasting.settings.validation import Options


class PlanningSettings(Options):
    pass
