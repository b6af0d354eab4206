"""Settings that say where a project lives and how it runs unattended."""

import re
from typing import Self

from pydantic import Field, model_validator

from rollcast.forecasting.settings.validation import Options


class OperationSettings(Options):
    name: str | None = None
    """The project's name. By default, that of the data file without its extension."""

    workspace: str = "forecasts"
    """The folder for publications, the MLflow store and Prefect's state."""

    out: str | None = None
    """Also copy the published table to this .csv, .parquet or .xlsx file."""

    cron: str = "0 6 1 * *"
    """When `rollcast serve` retrains. By default at 06:00 on the first of each month."""

    timezone: str = "UTC"
    """The time zone of the schedule, such as Europe/Paris."""

    tolerance: float = Field(default=0.02, ge=0)
    """Changed models replace the champion's unless their backtest is worse by this share."""

    webhook_env: str | None = None
    """The environment variable that holds a URL to tell how each run ended."""

    publish_env: str | None = None
    """The environment variable that holds the URL of a database to publish to as well."""

    publish_view: str | None = Field(default=None, pattern=r"^(\w{1,63}\.)?\w{1,50}$")
    """The SQL view of the current forecast, as view or schema.view. By default, NAME_forecast."""

    keep: int | None = Field(default=None, ge=1)
    """Keep the snapshots and models of only this many recent publications. By default, all."""

    dask: str | None = None
    """Train on Dask: "local", or a scheduler's address such as tcp://host:8786."""

    @model_validator(mode="after")
    def _variables_are_names(self) -> Self:
        # Checked here because a field's refusal would quote the value, which may be the URL.
        for setting in ("webhook_env", "publish_env"):
            variable = getattr(self, setting)
            if variable is not None and not re.fullmatch(r"[A-Za-z_]\w*", variable):
                raise ValueError(
                    f"The setting {setting!r} takes the name of an environment variable. "
                    "Put the URL in that variable"
                )
        return self
