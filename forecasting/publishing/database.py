"""Publications in a SQL database, which follows the ledger in one transaction.

VIEW_history holds the rows of every publication, VIEW_publications says which is current, and
VIEW joins the two. Rows are only ever added, and nothing that Rollcast did not create is touched.
"""

import os
import re
from typing import Any
from zlib import crc32

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateColumn, CreateView, DropView

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.layout import FORECAST_PARQUET
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import Ledger, Manifest
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.series.columns import KEY_SUFFIX
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.tables.database import connected

BATCH_ROWS = 50_000
MAX_NAME_BYTES = 63
_OWNER = "rollcast_project"
_STAMPS = ("publication", "cutoff")
_INDEX_SUFFIX = "_publications"
_MAX_VIEW_BYTES = MAX_NAME_BYTES - len(_INDEX_SUFFIX)
# MySQL's defaults may be latin1, and an engine without transactions.
_TABLE_OPTIONS: dict[str, Any] = {
    f"{dialect}_{option}": value
    for dialect in ("mysql", "mariadb")
    for option, value in {"charset": "utf8mb4", "engine": "InnoDB"}.items()
}


def view_name(settings: Settings) -> str:
    """PostgreSQL counts a name's length in bytes, and silently cuts off the rest."""
    counts_bytes = os.environ.get(settings.publish_env or "", "").startswith("postgres")
    if settings.publish_view is None:
        stem, suffix = re.sub(r"\W", "_", Store.of(settings).name.lower())[:40], "_forecast"
        return (_cut(stem, _MAX_VIEW_BYTES - len(suffix)) if counts_bytes else stem) + suffix
    if counts_bytes and len(settings.publish_view.rpartition(".")[2].encode()) > _MAX_VIEW_BYTES:
        raise Refusal(
            f"On PostgreSQL the name in publish_view may have {_MAX_VIEW_BYTES} bytes, and a "
            "letter outside ASCII takes two or more. Shorten it."
        )
    return settings.publish_view


def sync_database(settings: Settings) -> None:
    """Add the publications that the database lacks, and point the view at the current one."""
    if settings.publish_env is None:
        return
    store = Store.of(settings)
    with connected(settings.publish_env) as connection:
        destination = _Destination(connection, view_name(settings), owner=store.ledger().id)
        destination.follow(store.publications(), store.ledger())
        connection.commit()


class _Destination:
    def __init__(self, connection: sql.Connection, view: str, *, owner: str) -> None:
        schema, _, self.view = view.rpartition(".")
        self.connection, self.owner, self.schema = connection, owner, schema or None
        self.index = sql.Table(
            self.view + _INDEX_SUFFIX,
            sql.MetaData(self.schema),
            sql.Column("publication", sql.Integer, primary_key=True, autoincrement=False),
            sql.Column("id", sql.String(32), nullable=False),
            sql.Column("status", sql.String(16), nullable=False),
            sql.Column("cutoff", sql.String(32), nullable=False),
            sql.Column("published_at", sql.DateTime(timezone=True), nullable=False),
            sql.Column(_OWNER, sql.String(32), nullable=False),
            **_TABLE_OPTIONS,
        )
        self.history_name = f"{self.view}_history"

    def follow(self, publications: list[Publication], ledger: Ledger) -> None:
        known, current = self._claim(publications, ledger), ledger.current
        # The first write starts SQLite's transaction, which table changes alone do not.
        self.connection.execute(self.index.update().where(sql.false()).values(status=""))
        history = self._reflect(self.history_name)
        lacking = [
            publication
            for publication in publications
            if history is None
            or publication.version not in known
            or (publication.version == current and not self._has_rows(history, current))
        ]
        lacking = [publication for publication in lacking if publication.is_intact()]
        # MySQL commits at each change of a table, so these all come before any row.
        for publication in lacking:
            self._make_room(_fields(publication))
        self._ensure_view()
        for version, was in known.items():
            if (status := "current" if version == current else ledger.versions[version]) != was:
                row = self.index.c.publication == version
                self.connection.execute(self.index.update().where(row).values(status=status))
        for publication in lacking:
            if publication.version not in known:
                is_current = publication.version == current
                self._list(publication, "current" if is_current else publication.standing)
            self._add_rows(publication)

    def _has_rows(self, history: sql.Table, version: int | None) -> bool:
        found = sql.exists().where(history.c.publication == version)
        return bool(self.connection.scalar(sql.select(found)))

    def _claim(self, publications: list[Publication], ledger: Ledger) -> dict[int, str]:
        """The status of each publication already there. Refuses names that are someone else's."""
        index, history, view = map(self._reflect, (self.index.name, self.history_name, self.view))
        if index is None:
            foreign = [table for table in (history, view) if table is not None]
        else:
            foreign = [] if _OWNER in index.c else [index]
            foreign += [
                t for t in (history, view) if t is not None and not set(_STAMPS) <= set(t.c.keys())
            ]
            if view is not None and self.view not in sql.inspect(self.connection).get_view_names(
                self.schema
            ):
                foreign.append(view)
        if foreign:
            raise Refusal(
                f"The database already has {foreign[0].fullname}, which Rollcast did not create. "
                "Give the setting publish_view another name."
            )
        if index is None:
            self.index.create(self.connection)
        rows = self.connection.execute(self.index.select().with_for_update()).mappings().all()
        ids = {publication.version: publication.manifest.id for publication in publications}
        # One whose folder was deleted is still in the ledger, and keeps its rows.
        if any(
            row[_OWNER] != self.owner
            or row["publication"] not in ledger.versions
            or ids.get(row["publication"], row["id"]) != row["id"]
            for row in rows
        ):
            raise Refusal(
                f"{self.index.fullname} lists the publications of another project or workspace. "
                "Give the setting publish_view another name."
            )
        return {row["publication"]: row["status"] for row in rows}

    def _list(self, publication: Publication, status: str | None) -> None:
        manifest = publication.manifest
        row: dict[str, Any] = {"publication": manifest.version, "id": manifest.id, "status": status}
        row |= {"cutoff": manifest.cutoff, "published_at": manifest.created, _OWNER: self.owner}
        self.connection.execute(self.index.insert().values(row))

    def _add_rows(self, publication: Publication) -> None:
        published = pq.read_table(publication.folder / FORECAST_PARQUET)
        table = _stamped(published, publication.manifest)
        history = self._history_of(table.schema)
        if self.connection.dialect.driver == "psycopg":
            _copy(self.connection, history, table)
            return
        for batch in table.to_batches(BATCH_ROWS):
            self.connection.execute(history.insert(), batch.to_pylist())

    def _history_of(self, fields: pa.Schema) -> sql.Table:
        columns = [sql.Column(field.name, _sql_type(field.type)) for field in fields]
        return sql.Table(self.history_name, sql.MetaData(self.schema), *columns, **_TABLE_OPTIONS)

    def _make_room(self, fields: pa.Schema) -> None:
        """Create or widen the history table to hold these columns."""
        history, wanted = self._reflect(self.history_name), self._history_of(fields)
        if history is None:
            sql.Index(f"{self.view}_by_version", wanted.c.publication)
            wanted.create(self.connection)
            return
        dialect = self.connection.dialect
        name = dialect.identifier_preparer.format_table(wanted)
        for column in wanted.c:
            if column.name not in history.c:
                definition = CreateColumn(column).compile(dialect=dialect)
                self.connection.exec_driver_sql(f"ALTER TABLE {name} ADD {definition}")

    def _ensure_view(self) -> None:
        """A view that lacks only the latest columns gains them. Any other is left as it is."""
        history, view = self._reflect(self.history_name), self._reflect(self.view)
        if history is None:
            return
        if view is None or view.c.keys() == history.c.keys()[:-1][: len(view.c)]:
            self._create_view(history, replacing=view)

    def _create_view(self, history: Any, replacing: sql.Table | None = None) -> None:
        current = sql.select(self.index.c.publication).where(self.index.c.status == "current")
        query = sql.select(history).where(history.c.publication == current.scalar_subquery())
        # Replacing in place keeps grants and dependent views. SQLite has neither it nor grants.
        in_place = replacing is not None and self.connection.dialect.name != "sqlite"
        if replacing is not None and not in_place:
            self.connection.execute(DropView(replacing))
        self.connection.execute(
            CreateView(query, self.view, schema=self.schema, or_replace=in_place)
        )

    def _reflect(self, name: str) -> sql.Table | None:
        if not sql.inspect(self.connection).has_table(name, self.schema):
            return None
        return sql.Table(name, sql.MetaData(self.schema), autoload_with=self.connection)


def _copy(connection: sql.Connection, history: sql.Table, table: pa.Table) -> None:
    """PostgreSQL's bulk path. It goes round SQLAlchemy, so its errors are wrapped here."""
    import psycopg
    from psycopg.sql import SQL, Identifier

    target = Identifier(*filter(None, (history.schema, history.name)))
    columns = SQL(", ").join(map(Identifier, table.column_names))
    statement = SQL("COPY {} ({}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')").format(target, columns)
    driver: Any = connection.connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for batch in table.to_batches(BATCH_ROWS):
                text = pa.BufferOutputStream()
                pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(text.getvalue().to_pybytes())
    except psycopg.Error as error:
        lost = isinstance(error, psycopg.OperationalError)
        raise DBAPIError(None, None, error, connection_invalidated=lost) from None


def _fields(publication: Publication) -> pa.Schema:
    no_rows = pq.read_schema(publication.folder / FORECAST_PARQUET).empty_table()
    return _stamped(no_rows, publication.manifest).schema


def _stamped(table: pa.Table, manifest: Manifest) -> pa.Table:
    """The published table, led by its publication and cutoff."""
    kind = {"undated": pa.int64(), "hourly": pa.timestamp("s")}.get(manifest.frequency, pa.date32())
    stamps = {
        "publication": pa.scalar(manifest.version),
        "cutoff": pa.scalar(manifest.cutoff).cast(kind),
    }
    columns = {name: pa.repeat(value, len(table)) for name, value in stamps.items()}
    for name, column in zip(table.column_names, table.columns, strict=True):
        label = _cut(name + KEY_SUFFIX if name.lower() in _STAMPS else name, MAX_NAME_BYTES)
        if label in columns:
            label = f"{_cut(label, MAX_NAME_BYTES - 9)}_{crc32(name.encode()):08x}"
        is_number = pa.types.is_floating(column.type)
        columns[label] = (
            column if is_number else column.cast(kind if name == "period" else pa.string())
        )
    return pa.table(columns)


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")


def _sql_type(kind: pa.DataType) -> Any:
    types = {pa.int64(): sql.Integer, pa.date32(): sql.Date, pa.timestamp("s"): sql.DateTime}
    return sql.Double if pa.types.is_floating(kind) else types.get(kind, sql.UnicodeText)
