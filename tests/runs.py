"""Plans and publications of a project, without the cost of a flow."""

from dataclasses import replace
from unittest.mock import patch

from rollcast.forecasting import forecast
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.records import Training
from rollcast.forecasting.publishing.snapshots import save_snapshot
from rollcast.forecasting.runs.champion import recipe_of
from rollcast.forecasting.runs.plan import plan_retraining
from rollcast.forecasting.runs.request import Request
from tests.projects import staged


def record(project, training=None, **changes):
    """Publish the project's present inputs, whatever the guards say. It has no saved model."""
    settings, store = project.settings(**changes), project.store
    inputs = Request(settings).read()
    fresh = Training(
        recipe=recipe_of(inputs.models), digest=inputs.digest, cutoff=inputs.cutoff, rmse=1
    )
    with (
        store.locked(),
        patch("rollcast.forecasting.publishing.report.write_report"),
        patch("rollcast.forecasting.publishing.workbook.write_workbook"),
    ):
        publication = staged(
            store,
            inputs.cutoff,
            digest=inputs.digest,
            snapshot=inputs.snapshot,
            data_fingerprint=inputs.fingerprint,
            settings=inputs.choices,
            overrides_digest=inputs.overrides_digest,
            training=training or fresh,
            frequency=inputs.panel.timeline.frequency,
        )
        result = forecast(**settings.model_dump(exclude_unset=True))
        write_contents(publication.folder, result, name=store.name)
        save_snapshot(inputs.ingested.panel, store.snapshots / inputs.snapshot, [project.data])
        return store.commit(publication)


def planned(project, plan=plan_retraining, force=False, due=None, **changes):
    request = replace(Request.prepare(project.settings(**changes), force=force), due=due)
    return plan(request, request.inputs)
