"""Tell a webhook how a run ended. Its address is a credential, and is never shown."""

import logging
import os
import time
from contextlib import suppress
from typing import Any

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import Settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
RETRIES = 2
LONGEST_WAIT_SECONDS = 60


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


def notify(settings: Settings, status: str, message: str, **details: Any) -> bool:
    """False if there is a webhook and it was not told. That never fails the run."""
    try:
        if (url := webhook_url(settings)) is None:
            return True
        fields = {"project": project_name(settings), "status": status, "message": message}
        problem = _post(url, fields | details)
    except Refusal as refusal:
        problem = str(refusal)
    if problem:
        log.warning("The webhook was not told: %s", problem)
    return problem is None


def _post(url: str, fields: dict[str, Any]) -> str | None:
    """What went wrong, in words that leave out the address."""
    # urllib, because the other clients log every address that they call.
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import HTTPRedirectHandler, build_opener

    from rollcast.forecasting.runs.chat import request_for

    class Unredirected(HTTPRedirectHandler):
        """urllib would follow with a GET, which carries no message and may well get a 200."""

        def redirect_request(self, *_: Any) -> None:
            return None

    wait = 0.0
    for attempt in range(RETRIES + 1):
        time.sleep(wait)
        wait = attempt + 1
        try:
            with build_opener(Unredirected).open(request_for(url, fields), timeout=TIMEOUT_SECONDS):
                return None
        except HTTPError as error:
            if error.code < 400:
                return f"it redirects, with status {error.code}. Give the address that it leads to."
            problem = f"it answered with status {error.code}."
            if error.code < 500 and error.code != 429:
                break
            with suppress(ValueError):
                asked = float(error.headers.get("Retry-After", ""))
                wait = min(max(wait, asked), LONGEST_WAIT_SECONDS)
        except (OSError, ValueError, HTTPException):
            problem = "it could not be reached."
    return problem
