"""`forecast` and `backtest`. The flows run the same stages, and give the same numbers."""

from typing import Any

from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.evaluate import Evaluation, evaluate
from rollcast.forecasting.ingest import Ingested, ingest
from rollcast.forecasting.library.backtest import Backtest
from rollcast.forecasting.library.keywords import Data, model_choices, settings_for, takes_settings
from rollcast.forecasting.library.progress import with_progress
from rollcast.forecasting.library.trained import TrainedResult, write_out
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.pipeline import conclude, prepare
from rollcast.forecasting.settings import Settings


@takes_settings
def forecast(data: Data, **options: Any) -> TrainedResult:
    """Backtest the models, blend them, and forecast.

    Args:
        data: A pandas, Polars or Arrow table, or the path of a file, folder or glob.
    """
    evaluation, ingested, settings = _evaluated(data, options)
    result = TrainedResult.of(conclude(evaluation, ingested, settings))
    write_out(result.table, settings)
    return result


@takes_settings
def backtest(data: Data, **options: Any) -> Backtest:
    """Every model's forecast at each past cutoff, beside what happened, and their scores.

    Args:
        data: A pandas, Polars or Arrow table, or the path of a file, folder or glob.
    """
    evaluation, ingested, settings = _evaluated(data, options)
    result = Backtest(evaluation, ingested.findings + evaluation.findings)
    if settings.out:
        write_out(result.table, settings)
    return result


def _evaluated(data: Data, options: dict[str, Any]) -> tuple[Evaluation, Ingested, Settings]:
    choices = model_choices(options.pop("models", None))
    settings, frame = settings_for(data, options)
    lineup(choices)  # A misspelt model is refused before any data is read.
    ingested = ingest(settings, frame)
    panel, windows = prepare(ingested, settings)
    models = lineup(choices, panel)
    trained = with_progress(
        lambda name: train(name, models[name], panel, windows, seed=settings.seed), list(models)
    )
    return evaluate(trained, panel, windows), ingested, settings
