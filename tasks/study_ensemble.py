"""The stages of the ensemble study."""

import logging

from rollcast.forecasting.studies.ensemble import EnsemblePlan, resume_trial
from rollcast.forecasting.studies.ensemble_scores import Results
from rollcast.forecasting.studies.holdout import Holdout
from rollcast.tasks.stage import stage
from rollcast.tasks.study_tracking import Study

log = logging.getLogger(__name__)


@stage
def run_trials(study: Study, holdout: Holdout, plan: EnsemblePlan) -> Results:
    """Each trial is saved as it ends, and one that is already saved is not run again."""
    forecasts, folder = {}, study.folder / "trials"
    for number, trial in enumerate(plan.trials, 1):
        log.info("%s: ensemble %d of %d", holdout.name, number, len(plan.trials))
        forecasts[trial] = resume_trial(holdout, trial, plan.design, seed=plan.seed, folder=folder)
    return Results(holdout, forecasts, plan.seed)


@stage
def track_results(study: Study, results: Results) -> None:
    """A run for each protocol and interpolation, with the RMSE and spread of every filter."""
    keys = ["series", "protocol", "interpolation", "points"]
    for values, rows in results.scores.groupby(keys, sort=False):
        figures = rows.set_index("filter")[["rmse", "spread"]].stack()
        metrics = {f"{kind}_{name.replace('+', '_')}": x for (name, kind), x in figures.items()}
        study.log_run(
            " ".join(map(str, values)),
            params=dict(zip(keys, map(str, values), strict=True)),
            metrics=metrics | {"diverged": rows["diverged"].max()},
        )
    study.save_figure(f"{results.holdout.name}-best", results.plot())
