"""Where servers listen, and how `rollcast run` finds those of `rollcast serve`."""

import errno
import ipaddress
import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rollcast.forecasting.errors import Failure, Refusal

LOOPBACK = "127.0.0.1"
AUTH_VARIABLE = "ROLLCAST_AUTH"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def credentials() -> str | None:
    """The `user:password` that both servers ask for, if any."""
    given = os.environ.get(AUTH_VARIABLE)
    if given and not all(given.partition(":")):
        raise Refusal(f"{AUTH_VARIABLE} must be of the form user:password. Set it again.")
    return given or None


def listen(host: str = LOOPBACK, port: int = 0, *, flag: str = "--port") -> socket.socket:
    """Bound here and handed to the server, so that nothing can take the port in between."""
    if not credentials() and not is_loopback(host):
        raise Refusal(
            f"Anyone who reaches {host} could start programs on this machine. "
            f"Set {AUTH_VARIABLE}=user:password, or leave out --host."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        # systemd starts `serve` again after a Failure, and not after a Refusal.
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            raise Failure(
                f"Port {port} is in use. Stop what uses it, or choose another with {flag}."
            ) from None
        ending = Failure if code in (errno.EADDRNOTAVAIL, socket.EAI_AGAIN) else Refusal
        raise ending(
            f"Cannot listen on {host}, port {port}: {error}. Check --host and {flag}."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else LOOPBACK
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving(workspace: Path) -> Iterator[None]:
    """Be the workspace's one `rollcast serve`. The lock goes with the process, however it ends."""
    lock = _lock(workspace)
    try:
        # A run that looks for servers holds the lock for an instant.
        lock.acquire(timeout=1)
    except Timeout:
        raise Failure(f"`rollcast serve` already runs on {workspace}. Stop it first.") from None
    try:
        _record(workspace).unlink(missing_ok=True)
        yield
    finally:
        _record(workspace).unlink(missing_ok=True)
        lock.release()


def announce(workspace: Path, variables: dict[str, str]) -> None:
    """Leave the addresses, as environment variables, for other commands to find."""
    draft = _record(workspace).with_suffix(".draft")
    draft.write_text(json.dumps(variables))
    draft.replace(_record(workspace))


def announced(workspace: Path) -> dict[str, str]:
    """What a running `rollcast serve` announced. Nothing, if that was left by a killed one."""
    try:
        variables = json.loads(_record(workspace).read_text())
        with _lock(workspace).acquire(blocking=False):
            _record(workspace).unlink(missing_ok=True)
    except Timeout:
        return variables
    except FileNotFoundError:
        pass
    return {}


def _lock(workspace: Path) -> FileLock:
    return FileLock(workspace / "serve.lock")


def _record(workspace: Path) -> Path:
    return workspace / "serve.json"
