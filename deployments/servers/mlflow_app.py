"""MLflow's UI on the workspace's store. Run as a module, by `ServerProcess`."""

import os
from pathlib import Path

from starlette.types import ASGIApp

from rollcast.deployments.servers.addresses import credentials
from rollcast.deployments.servers.downloads import with_downloads
from rollcast.deployments.servers.hosting import host
from rollcast.forecasting.settings.file import WORKSPACE_VARIABLE


def build() -> ASGIApp:
    from mlflow.server.asgi import app

    return with_downloads(app, Path(os.environ[WORKSPACE_VARIABLE]))


if __name__ == "__main__":
    host(build, credentials=credentials())
