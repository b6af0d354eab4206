"""Settings that say where a project lives and how it runs unattended."""

from rollcast.forecasting.settings.validation import Options


class OperationSettings(Options):
    name: str | None = None
    """The project. By default, the data file's stem."""
