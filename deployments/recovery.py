"""What downtime and killed processes leave in Prefect, and how `rollcast serve` mends it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.filters import EventFilter, EventNameFilter, EventResourceFilter
from prefect.states import Cancelled, Crashed, Scheduled

from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.settings import Settings
from rollcast.tasks.schedule import due_time, look_again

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

    def supersede(self, earlier: Sequence[DeploymentResponse]) -> list[str]:
        """Remove what renamed projects left. Says how deployments differ from the last start's."""
        now = {key: self.client.read_deployment(key) for key in self.projects}
        served = {(one.flow_id, one.parameters["project"]): one.name for one in now.values()}
        changes = set()
        for old in earlier:
            if old.id in now:
                if _timetable(old) != _timetable(now[old.id]):
                    changes.add(
                        f"The schedule of {old.name} had changed, and is now the one in its file."
                    )
                continue
            name = served.get((old.flow_id, str(old.parameters.get("project"))))
            # On a shared server or a work pool, it may be someone else's.
            if name and self.own_server and old.work_pool_name is None:
                self.client.delete_deployment(old.id)
                changes.add(f"Removed the deployments of {old.name}, which is now named {name}.")
        return sorted(changes)

    def follow_moved_projects(self) -> None:
        """A run that is still owed holds the path that its project had when it was scheduled."""
        for deployment in self.projects:
            path = self.client.read_deployment(deployment).parameters["project"]
            owed = {"type": {"any_": [StateType.SCHEDULED, *IN_FLIGHT]}}
            for run in self._runs(deployment_id={"any_": [deployment]}, state=owed):
                if due_time(run) and run.parameters.get("project") != path:
                    self.client.update_flow_run(
                        run.id, parameters=run.parameters | {"project": path}
                    )

    def merge_missed_runs(self) -> None:
        """Every run reads the latest data, so one catches up on any number of missed months."""
        for deployment in self.projects:
            late = self._runs(
                deployment_id={"any_": [deployment]},
                state={"type": {"any_": [StateType.SCHEDULED]}},
                expected_start_time={"before_": datetime.now(UTC)},
            )
            missed = sorted((due, run.id) for run in late if (due := due_time(run)))
            for _, run_id in missed[:-1]:
                merged: State = Cancelled(
                    name="Skipped", message="A later missed run stands in for it."
                )
                self.client.set_flow_run_state(run_id, merged, force=True)

    def bury_silent_runs(self) -> None:
        """A run that died together with its runner would otherwise stay Running for ever."""
        ours = None if self.own_server else {"any_": list(self.projects)}
        for run in self._runs(deployment_id=ours, state={"type": {"any_": IN_FLIGHT}}):
            if datetime.now(UTC) - self._last_sign_of_life(run) < SILENCE:
                continue
            message = f"The run {run.name} stopped without a word. The last publication stands."
            look_again(run)
            self.client.set_flow_run_state(run.id, Crashed(message=message), force=True)
            if run.deployment_id and run.deployment_id in self.projects:
                notify(self.projects[run.deployment_id], "crashed", message)

    def repeat_interrupted(self, stopped: datetime) -> None:
        """Stopping `serve` cancels what is running. The month is still owed at the next start."""
        for run in self._runs(
            deployment_id={"any_": list(self.projects)},
            state={"type": {"any_": [StateType.CANCELLED]}},
            end_time={"after_": stopped},
        ):
            if due_time(run):
                owed: State = Scheduled(
                    name="Interrupted", message="It runs again at the next start."
                )
                self.client.set_flow_run_state(run.id, owed, force=True)

    def ended_since(self, moment: datetime) -> list[FlowRun]:
        later = {"after_": moment + timedelta(microseconds=1)}
        return self._runs(deployment_id={"any_": list(self.projects)}, end_time=later)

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


def _timetable(deployment: DeploymentResponse) -> list[object]:
    return [(one.schedule, one.active) for one in deployment.schedules]
