"""Write a run's files to the staging folder."""

import logging

from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.runs.champion import Verdict
from rollcast.forecasting.runs.staging import (
    Draft,
    Run,
    draft_backtest,
    draft_reused,
    draft_trained,
)
from rollcast.tasks.cluster import reuse_on_cluster
from rollcast.tasks.stage import stage

log = logging.getLogger(__name__)


@stage
def blend(run: Run, verdict: Verdict, components: Decomposition) -> Draft:
    log.info("Blending the models and writing the forecast")
    return draft_trained(run, verdict, components)


@stage
def predict(run: Run, components: Decomposition) -> Draft:
    champion = run.plan.reuses
    assert champion is not None
    log.info("Forecasting with the model of publication %s", champion.version)
    return draft_reused(run, champion, components, reuse_on_cluster)


@stage
def write_scores(run: Run, verdict: Verdict, components: Decomposition) -> Draft:
    return draft_backtest(run, verdict, components)
