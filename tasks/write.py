"""Write a run's files to the staging folder."""

from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.result import Result
from rollcast.forecasting.runs.champion import Verdict
from rollcast.forecasting.runs.staging import Run, StagedRun, stage_backtest, stage_forecast
from rollcast.tasks.stage import stage


@stage
def write_files(
    run: Run, result: Result, components: Decomposition, verdict: Verdict | None = None
) -> StagedRun:
    return stage_forecast(run, result, components, verdict)


@stage
def write_scores(run: Run, verdict: Verdict, components: Decomposition) -> StagedRun:
    return stage_backtest(run, verdict, components)
