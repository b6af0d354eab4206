"""Tell a scheduled run from any other, and have it look again tomorrow if it did not publish."""

from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.client.schemas import FlowRun
from prefect.states import Scheduled

SCHEDULED = "auto-scheduled"
_DUE = "due:"


def due_time(flow_run: FlowRun) -> datetime | None:
    """When the schedule first wanted this run. None if it was started by hand."""
    for tag in flow_run.tags:
        if tag.startswith(_DUE):
            return datetime.fromisoformat(tag.removeprefix(_DUE))
    if SCHEDULED not in flow_run.tags:
        return None
    return flow_run.expected_start_time or datetime.now(UTC)


def look_again(flow_run: FlowRun) -> bool:
    """At the same hour tomorrow. Months that are both waiting share one look a day."""
    due = due_time(flow_run)
    if due is None or flow_run.deployment_id is None:
        return False
    when = due + timedelta(days=max((datetime.now(UTC) - due).days, 0) + 1)
    with get_client(sync_client=True) as client:
        client.create_flow_run_from_deployment(
            flow_run.deployment_id,
            parameters=flow_run.parameters,
            state=Scheduled(scheduled_time=when),
            name=f"look-again-{when:%Y-%m-%d}",
            tags=[f"{_DUE}{due.isoformat()}"],
            idempotency_key=f"look-again-{flow_run.deployment_id}-{when:%Y-%m-%d}",
        )
    return True
