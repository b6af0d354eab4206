"""The commands that run the published experiments on the user's series."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from rollcast.deployments import terminal
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.file import default_workspace
from rollcast.forecasting.settings.validation import split_commas

study = App(name="study", help="Run a published experiment on your own series.")

Workspace = Annotated[Path | None, Parameter(help="Where results go. By default, ./forecasts.")]


@study.command
def esn(
    file: Path,
    /,
    *,
    split: list[str] | None = None,
    steps: str | None = None,
    value: str | None = None,
    seed: int = 0,
    workspace: Workspace = None,
) -> None:
    """Tune an echo state network, and score it k steps ahead.

    Args:
        file: A table with one series.
        split: Shares for training, validation and test. Repeat it to compare. By default, 60/20/20.
        steps: The values of k. By default, 1,2,10,50,100.
        value: The column to forecast.
        seed: The same seed gives the same numbers.
    """
    from rollcast.forecasting.studies.esn import plan_study

    options = stated(splits=split, steps=_numbers(steps, "--steps"), value=value)
    plan_study(file, **options)
    _run("esn", workspace, file.resolve(), seed=seed, **options)


@study.command
def baselines(
    *files: Path,
    seeds: int | None = None,
    value: str | None = None,
    seed: int = 0,
    workspace: Workspace = None,
) -> None:
    """Score plain LSTM, GRU and RNN networks, beside seasonal naive and the default.

    Args:
        files: Tables with one series each.
        seeds: How many times to train each network. By default, 5.
        value: The column to forecast.
        seed: The same seed gives the same numbers.
    """
    from rollcast.forecasting.studies.baselines import plan_study

    options = stated(seeds=seeds, value=value, seed=seed)
    plan_study(files, **options)
    _run("baselines", workspace, [file.resolve() for file in files], **options)


@study.command
def ensemble(
    *files: Path,
    points: str | None = None,
    members: int | None = None,
    cell: Literal["lstm", "gru", "rnn"] = "lstm",
    value: str | None = None,
    seed: int = 0,
    workspace: Workspace = None,
) -> None:
    """Test whether interpolation and complexity filters help a random ensemble.

    An interrupted study resumes where it stopped.

    Args:
        files: Tables with one series each.
        points: Points to insert between observations, or all for 1,3,...,17. By default, 1,3,7.
        members: Networks in each ensemble. By default, 500.
        cell: The kind of network.
        value: The column to forecast.
        seed: The same seed gives the same numbers.
    """
    from rollcast.forecasting.studies.ensemble import plan_study

    counts = list(range(1, 18, 2)) if points == "all" else _numbers(points, "--points")
    options = stated(points=counts, members=members, cell=cell, value=value, seed=seed)
    plan_study(files, **options)
    _run("ensemble", workspace, [file.resolve() for file in files], **options)


def _run(name: str, workspace: Path | None, *arguments: Any, **options: Any) -> None:
    from importlib import import_module

    from rollcast.deployments.session import flow_session

    workspace = (workspace or Path(default_workspace())).resolve()
    with flow_session(workspace):
        flow: Callable = getattr(import_module(f"rollcast.flows.study_{name}"), f"study_{name}")
        terminal.say_table(flow(*arguments, workspace=workspace, **options))
        terminal.say(f"\nTables and plots: {terminal.shortened(workspace / 'studies' / name)}")


def stated(**options: Any) -> dict[str, Any]:
    """What the user left out keeps the study's own default."""
    return {name: value for name, value in options.items() if value is not None}


def _numbers(text: str | None, flag: str) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in split_commas(text)]
    except ValueError:
        raise Refusal(f"{flag} cannot be {text!r}. Give whole numbers, as in 1,2,10.") from None
