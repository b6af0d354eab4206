"""The MLflow registry: one model version a publication, and `@champion` on the current one."""

import json
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from rollcast.forecasting.publishing import saved_model
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.staging import Run, StagedRun
from rollcast.tasks.stage import stage
from rollcast.tasks.track import PROJECT_TAG, client_of, create_parent

ALIAS = "champion"
_ID_TAG = "publication_id"
_UNCOMMITTED_TAG = "uncommitted"
_WITHDRAWN_TAG = "withdrawn"
_MODEL = "model"
_USAGE = "Give predict() a table of history. It returns the forecast table."


@stage
def register(run: Run, staged: StagedRun) -> None:
    """Add a version, which gets the alias only once its publication is committed."""
    if run.plan.publishes and staged.publication.manifest.id not in _refilled(run.request):
        _add_version(run.request, staged.publication)


@stage
def update_registry(request: Request) -> None:
    """Make the registry agree with the ledger, whatever happened to either."""
    client, store = client_of(request), request.store
    versions = _refilled(request)
    if (current := store.current()) and (version := versions.get(current.manifest.id)):
        champion = client.get_registered_model(store.name).aliases.get(ALIAS)
        if str(champion) != str(version.version):
            client.set_registered_model_alias(store.name, ALIAS, version.version)
    publications = {p.manifest.id: p for p in store.publications()}
    for key, version in versions.items():
        if key not in publications:
            # Any other was published once, and may be the last copy of that model.
            obsolete = _UNCOMMITTED_TAG in version.tags
        else:
            if _UNCOMMITTED_TAG in version.tags:
                client.delete_model_version_tag(store.name, version.version, _UNCOMMITTED_TAG)
            _mark(client, version, withdrawn=publications[key].standing == "withdrawn")
            obsolete = request.settings.keep is not None and not publications[key].model.exists()
        # A model stays while someone's own alias points at it.
        if obsolete and not _aliases(client, version):
            get_artifact_repository(str(version.source), client.tracking_uri).delete_artifacts()
            client.delete_model_version(store.name, version.version)


def _mark(client: MlflowClient, version: ModelVersion, *, withdrawn: bool) -> None:
    """The version and its run. The version comes last, since it says what is left to do."""
    mark = str(withdrawn).lower()
    if version.tags.get(_WITHDRAWN_TAG, "false") != mark:
        # A user may have deleted the run.
        with suppress(MlflowException):
            client.set_tag(str(version.run_id), _WITHDRAWN_TAG, mark)
        client.set_model_version_tag(version.name, version.version, _WITHDRAWN_TAG, mark)


def _refilled(request: Request) -> dict[str, ModelVersion]:
    """This project's versions by the id of their publication, after adding any that it lacks."""
    store = request.store
    ours = f"name = '{store.name}' and tags.{PROJECT_TAG} = '{store.ledger().id}'"
    versions = {v.tags[_ID_TAG]: v for v in client_of(request).search_model_versions(ours)}
    for publication in store.publications():
        if publication.manifest.id not in versions and publication.model.exists():
            versions[publication.manifest.id] = _add_version(request, publication)
    return versions


def _aliases(client: MlflowClient, version: ModelVersion) -> list[str]:
    return client.get_model_version(version.name, version.version).aliases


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
    if publication.standing is None:
        tags[_UNCOMMITTED_TAG] = "true"
    return client.create_model_version(
        request.store.name,
        f"{run.info.artifact_uri}/{_MODEL}",
        run.info.run_id,
        tags=tags | {PROJECT_TAG: request.store.ledger().id},
    )
