"""The commands that run a flow on a project's data."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rollcast.deployments import terminal
from rollcast.deployments.commands.scenarios import show_scenario
from rollcast.deployments.commands.telling import telling_the_webhook, told_by_the_flow
from rollcast.deployments.flags import SettingFlags, given
from rollcast.deployments.project import Target, settings_with_data

if TYPE_CHECKING:
    from rollcast.forecasting.runs.request import Request
    from rollcast.forecasting.runs.status import Status

# So that the leaderboard fits a terminal.
_LEFT_TO_THE_REPORT = ["mae", "smape", "seconds"]
_SHORT_NAMES = {
    "rmse_vs_seasonal_naive": "vs_snaive",
    "coverage_80": "in_80",
    "coverage_95": "in_95",
}


def run(data: Target = None, /, *, force: bool = False, flags: SettingFlags = None) -> None:
    """Retrain, evaluate, register and publish.

    Args:
        force: Publish even if the data looks broken, nothing changed, or the champion is better.
    """
    with telling_the_webhook(data, given(flags)):
        run_flow("retrain", _prepare(data, flags, force=force))


def forecast(
    data: Target = None,
    /,
    *,
    force: bool = False,
    scenario: str | None = None,
    flags: SettingFlags = None,
) -> None:
    """Publish from the champion on the latest data, without training.

    Args:
        force: Publish even if the data looks broken, or nothing changed.
        scenario: A file of other future drivers. Compare it with the plan, and publish nothing.
    """
    if scenario is not None:
        show_scenario(_prepare(data, flags), scenario, out=given(flags).get("out"))
        return
    with telling_the_webhook(data, given(flags)):
        request = _prepare(data, flags, force=force)
        from rollcast.forecasting.runs.plan import check_champion

        if request.inputs is not None:
            check_champion(request, request.inputs)
        run_flow("forecast", request)


def backtest(
    data: Target = None, /, *, against: Path | None = None, flags: SettingFlags = None
) -> None:
    """Evaluate and track the models. Publish nothing.

    Args:
        against: A file of outside forecasts, to score on the same series and cutoffs.
    """
    run_flow("backtest", _prepare(data, flags, against=against and against.resolve()))


def run_flow(name: str, request: "Request", **parameters: Any) -> None:
    from rollcast.deployments.session import flow_session

    trains_defaults = name in ("retrain", "backtest") and not request.settings.models
    with flow_session(Path(request.settings.workspace), trains_defaults=trains_defaults):
        from rollcast.flows.launch import launch

        flow = getattr(import_module(f"rollcast.flows.{name}"), name)
        with told_by_the_flow():
            status = launch(flow, request, **parameters)
        say_status(status)


def _prepare(data: str | None, flags: Any, **options: Any) -> "Request":
    """Everything that can be refused is refused here, before any server starts."""
    settings = settings_with_data(data, given(flags))
    from rollcast.forecasting.runs.request import Request
    from rollcast.tasks.tracking_store import refuse_databricks

    refuse_databricks()
    return Request.prepare(settings, **options)


def say_status(status: "Status") -> None:
    board = status.leaderboard
    if not board.empty:
        terminal.say()
        all_well = "status" in board and all(board["status"] == "ok")
        shown = board.drop(columns=_LEFT_TO_THE_REPORT + ["status"] * all_well, errors="ignore")
        terminal.say_table(shown.rename(columns=_SHORT_NAMES))
    if status.findings:
        terminal.say()
        terminal.say_findings(status.findings)
    terminal.say()
    terminal.say(status.message)
    terminal.say_labelled({k: terminal.shortened(place) for k, place in status.links.items()})
    if status.briefing:
        terminal.say()
        terminal.say("\n".join(status.briefing))
