"""What downtime and killed processes leave in Prefect, and how `rollcast serve` mends it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.filters import EventFilter, EventNameFilter, EventResourceFilter
from prefect.states import Cancelled, Crashed

from rollcast.forecasting.notify import notify
from rollcast.forecasting.settings import Settings

SCHEDULED_TAG = "auto-scheduled"
# Several heartbeats, so that a busy run is not taken for a dead one.
SILENCE = timedelta(minutes=3)
IN_FLIGHT = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


@dataclass(frozen=True)
class Recovery:
    """
    Attributes:
        projects: The settings behind each deployment that is served.
        own_server: Whether all runs on the server are Rollcast's, those of `rollcast run` too.
    """

    client: SyncPrefectClient
    projects: Mapping[UUID, Settings]
    own_server: bool

    def merge_missed_runs(self) -> None:
        """Every run reads the latest data, so one catches up on any number of missed months."""
        for deployment in self.projects:
            missed = self._runs(
                deployment_id={"any_": [deployment]},
                state={"type": {"any_": [StateType.SCHEDULED]}},
                tags={"all_": [SCHEDULED_TAG]},
                expected_start_time={"before_": datetime.now(UTC)},
            )
            for run in missed[:-1]:
                merged = Cancelled(name="Skipped", message="A later missed run stands in for it.")
                self.client.set_flow_run_state(run.id, merged, force=True)

    def bury_silent_runs(self) -> None:
        """A run that died together with its runner would otherwise stay Running for ever."""
        for run in self._in_flight(served_only=not self.own_server):
            if datetime.now(UTC) - self._last_sign_of_life(run) < SILENCE:
                continue
            message = f"The run {run.name} stopped without a word. The last publication stands."
            self._repeat_if_scheduled(run)
            self.client.set_flow_run_state(run.id, Crashed(message=message), force=True)
            if run.deployment_id in self.projects:
                notify(self.projects[run.deployment_id], "crashed", message)

    def repeat_interrupted(self, stopped: datetime) -> None:
        """Stopping `serve` cancels what is running. The month is still owed at the next start."""
        for run in self._runs(
            deployment_id={"any_": list(self.projects)},
            state={"type": {"any_": [StateType.CANCELLED]}},
            end_time={"after_": stopped},
        ):
            self._repeat_if_scheduled(run)

    def ended_since(self, moment: datetime) -> list[FlowRun]:
        later = {"after_": moment + timedelta(microseconds=1)}
        return self._runs(deployment_id={"any_": list(self.projects)}, end_time=later)

    def _repeat_if_scheduled(self, run: FlowRun) -> None:
        if SCHEDULED_TAG in run.tags and run.deployment_id in self.projects:
            self.client.create_flow_run_from_deployment(
                run.deployment_id,
                parameters=run.parameters,
                tags=run.tags,
                idempotency_key=f"repeat of {run.id}",
            )

    def _in_flight(self, *, served_only: bool) -> list[FlowRun]:
        served = {"any_": list(self.projects)} if served_only else None
        return self._runs(deployment_id=served, state={"type": {"any_": IN_FLIGHT}})

    def _last_sign_of_life(self, run: FlowRun) -> datetime:
        assert run.state is not None
        heartbeats = EventFilter(
            event=EventNameFilter(name=["prefect.flow-run.heartbeat"]),
            resource=EventResourceFilter(id=[f"prefect.flow-run.{run.id}"]),
        )
        latest = self.client.read_events(heartbeats, limit=1).events
        return max([run.state.timestamp, *(event.occurred for event in latest)])

    def _runs(self, **conditions: object) -> list[FlowRun]:
        return self.client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(conditions),
            sort=FlowRunSort.EXPECTED_START_TIME_ASC,
        )
