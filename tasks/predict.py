"""From fitted models to the forecast table, with the planners' adjustments."""

import logging
from functools import partial

from rollcast.forecasting.pipeline import conclude
from rollcast.forecasting.publishing.saved_model import load_forecaster
from rollcast.forecasting.result import Result
from rollcast.forecasting.runs.champion import Verdict
from rollcast.forecasting.runs.staging import Run, forecast_as_saved
from rollcast.tasks.cluster import reuse_on_cluster
from rollcast.tasks.stage import stage

log = logging.getLogger(__name__)


@stage
def blend_and_adjust(run: Run, verdict: Verdict) -> Result:
    log.info("Blending the models and writing the forecast")
    return forecast_as_saved(run, partial(conclude, verdict.evaluation))


@stage
def predict_with_champion(run: Run) -> Result:
    champion = run.plan.reuses
    assert champion is not None
    log.info("Forecasting with the model of publication %s", champion.version)
    forecaster = load_forecaster(champion.model, run.request.settings.models)
    return forecast_as_saved(run, partial(reuse_on_cluster, forecaster))
