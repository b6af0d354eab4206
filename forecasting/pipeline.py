"""The stages around training, which the flows and the calls from Python share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.backtest import NOT_THE_MODELS_FAULT, FailedModel
from rollcast.forecasting.evaluation.evaluate import Evaluation
from rollcast.forecasting.evaluation.fallback import fallbacks, model_labels
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.windows import Windows, check_horizon, plan_windows
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.models.drivers import hold_effects
from rollcast.forecasting.models.effects import format_1
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.budget import budget_findings
from rollcast.forecasting.planning.files import planned, planners_tables
from rollcast.forecasting.planning.overrides import apply_overrides
from rollcast.forecasting.planning.quantiles import period_quantiles
from rollcast.forecasting.planning.workings import Workings
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import key_renames, quantile_columns
from rollcast.forecasting.series.drivers import driver_findings
from rollcast.forecasting.series.events import PanelWithEvents, as_sold
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.oddities import oddity_findings
from rollcast.forecasting.series.seasons import repeating_lag
from rollcast.forecasting.series.table import forecast_table
from rollcast.forecasting.settings import Settings


def prepare(ingested: Ingested, settings: Settings) -> tuple[Panel, Windows]:
    """The panel that the models see, with totals and holidays, and the windows that score them.

    A faulty level, country or planner's file is refused here, before anything is trained.
    """
    if settings.levels and settings.aggregate == "mean":
        raise Refusal(
            f"The level {settings.levels[0]!r} would add up averages, since 'aggregate' is 'mean'. "
            "Remove 'levels', and for the average of a group give fewer 'keys'. "
            "If the values do add up, set 'aggregate' to 'sum'."
        )
    return _prepared(ingested, settings)


def _prepared(ingested: Ingested, settings: Settings) -> tuple[Panel, Windows]:
    """A stored model keeps the levels that it was trained with, even over averages."""
    ingested.check_levels(settings.levels)
    horizon = settings.horizon or ingested.panel.timeline.default_horizon
    check_horizon(ingested.panel, horizon)
    if (settings.lead_time or 0) > horizon:
        raise Refusal(
            f"A lead time of {settings.lead_time:,} is longer than the horizon of {horizon:,}. "
            "Raise 'horizon'."
        )
    if (settings.lead_time or 0) > 1 and not settings.adds_over_time:
        raise Refusal(
            f"A lead time is a sum of periods, and with 'aggregate' set to {settings.aggregate!r} "
            "they do not add up. Remove 'lead_time', or set 'aggregate' to 'sum' if they do."
        )
    panel = ingested.panel
    if panel.timeline.frequency == "undated":
        # From the first half, which lies before every scored cutoff.
        cycles = tuple(repeating_lag(panel.values[:, : (panel.length + 1) // 2]))
        panel = replace(panel, timeline=replace(panel.timeline, undated_cycles=cycles))
    panel = planned(panel, settings, horizon=horizon)
    planners_tables(panel, settings)
    windows = plan_windows(panel, horizon=horizon, count=settings.windows)
    return panel, replace(windows, metric=settings.metric)


def conclude(evaluation: Evaluation, ingested: Ingested, settings: Settings) -> Result:
    """The forecast of freshly trained models."""
    forecasts = {candidate.name: candidate.future for candidate in evaluation.candidates}
    panel, forecaster = evaluation.panel, evaluation.forecaster
    return _finished(forecaster, forecasts, panel, evaluation, ingested, settings)


def reuse(forecaster: Forecaster, ingested: Ingested, settings: Settings) -> Result:
    """The forecast of a saved forecaster on the latest data, with no training."""
    panel, windows = _prepared(ingested, settings)
    if not hold_effects(forecaster.members.values()):
        panel = format_1.with_drivers(panel, windows.horizon)
    forecasts: dict[str, Forecast] = {}
    failures: list[Finding] = []
    for name, fitted in forecaster.members.items():
        try:
            forecasts[name] = fitted.forecast(panel, windows.horizon).spilled()
        except NOT_THE_MODELS_FAULT:
            raise
        except Exception as error:
            # Our own models do not raise on new data: if one does, something else is broken.
            if not fitted.model.own_code or len(failures) == len(forecaster.members) - 1:
                raise
            forecasts[name] = Forecast(np.full((len(panel), windows.horizon), np.nan))
            failures.append(FailedModel.of(name, error).finding())
    result = _finished(forecaster, forecasts, panel, None, ingested, settings)
    return replace(result, findings=(*result.findings, *failures))


def _finished(
    forecaster: Forecaster,
    forecasts: dict[str, Forecast],
    panel: Panel,
    evaluation: Evaluation | None,
    ingested: Ingested,
    settings: Settings,
) -> Result:
    """The members' forecasts as one, with the planners' overrides and all that was noticed."""
    forecast = forecaster.combine(forecasts, panel).spilled()
    findings = ingested.findings + hierarchy_of(panel).findings
    for old, new in key_renames(ingested.panel.keys).items():
        message = "The key column {old!r} is published as {new!r}: the output has its own."
        findings += (Finding.of("renamed_key", 1, message, old=old, new=new),)
    drivers = {k: v for k, v in ingested.panel.drivers.items() if k != settings.available}
    findings += driver_findings(replace(ingested.panel, drivers=drivers), forecast.mean.shape[1])
    findings += panel.events.findings if isinstance(panel, PanelWithEvents) else ()
    findings += oddity_findings(ingested.panel) + (evaluation.findings if evaluation else ())
    tables, planners = planners_tables(panel, settings), {}
    if "overrides" in tables:
        overridden = apply_overrides(forecast, tables["overrides"], panel)
        planners["model_forecast"] = forecast.mean[panel.live].ravel()
        planners["override_reason"] = pd.Series(overridden.reasons[panel.live].ravel(), dtype="str")
        forecast, findings = overridden.forecast, findings + overridden.findings
    quantiles = period_quantiles(forecast, panel, quantile_columns(settings.quantiles))
    labels = model_labels(forecaster.members, forecasts, panel)
    result = Result(
        forecast_table(forecast, labels, panel, quantiles).assign(**planners),
        as_sold(panel),
        forecaster,
        evaluation,
        findings,
        fallbacks(forecaster.members, forecasts, panel),
        Workings(ingested, settings, panel, tables, forecaster, forecasts, forecast),
    )
    return replace(result, findings=findings + budget_findings(result.budget))
