import os
import shutil
from unittest.mock import patch

import pytest

from rollcast.deployments.environment import set_defaults
from rollcast.deployments.servers.launch import private_prefect
from rollcast.tasks import own_tracking_store


@pytest.fixture(scope="session")
def prefect_variables(tmp_path_factory):
    """One real Prefect server for all of these tests, and the environment that points at it."""
    with patch.dict(os.environ):
        set_defaults()
        server = private_prefect(tmp_path_factory.mktemp("prefect"))
        variables = dict(os.environ)
    with server:
        server.wait_until_ready()
        yield variables


@pytest.fixture(scope="session")
def copy_of_a_new_mlflow_store(prefect_variables, tmp_path_factory):
    """Creating a store takes seconds. The tests of the command line do it for real."""
    empty = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
    with patch.dict(os.environ, prefect_variables):
        own_tracking_store.create(empty)

    def copy(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(empty, file)

    return copy


@pytest.fixture(scope="module")
def prefect_api(prefect_variables, copy_of_a_new_mlflow_store):
    """Flows that this module calls, here or in child processes, use that server."""
    with (
        patch.dict(os.environ, prefect_variables),
        patch.object(own_tracking_store, "create", copy_of_a_new_mlflow_store),
    ):
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        from prefect.context import SettingsContext, root_settings_context
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import Settings

        with SettingsContext(profile=root_settings_context().profile, settings=Settings()):
            yield
            APILogWorker.drain_all()
            EventsWorker.drain_all()


@pytest.fixture
def quick_retries(prefect_api):
    from rollcast.tasks.stage import RETRY_DELAYS

    usual = RETRY_DELAYS.copy()
    RETRY_DELAYS[:] = [0.01] * len(usual)
    yield
    RETRY_DELAYS[:] = usual
