"""`rollcast forecast --scenario`: the plan beside the scenario, for the series that it moves."""

from pathlib import Path
from typing import TYPE_CHECKING

from rollcast.deployments import terminal

if TYPE_CHECKING:
    from rollcast.forecasting.runs.request import Request

SERIES_SHOWN = 10


def show_scenario(request: "Request", scenario: str, *, out: str | None) -> None:
    """`out` is the flag alone: the project's own names the copy of its published forecast."""
    from rollcast.deployments.session import open_workspace
    from rollcast.forecasting.ingest.files import check_out, originals_of
    from rollcast.forecasting.planning.scenario import FIGURES
    from rollcast.forecasting.series.columns import series_names
    from rollcast.forecasting.tables.buckets import delivering
    from rollcast.forecasting.tables.formats import write_table

    if out:
        check_out(out, request.settings, Path(scenario).expanduser())
    open_workspace(Path(request.settings.workspace), log="scenario.log")
    from rollcast.tasks.scenario import try_scenario

    table = try_scenario(request, scenario)
    names = series_names(table.loc[:, :"period"].iloc[:, :-1]).rename("series")
    over_time = "sum" if request.settings.adds_over_time else str(request.settings.aggregate)
    sums = table.groupby(names, sort=False)[list(FIGURES)].agg(over_time).reset_index()
    moved = sums[1:][sums["difference"][1:].abs() > 1e-9 * sums["plan"][1:].abs()]
    largest = moved["difference"].abs().nlargest(SERIES_SHOWN).index
    terminal.say_table(sums.loc[[0, *largest]])
    terminal.say()
    if out:
        with delivering(out) as path:
            write_table(table, path, originals_of(path, request.settings))
    rest = f"is in {out}" if out else "can be written with --out"
    terminal.say(f"Nothing was published. Every series and period {rest}.")
