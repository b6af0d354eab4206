"""A run's table and report, straight from the workspace. The gate stands in front of them."""

from contextlib import suppress
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.records import Manifest
from rollcast.forecasting.runs.status import files_in


def with_downloads(app: ASGIApp, workspace: Path) -> ASGIApp:
    def download(request: Request) -> Response:
        folder, name = (
            _folder_of(workspace, request.path_params["run"]),
            request.path_params["name"],
        )
        if folder is None or str(folder / name) not in files_in(folder).values():
            return PlainTextResponse("This run has no such file, or it was pruned.", 404)
        return FileResponse(folder / name, filename=name)

    router = Router([Route("/files/{run}/{name}", download)])

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        await (router if scope.get("path", "").startswith("/files/") else app)(scope, receive, send)

    return either


def _folder_of(workspace: Path, mlflow_run: str) -> Path | None:
    for place in ("publications", "drafts"):
        for file in workspace.glob(f"*/{place}/*/manifest.json"):
            with suppress(Refusal):
                if Manifest.read(file).mlflow_run_id == mlflow_run:
                    return file.parent
    return None
