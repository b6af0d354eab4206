"""Settings that say where the data is and how to read it."""

from rollcast.forecasting.settings.validation import Options


class DataSettings(Options):
    data: str | None = None
    """The file that holds the history."""
