"""The stages of the echo state network study."""

import logging

from rollcast.forecasting.models.esn import Search
from rollcast.forecasting.studies.esn import EchoStatePlan, Outcome, Split, run_split
from rollcast.forecasting.studies.esn_plots import plot_errors, plot_forecasts
from rollcast.tasks.stage import stage
from rollcast.tasks.study_tracking import Study

log = logging.getLogger(__name__)


@stage
def tune_and_test(plan: EchoStatePlan, split: Split, seed: int) -> Outcome:
    log.info("Tuning the echo state network on the split %s", split.name)
    return run_split(plan, split, Search(), seed=seed)


@stage
def track_split(study: Study, outcome: Outcome) -> None:
    """A run for each setting, with its validation error. Only the chosen ones meet the test."""
    split, steps = outcome.split.name, [*outcome.scores["k"]]
    for setting in outcome.settings.to_dict("records"):
        errors = {k: setting.pop(k) for k in steps}
        name = " ".join([split, *(f"{option}={value:g}" for option, value in setting.items())])
        study.log_run(name, params=setting | {"split": split}, metrics={"validation_mse": errors})
    by_step = outcome.scores.set_index("k")
    curves = {"test_mse": by_step["esn_mse"], "last_value_mse": by_step["last_value_mse"]}
    metrics = {name: curve.to_dict() for name, curve in curves.items()}
    study.log_run(f"{split} test", params={"split": split}, metrics=metrics)
    stem = split.replace("/", "-")
    named = outcome.settings.rename(columns={k: f"validation_mse_{k}" for k in steps})
    study.save_table(f"{stem}-settings", named)
    study.save_figure(f"{stem}-errors", plot_errors(outcome))
    study.save_figure(f"{stem}-forecasts", plot_forecasts(outcome))
