"""The errors that users are meant to read."""

import shlex
import sys


class Refusal(ValueError):
    """The data or settings cannot be used. The message names the cause, place and remedy."""


class Failure(RuntimeError):
    """The inputs were accepted, but the run could not finish."""


def not_installed(subject: str, package: str) -> Refusal:
    """With the command that installs the package where Rollcast runs."""
    command = shlex.join([sys.executable, "-m", "pip", "install", package])
    return Refusal(f"{subject} needs a package that is not installed. Run: {command}")


def missing_driver(variable: str, error: ImportError) -> Refusal:
    """psycopg alone would need a PostgreSQL library from the system."""
    packages = {"psycopg": "psycopg[binary]", "MySQLdb": "mysqlclient"}
    package = packages.get(str(error.name), str(error.name))
    return not_installed(f"The database in {variable}", package)


def check_format(version: int, known: int, subject: object) -> None:
    if version > known:
        raise Refusal(f"{subject} has format {version}. Upgrade Rollcast to open it.")
