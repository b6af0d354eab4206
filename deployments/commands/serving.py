"""The command that keeps both UIs and the schedules running."""

from pathlib import Path

from rollcast.deployments.project import PROJECT_FILE


def serve(
    *projects: Path,
    workspace: Path | None = None,
    host: str = "127.0.0.1",
    prefect_port: int = 4200,
    mlflow_port: int = 5000,
) -> None:
    """Serve the Prefect and MLflow UIs, and retrain on schedule.

    Args:
        projects: The TOML file of each project. By default, rollcast.toml.
        workspace: One workspace for all of the projects, whatever their files say.
        host: Any address but loopback needs ROLLCAST_AUTH=user:password in the environment.
        prefect_port: The port of the Prefect UI. 0 takes any free one.
        mlflow_port: The port of the MLflow UI. 0 takes any free one.
    """
    from rollcast.deployments.service import run_service

    files = list(projects) or [Path(PROJECT_FILE)]
    run_service(files, workspace, host=host, prefect_port=prefect_port, mlflow_port=mlflow_port)
