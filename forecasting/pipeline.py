"""The stages in order. The flows call the same functions, and give the same numbers."""

from os import PathLike, fspath
from typing import Any

import pandas as pd

from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.evaluate import Evaluation, evaluate
from rollcast.forecasting.evaluation.windows import Windows, plan_windows
from rollcast.forecasting.forecaster import Forecaster
from rollcast.forecasting.ingest import Ingested, ingest
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.result import Result
from rollcast.forecasting.settings import Settings, parse_settings


def forecast(data: pd.DataFrame | str | PathLike[str], **options: Any) -> Result:
    """Backtest, blend and forecast a table or a file. Any setting may be given as a keyword."""
    frame, source = (data, {}) if isinstance(data, pd.DataFrame) else (None, {"data": fspath(data)})
    settings = parse_settings(options | source)
    models = lineup(settings.models)
    ingested = ingest(settings, frame)
    panel, windows = prepare(ingested, settings)
    trained = [train(k, model, panel, windows, seed=settings.seed) for k, model in models.items()]
    return conclude(evaluate(trained, panel, windows), ingested, settings)


def prepare(ingested: Ingested, settings: Settings) -> tuple[Panel, Windows]:
    """The panel that the models see, and the windows that they are scored on."""
    panel = ingested.panel
    horizon = settings.horizon or panel.timeline.default_horizon
    return panel, plan_windows(panel, horizon=horizon, count=settings.windows)


def conclude(evaluation: Evaluation, ingested: Ingested, settings: Settings) -> Result:
    """The forecast of freshly trained models."""
    panel, forecaster = evaluation.panel, evaluation.forecaster
    table = forecaster.table({c.name: c.future for c in evaluation.candidates}, panel)
    return Result(table, panel, forecaster, evaluation, ingested.findings + evaluation.findings)


def reuse(forecaster: Forecaster, ingested: Ingested, settings: Settings) -> Result:
    """The forecast of a saved forecaster on the latest data, with no training."""
    panel, windows = prepare(ingested, settings)
    table = forecaster.predict(panel, windows.horizon)
    return Result(table, panel, forecaster, None, ingested.findings)
