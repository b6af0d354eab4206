"""How a run's end is worded in the Prefect UI, which has a form and no command line."""

import logging
import re

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.settings import Settings

_FIELDS = ("force", "as_of", "horizon", "models")
# A whole command, which is to be pasted as it is; or else a flag, which may start a sentence.
_FLAG = re.compile(
    r"\brollcast [a-z]+ .*|(^|\. )?(?<![\w'-])--([a-z]+(?:-[a-z]+)*)=?", re.MULTILINE
)


def without_flags(message: str) -> str:
    return _FLAG.sub(_reworded, message)


def without_tracebacks(record: logging.LogRecord) -> bool:
    """A filter for Prefect's logs. Our errors say all there is, or have logged their cause."""
    error = record.exc_info and record.exc_info[1]
    if isinstance(error, Refusal | Failure):
        record.msg, record.args, record.exc_info = without_flags(str(error)), (), None
    return True


def _reworded(found: re.Match[str]) -> str:
    name = (found[2] or "").replace("-", "_")
    if name not in (*_FIELDS, *Settings.model_fields):
        return found[0]
    start = "the" if found[1] is None else f"{found[1]}The"
    kind = "form's field" if name in _FIELDS else "setting"
    return f"{start} {kind} {name!r}{' ' * found[0].endswith('=')}"
