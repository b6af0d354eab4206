"""Databases, reached through a URL that stays in the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import sqlalchemy
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from rollcast.forecasting.errors import Failure, Refusal, missing_driver
from rollcast.forecasting.settings.credentials import redacted
from rollcast.forecasting.tables.limits import check_rows

_CHUNK_ROWS = 200_000
# Left to itself, libpq waits for ever, and speaks whatever encoding the database has.
_LIBPQ_DEFAULTS = {"connect_timeout": "30", "client_encoding": "utf8"}
# These would commit a statement such as DROP TABLE by themselves.
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
}


@contextmanager
def connected(variable: str, *, reading: bool = False) -> Iterator[sqlalchemy.Connection]:
    """A connection to the URL in this environment variable. The caller commits.

    A server that cannot be reached raises Failure, which is worth retrying. Any other database
    error raises Refusal. Neither holds the URL or the password.
    """
    engine = _engine(variable, reading)
    reached = False
    problem: Exception | None = None
    try:
        with engine.connect() as connection:
            reached = True
            yield connection
    except SQLAlchemyError as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        reason = " ".join(redacted(str(cause)).split())
        lost = getattr(error, "connection_invalidated", False) or "database is locked" in reason
        if lost or not (reached or _is_rejection(reason)):
            problem = Failure(f"The database in {variable} cannot be reached: {reason}")
        else:
            remedy = (
                "Check that what it names exists, and the user's rights"
                if reached
                else f"Check {variable}"
            )
            problem = Refusal(f"The database in {variable} answered: {reason}. {remedy}.")
    finally:
        engine.dispose()
    # Raised out here so that the driver's error is not chained to it.
    if problem:
        raise problem


def read_query(query: str, variable: str) -> pd.DataFrame:
    """The rows of a query, which is sent as written and never committed."""
    try:
        return _rows_of(query, variable)
    except Refusal as refusal:
        # Asked only now, because the database is the judge of its own dialect.
        if not _has_several_statements(query):
            raise
        raise Refusal(
            "The query has several statements. Give one SELECT: write earlier steps as WITH "
            f"clauses, and name each table's schema. {refusal}"
        ) from None


def _has_several_statements(query: str) -> bool:
    from sqlparse import lexer, tokens

    ignored = (tokens.Whitespace, tokens.Comment)
    words = [word for kind, word in lexer.tokenize(query) if not any(kind in k for k in ignored)]
    return ";" in words[:-1]


def _rows_of(query: str, variable: str) -> pd.DataFrame:
    chunks = []
    with connected(variable, reading=True) as connection:
        if read_only := _READ_ONLY.get(connection.dialect.name):
            connection.exec_driver_sql(read_only)
        options = {"no_parameters": True, "stream_results": True}
        result = connection.exec_driver_sql(query, execution_options=options)
        columns = list(result.keys())
        for rows in result.partitions(_CHUNK_ROWS):
            # pandas probes each row for attributes, which SQLAlchemy's rows are slow to deny.
            plain = list(map(tuple, rows))
            chunks.append(pd.DataFrame.from_records(plain, columns=columns, coerce_float=True))
            check_rows(sum(map(len, chunks)), "SQL result")
    return pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame()


def _engine(variable: str, reading: bool) -> sqlalchemy.Engine:
    example = "postgresql+psycopg://user:password@host/database"
    if not os.environ.get(variable):
        raise Refusal(f"The variable {variable} is not set. Set it to a URL such as {example}.")
    try:
        url = sqlalchemy.make_url(os.environ[variable])
        # With a bare @ in the password, the rest of it is taken for the host, and shown in errors.
        if "@" not in (url.host or ""):
            options = _duckdb_options(url, reading) if url.drivername == "duckdb" else {}
            if url.get_driver_name().startswith("psycopg"):
                url = url.set(query=_LIBPQ_DEFAULTS | dict(url.query))
            if reading and url.drivername == "sqlite" and _names_file(url) and not url.query:
                # Otherwise a mistyped file would be made.
                file = Path(str(url.database)).absolute().as_uri()
                url = url.set(database=file, query={"uri": "true", "mode": "rw"})
            return sqlalchemy.create_engine(url, connect_args=options, hide_parameters=True)
        problem = "has an @ in its password. Write it as %40"
    except ImportError as error:
        raise missing_driver(variable, error) from None
    except (SQLAlchemyError, ValueError):
        problem = f"is not a database URL that SQLAlchemy knows. Write it as {example}"
    raise Refusal(f"The variable {variable} {problem}.")


def _duckdb_options(url: sqlalchemy.URL, reading: bool) -> dict[str, bool]:
    """Opened for writing, a file would lock out every other reader, or be made if mistyped."""
    # SQLAlchemy would only say that it does not know the URL.
    import duckdb_engine  # noqa: F401

    return {"read_only": reading and _names_file(url)}


def _names_file(url: sqlalchemy.URL) -> bool:
    return url.database not in (None, "", ":memory:")


def _is_rejection(reason: str) -> bool:
    """Whether the server is there and will not let us in, which waiting does not mend."""
    logins = "authentication", "access denied", "login failed", "no password"
    names = "does not exist", "unknown database", "unable to open"
    return any(sign in reason.lower() for sign in logins + names)
