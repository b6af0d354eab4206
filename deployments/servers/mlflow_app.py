"""MLflow's UI on the workspace's store. Run as a module, by `ServerProcess`."""

from starlette.types import ASGIApp

from rollcast.deployments.servers.addresses import credentials
from rollcast.deployments.servers.hosting import host


def build() -> ASGIApp:
    from mlflow.server.asgi import app

    return app


if __name__ == "__main__":
    host(build, credentials=credentials())
