"""A flow tells the webhook how it ended. This tells it of a run that never got that far."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rollcast.deployments.project import naming_settings
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.settings.credentials import in_one_line

_TOLD = "The flow has told the webhook."


@contextmanager
def telling_the_webhook(target: str | None, changes: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A full disk is named by an error that wraps the flow's.
        told = any(_TOLD in getattr(one, "__notes__", ()) for one in (error, error.__cause__))
        if not told and not isinstance(error, BrokenPipeError):
            from rollcast.forecasting.runs.notify import notify

            ending = "refused" if isinstance(error, Refusal) else "failed"
            message = str(error) if isinstance(error, Refusal | Failure) else in_one_line(error)
            # A project file that cannot be read names no webhook.
            with suppress(Refusal):
                notify(naming_settings(target, changes), ending, message)
        raise


@contextmanager
def told_by_the_flow() -> Iterator[None]:
    """A flow raises these two only after it has told. Any other error is Prefect's own."""
    try:
        yield
    except (Refusal, Failure) as error:
        error.add_note(_TOLD)
        raise
