"""The variables that Prefect, MLflow and TensorFlow read when they are imported."""

import os
import platform
from pathlib import Path
from urllib.parse import urlsplit

from rollcast.forecasting.errors import Refusal

# The user's own values win over these.
DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "rollcast",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    # `rollcast serve` tells a dead run from a busy one by these.
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",
    "TF_CPP_MIN_LOG_LEVEL": "2",
}


def set_defaults() -> None:
    os.environ.update(DEFAULTS | dict(os.environ))


def refuse_windows() -> None:
    """Runs need symbolic links and signals, and their servers inherit a socket."""
    if platform.system() == "Windows":
        raise Refusal(
            "This command does not run on Windows. Use it in WSL, the Windows Subsystem for Linux, "
            "with the workspace on its own disk."
        )


def use_own_prefect(workspace: Path, url: str, credentials: str | None) -> None:
    """Point this process and its children at a server on the workspace's store."""
    home = workspace / "prefect"
    home.mkdir(exist_ok=True)
    os.environ |= {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"{url}/api",
        # Both ends are this installation, and the gate stands in for CSRF tokens.
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
        "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "false",
    }
    if credentials:
        os.environ["PREFECT_API_AUTH_STRING"] = credentials
    # A company's proxy cannot reach this machine's loopback, and must not see its traffic.
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt != "*":
        os.environ["no_proxy"] = ",".join(filter(None, [exempt, urlsplit(url).hostname]))
