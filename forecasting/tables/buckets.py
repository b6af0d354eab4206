"""Object storage, through fsspec. Each cloud's own library finds the credentials."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rollcast.forecasting.errors import Failure, Refusal, not_installed
from rollcast.forecasting.settings.credentials import in_one_line
from rollcast.forecasting.settings.places import CLOUDS, is_url

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

# The libraries share no errors. These words in one mean that waiting will not mend it.
_REJECTIONS = ("credential", "forbidden", "authentication", "authorization", "invalid", "profile")


class Unreachable(Failure):
    """The store did not answer, or could not serve the request just now."""


def connect(url: str) -> "AbstractFileSystem":
    """With no cache: a run must see the bucket as it is now."""
    import fsspec

    scheme = url.partition("://")[0]
    if find_spec(CLOUDS[scheme]) is None:
        raise not_installed(url, CLOUDS[scheme])
    with reaching(url):
        return fsspec.filesystem(scheme, skip_instance_cache=True, use_listings_cache=False)


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Any error of the store becomes a Refusal, or Unreachable, which is worth retrying."""
    try:
        yield
    except (Refusal, Failure, MemoryError):
        raise
    except FileNotFoundError:
        raise Refusal(f"{url} does not exist. Check the bucket and the path.") from None
    except Exception as error:
        reason = in_one_line(error).rstrip(".")
        if isinstance(error, PermissionError | ValueError) or any(
            word in reason.lower() for word in _REJECTIONS
        ):
            raise Refusal(
                f"{url} was refused ({reason}). Check the credentials in the environment, and "
                "their rights."
            ) from None
        raise Unreachable(f"{url} cannot be reached. {reason}.") from None


def details(store: "AbstractFileSystem", url: str) -> dict[str, Any] | None:
    """Of an object or a folder, if it is there. fsspec's `exists` takes any error for a no."""
    with reaching(url), suppress(FileNotFoundError):
        return dict(store.info(url))
    return None


def exists(place: str) -> bool:
    return details(connect(place), place) is not None if is_url(place) else Path(place).exists()


def check_bucket(url: str) -> None:
    """A store that is down passes, and so does a role that may only write."""
    store, bucket = connect(url), "/".join(url.split("/")[:3])
    try:
        found = details(store, bucket)
    except (Refusal, Unreachable):
        return
    if found is None:
        raise Refusal(f"There is no bucket {bucket} to write to. Create it.")


@contextmanager
def delivering(place: str) -> Iterator[Path]:
    """A local path to write to. For a URL it is then uploaded, and appears whole or not at all."""
    if not is_url(place):
        yield Path(place)
        return
    with TemporaryDirectory() as folder:
        yield (draft := Path(folder) / f"draft{PurePath(place).suffix}")
        with reaching(place):
            connect(place).put_file(str(draft), place)
