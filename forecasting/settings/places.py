"""A setting that names a file takes a local path, or an address in object storage."""

import re
from collections.abc import Mapping
from typing import Any

PATH_SETTINGS = ("data", "workspace", "out", "overrides", "events", "budget", "drivers_file")
# Each scheme, and the package through which fsspec speaks it.
CLOUDS = {"s3": "s3fs", "gs": "gcsfs", "az": "adlfs"}


def is_url(place: object) -> bool:
    return isinstance(place, str) and "://" in place


def check_urls(places: Mapping[str, Any]) -> None:
    """For a model's validator. No message quotes the address, which may hold a secret."""
    for setting, url in places.items():
        if not is_url(url):
            continue
        if setting == "workspace":
            raise ValueError("The workspace is a local folder. For a copy in a bucket, give 'out'")
        scheme, _, rest = url.partition("://")
        if scheme not in CLOUDS:
            raise ValueError(
                f"The setting {setting!r} takes a local path, or a URL that starts with s3://, "
                "gs:// or az://. For a database, put its URL in an environment variable, and give "
                "source_env and a query, or publish_env"
            )
        if not re.match(r"[\w.-]+(/|$)", rest) or re.search(r"\?[\w-]+=", rest):
            raise ValueError(
                f"Write the setting {setting!r} as {scheme}://bucket/path, with no login or "
                "options. Credentials come from the environment"
            )
