"""Try other drivers on the champion. The answer is tracked, and nothing is published."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from rollcast.forecasting.ingest.files import input_files
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.planning.scenario import FIGURES
from rollcast.forecasting.publishing.saved_model import load_forecaster
from rollcast.forecasting.runs.plan import check_champion
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.tables.formats import write_table
from rollcast.tasks.track import client_of, create_parent
from rollcast.tasks.tracking_runs import metrics, params


def try_scenario(request: Request, scenario: str) -> pd.DataFrame:
    inputs, settings = request.inputs or request.read(), request.settings
    champion = check_champion(request, inputs)
    result = reuse(load_forecaster(champion.model, settings.models), inputs.ingested, settings)
    table = result.what_if(scenario)
    client = client_of(request)
    run = create_parent(request, f"{inputs.cutoff} scenario", {"run_kind": "scenario"}).info.run_id
    total = table.head(result.horizon)[list(FIGURES)].sum().add_prefix("total_").to_dict()
    about = {"scenario": Path(scenario).name, "publication": champion.version}
    adds_up = result.addable and settings.adds_over_time
    client.log_batch(run, metrics(total if adds_up else {}), params(about))
    with TemporaryDirectory() as scratch:
        write_table(
            table, file := Path(scratch, "scenario.csv"), input_files(settings, "data") or None
        )
        client.log_artifact(run, str(file))
    client.set_terminated(run)
    return table
