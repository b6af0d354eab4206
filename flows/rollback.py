"""Go back to an earlier publication."""

from prefect import State

from rollcast.flows.launch import carry_out, project_flow, supervise
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.publish import restore


def roll_back(request: Request, version: int | None) -> Status:
    """The flow's work, for when there is no Prefect server to run it on."""
    return carry_out(request, lambda request: restore(request, version), catches_up=False)


@project_flow
def rollback(project: str, version: int | None = None) -> State[Status]:
    """Make an earlier publication current again, with its champion and its SQL view.

    Args:
        project: The project's settings file.
        version: The publication to restore. Empty: the one before the current one.
    """
    return supervise(lambda request: restore(request, version), project, catches_up=False)
