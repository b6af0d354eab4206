"""Credentials live in the environment. This keeps them out of whatever is shown or stored."""

import os
import re
from urllib.parse import quote, unquote

HIDDEN = "***"
_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_PASSWORD_IN_URL = re.compile(r"://[^/\s:]*:(\S+)@")
_NAMES = "password|passwd|pwd|secret|token|sig|signature|credential|accountkey"
_OPTION = re.compile(rf"((?:{_NAMES})=)([^\s&;'\"]+)", re.I)
# As a repr, JSON or YAML writes it.
_FIELD = re.compile(
    rf"((?:{_NAMES})['\"]? ?[=:] ?(?=['\"])|password: )('[^'\n]*'|\"[^\"\n]*\"|\S+)", re.I
)
_SECRET_VARIABLE = re.compile(r"(PASSWORD|SECRET|TOKEN|_KEY|_KEY_ID|_AUTH|_STRING)$")
# A shorter value of such a variable is a switch, such as "false".
_SHORTEST_SECRET = 6


def redacted(text: str) -> str:
    """Without the logins and secret options of addresses, or any secret of the environment."""
    text = _PASSWORD_IN_URL.sub(f"://{HIDDEN}@", _LOGIN.sub(f"{HIDDEN}@", text))
    text = _FIELD.sub(rf"\1{HIDDEN}", _OPTION.sub(rf"\1{HIDDEN}", text))
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
    return text


def in_one_line(error: BaseException) -> str:
    """A library's error, as users are shown it."""
    summary = redacted(str(error)).strip().partition("\n")[0]
    return f"{type(error).__name__}: {summary}"


def without_login(url: str) -> str:
    """The address, still fit to be a link."""
    return _LOGIN.sub("", url)


def _secrets() -> set[str]:
    """Each as it is written, and as a library may have encoded or decoded it."""
    found = []
    for variable, value in os.environ.items():
        found += _PASSWORD_IN_URL.findall(value)
        found += [secret for _, secret in _OPTION.findall(value)]
        if _SECRET_VARIABLE.search(variable) and len(value) >= _SHORTEST_SECRET:
            found.append(value)
    forms = (form for secret in found for form in (secret, unquote(secret)))
    return {text for form in forms for text in (form, quote(form, safe="", errors="replace"))}
