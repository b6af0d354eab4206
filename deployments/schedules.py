"""A project's deployments: the forms in the Prefect UI, and the monthly schedule."""

from pathlib import Path

from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from rollcast.flows.backtest import backtest
from rollcast.flows.forecast import forecast
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.runs.request import form_values
from rollcast.forecasting.settings import Settings


def deployments_of(file: Path, settings: Settings) -> list[RunnerDeployment]:
    """They hold the file's path, not its settings: each run reads it afresh."""
    values = form_values(settings)
    forms = [(retrain, values), (backtest, values), (forecast, {}), (rollback, {})]
    schedule = _schedule(file, settings, cleared=dict.fromkeys(values))
    note = (
        f"**The schedule and the form's values come from `{file.name}`. Change them there: "
        "each start of `rollcast serve` undoes what was edited here.**"
    )
    return [
        RunnerDeployment.from_flow(
            flow,
            name=project_name(settings),
            parameters={"project": str(file), **filled},
            schedule=schedule if flow is retrain else None,
            description=f"{note}\n\n{flow.description}",
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow, filled in forms
    ]


def _schedule(file: Path, settings: Settings, *, cleared: dict[str, None]) -> Schedule:
    """With the form's values cleared, an edit of the file cannot make the monthly run a trial."""
    try:
        CronSchedule(cron=settings.cron, timezone=settings.timezone)
    except ValidationError as invalid:
        name = "cron" if invalid.errors()[0]["loc"][:1] == ("cron",) else "timezone"
        example = {"cron": "0 6 1 * *", "timezone": "Europe/Paris"}[name]
        raise Refusal(
            f"{file}: The setting {name!r} cannot be {getattr(settings, name)!r}. "
            f"Write it like {example!r}."
        ) from None
    return Cron(settings.cron, timezone=settings.timezone, parameters=cleared, slug="retraining")
