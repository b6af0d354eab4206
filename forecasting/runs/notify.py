"""Tell a webhook how a run ended. Its address is a credential, and is never shown."""

import html
import json
import logging
import os
import time
from typing import Any

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import Settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
RETRIES = 2


def webhook_url(settings: Settings) -> str | None:
    if settings.webhook_env is None:
        return None
    url = os.environ.get(settings.webhook_env, "").strip()
    if not url.startswith(("http://", "https://")):
        raise Refusal(
            f"The environment variable {settings.webhook_env}, which webhook_env names, holds no "
            "http or https address. Set it to the webhook's URL."
        )
    return url


def notify(settings: Settings, status: str, message: str, **details: Any) -> None:
    """POST JSON. Chat tools show its `text`. A webhook that fails never fails the run."""
    try:
        if (url := webhook_url(settings)) is None:
            return
        project = project_name(settings)
        # Chat tools read <...> as a link or a mention, and messages quote users' data.
        text = html.escape(f"{project} {status}: {message}", quote=False)
        body = {"project": project, "status": status, "message": message, "text": text} | details
        problem = _post(url, json.dumps(body).encode())
    except Refusal as refusal:
        problem = str(refusal)
    if problem:
        log.warning("The webhook was not told: %s", problem)


def _post(url: str, body: bytes) -> str | None:
    """What went wrong, in words that leave out the address."""
    # urllib, because the other clients log every address that they call.
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    for attempt in range(RETRIES + 1):
        time.sleep(attempt)
        try:
            request = Request(url, body, {"Content-Type": "application/json"})
            with urlopen(request, timeout=TIMEOUT_SECONDS):
                return None
        except HTTPError as error:
            problem = f"it answered with status {error.code}."
            if error.code < 500 and error.code != 429:
                break
        except (OSError, ValueError, HTTPException):
            problem = "it could not be reached."
    return problem
