"""Go back to an earlier publication."""

from prefect import State

from rollcast.flows.launch import project_flow, supervise
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.publish import restore


@project_flow
def rollback(project: str, version: int | None = None) -> State[Status]:
    """Make an earlier publication current again, with its champion and its SQL view.

    Args:
        project: The project's settings file.
        version: The publication to restore. Empty: the one before the current one.
    """
    return supervise(lambda request: restore(request, version), project)
