"""Settings that say where a project lives and how it runs unattended."""

from pathlib import PurePath

from pydantic import Field, field_validator

from rollcast.forecasting.settings.validation import Options

OUT_SUFFIXES = (".csv", ".parquet", ".xlsx")


class OperationSettings(Options):
    """None of these changes a forecast."""

    name: str | None = None
    """The project: its own experiment, model and publications. By default, the data file's stem."""

    workspace: str = "forecasts"
    """The folder for publications, the MLflow store and Prefect's state."""

    out: str | None = None
    """Also copy the published table to this .csv, .parquet or .xlsx file."""

    cron: str = "0 6 1 * *"
    """When `rollcast serve` retrains. By default at 06:00 on the first of each month."""

    timezone: str = "UTC"
    """The time zone of the schedule, such as Europe/Paris."""

    tolerance: float = Field(default=0.02, ge=0)
    """Changed models replace the champion's unless their backtest RMSE is worse by this share."""

    webhook: str | None = None
    """An address that is told how each run ended. Write ${NAME} to take it from the environment."""

    publish_to: str | None = None
    """Also publish to this SQLAlchemy URL. Write ${NAME} to take it from the environment."""

    publish_view: str | None = Field(default=None, pattern=r"^([a-z_]\w{0,62}\.)?[a-z_]\w{0,49}$")
    """The SQL view of the current forecast, as view or schema.view. By default, NAME_forecast."""

    keep: int | None = Field(default=None, ge=1)
    """Keep the snapshots and models of only this many recent publications. By default, all."""

    dask: str | None = None
    """Train on Dask: "local", or a scheduler's address such as tcp://host:8786."""

    @field_validator("out")
    @classmethod
    def _has_a_known_suffix(cls, out: str | None) -> str | None:
        if out is not None and PurePath(out).suffix.lower() not in OUT_SUFFIXES:
            raise ValueError(f"End it in one of {', '.join(OUT_SUFFIXES)}")
        return out
