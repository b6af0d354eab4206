"""The MLflow registry: one model version a publication, and `@champion` on the current one."""

import json
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from rollcast.forecasting.publishing import saved_model
from rollcast.forecasting.publishing.store import Publication
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.staging import Run, StagedRun
from rollcast.tasks.stage import stage
from rollcast.tasks.track import PROJECT_TAG, client_of, create_parent

ALIAS = "champion"
_ID_TAG = "publication_id"
_MODEL = "model"
_USAGE = "Give predict() a table of history. It returns the forecast table."


@stage
def register(run: Run, staged: StagedRun) -> None:
    """Add a version, which gets the alias only once its publication is committed."""
    if run.plan.publishes and staged.publication.manifest.id not in _versions(run.request):
        _add_version(run.request, staged.publication)


@stage
def update_registry(request: Request) -> None:
    """Make the registry agree with the ledger, whatever happened to either."""
    client, store = client_of(request), request.store
    versions = _versions(request)
    if (current := store.current()) is not None:
        version = versions.get(current.manifest.id) or _add_version(request, current)
        if str(client.get_registered_model(store.name).aliases.get(ALIAS)) != str(version.version):
            client.set_registered_model_alias(store.name, ALIAS, version.version)
    publications = {p.manifest.id: p for p in store.publications()}
    for key, version in versions.items():
        never_published = key not in publications
        # A pruned model stays while someone's own alias points at it.
        if never_published or not (publications[key].model.exists() or _aliases(client, version)):
            get_artifact_repository(str(version.source), client.tracking_uri).delete_artifacts()
            client.delete_model_version(store.name, version.version)


def _aliases(client: MlflowClient, version: ModelVersion) -> list[str]:
    return client.get_model_version(version.name, version.version).aliases


def _versions(request: Request) -> dict[str, ModelVersion]:
    """This project's versions, by the id of their publication."""
    ours = f"name = '{request.store.name}' and tags.{PROJECT_TAG} = '{request.store.ledger().id}'"
    return {v.tags[_ID_TAG]: v for v in client_of(request).search_model_versions(ours)}


def _requirement(release: str) -> str:
    """Rollcast from where it was installed: on a public index, the name may be a stranger's."""
    # A clone holds a second record, from building, which names no origin.
    records = (found.read_text("direct_url.json") for found in distributions(name="rollcast"))
    if not (origin := json.loads(next(filter(None, records), "{}"))):
        return f"rollcast=={release}"
    if clone := origin.get("vcs_info"):
        return f"rollcast @ {clone['vcs']}+{origin['url']}@{clone['commit_id']}"
    return f"rollcast @ {origin['url']}"


def _add_version(request: Request, publication: Publication) -> ModelVersion:
    client, manifest = client_of(request), publication.manifest
    try:
        run = client.get_run(manifest.mlflow_run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        # The project has moved to another MLflow store since it published.
        run = create_parent(request, f"{manifest.cutoff} restored", {"run_kind": "restored"})
        client.set_terminated(run.info.run_id)
    with TemporaryDirectory() as scratch:
        mlflow.pyfunc.save_model(
            str(packed := Path(scratch) / _MODEL),
            loader_module=saved_model.__name__,
            data_path=str(publication.model),
            pip_requirements=[_requirement(manifest.rollcast_version)],
            # Or MLflow would pack the project files of whatever folder the run began in.
            uv_project_path=scratch,
        )
        client.log_artifacts(run.info.run_id, str(packed), _MODEL)
    if not client.search_registered_models(f"name = '{request.store.name}'"):
        client.create_registered_model(request.store.name, description=_USAGE)
    tags = {"publication": manifest.version, "cutoff": manifest.cutoff, _ID_TAG: manifest.id}
    return client.create_model_version(
        request.store.name,
        f"{run.info.artifact_uri}/{_MODEL}",
        run.info.run_id,
        tags=tags | {PROJECT_TAG: request.store.ledger().id},
    )
