import shutil
from datetime import date

import pandas as pd
import pytest
import sqlalchemy as sql

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing import database
from rollcast.forecasting.publishing.database import sync_database
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.settings import parse_settings
from tests.projects import publish

pytestmark = [pytest.mark.slow, pytest.mark.ci]


class Warehouse:
    def __init__(self, url, workspace, **changes):
        self.engine = sql.create_engine(url, poolclass=sql.NullPool)
        options = {"name": "Sales", "workspace": str(workspace), "publish_env": "WAREHOUSE"}
        self.settings = parse_settings(options | changes)
        self.store = Store.of(self.settings)

    def run(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def publish(self, cutoff, **columns):
        table = {"item": ["a", "b"], "period": pd.Timestamp("2021-01-31"), "forecast": [1.5, 2.5]}
        publish(self.store, cutoff, pd.DataFrame(table | columns))
        sync_database(self.settings)


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def warehouse(request, tmp_path, monkeypatch):
    is_sqlite = request.param == "sqlite"
    url = (
        f"sqlite:///{tmp_path}/w.db"
        if is_sqlite
        else request.getfixturevalue(request.param).database()
    )
    monkeypatch.setenv("WAREHOUSE", url)
    if is_sqlite:
        (tmp_path / "w.db").touch()
    return Warehouse(url, tmp_path / "forecasts")


def test_history_is_kept_the_view_shows_the_current_one_and_rollback_moves_it(warehouse):
    warehouse.publish("2020-11-30")
    warehouse.publish("2020-12-31", forecast=[0.1 + 0.2, 1e12])
    sync_database(warehouse.settings)
    query = "SELECT publication, cutoff, item, period, forecast FROM sales_forecast ORDER BY item"
    rows = [tuple(str(v) if isinstance(v, date) else v for v in r) for r in warehouse.run(query)]
    assert rows == [
        (2, "2020-12-31", "a", "2021-01-31", 0.1 + 0.2),
        (2, "2020-12-31", "b", "2021-01-31", 1e12),
    ]
    warehouse.store.restore(warehouse.store.rollback_target())
    sync_database(warehouse.settings)
    assert warehouse.run("SELECT publication, forecast FROM sales_forecast") == [(1, 1.5), (1, 2.5)]
    assert warehouse.run("SELECT count(*) FROM sales_forecast_history") == [(4,)]


def test_users_text_stays_text_in_values_and_in_columns_added_later(warehouse):
    warehouse.publish("2020-11-30")
    column, names = '50% "off"; :x', ["'); DROP TABLE sales_forecast_history; --", 'a,"b"\n\\.']
    warehouse.publish("2020-12-31", item=names, Cutoff=["", None], **{column: ["x", "y"]})
    with warehouse.engine.connect() as connection:
        view = pd.read_sql(sql.text("SELECT * FROM sales_forecast"), connection)
    assert list(view["item"]) == names
    assert list(view[column]) == ["x", "y"]
    assert list(view["Cutoff_key"].isna()) == [False, True]


@pytest.mark.parametrize("suffix", ["", "_history", "_publications"])
def test_a_table_that_rollcast_did_not_create_is_left_alone(warehouse, suffix):
    warehouse.run(f"CREATE TABLE sales_forecast{suffix} AS SELECT 7 AS publication, 8 AS cutoff")
    with pytest.raises(Refusal, match="did not create"):
        warehouse.publish("2020-11-30")
    assert warehouse.run(f"SELECT * FROM sales_forecast{suffix}") == [(7, 8)]
    assert sql.inspect(warehouse.engine).get_table_names() == [f"sales_forecast{suffix}"]


def test_another_workspace_cannot_write_into_the_same_tables(warehouse, tmp_path):
    warehouse.publish("2020-11-30")
    other = Warehouse(warehouse.engine.url, tmp_path / "other")
    with pytest.raises(Refusal, match="another project or workspace"):
        other.publish("2020-12-31")
    assert warehouse.run("SELECT count(*) FROM sales_forecast_history") == [(2,)]


def test_a_publish_that_breaks_off_changes_nothing_and_the_next_catches_up(warehouse, monkeypatch):
    warehouse.publish("2020-11-30")
    add_rows = database._Destination._add_rows

    def then_break_off(*arguments):
        add_rows(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(database._Destination, "_add_rows", then_break_off)
        warehouse.publish("2020-12-31", level="total")
    assert warehouse.run("SELECT publication FROM sales_forecast") == [(1,), (1,)]
    assert warehouse.run("SELECT count(*) FROM sales_forecast_history") == [(2,)]
    sync_database(warehouse.settings)
    assert warehouse.run("SELECT publication, level FROM sales_forecast") == [(2, "total")] * 2


@pytest.mark.parametrize("step", ["_add_rows", "_create_view"])
@pytest.mark.parametrize("earlier", [0, 1])
def test_the_view_is_whole_after_the_run_that_follows_a_break(
    warehouse, monkeypatch, step, earlier
):
    def break_off(*_, **__):
        raise KeyboardInterrupt

    if earlier:
        warehouse.publish("2020-11-30")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(database._Destination, step, break_off)
        warehouse.publish("2020-12-31", level="total")
    if earlier:
        assert warehouse.run("SELECT publication FROM sales_forecast") == [(1,), (1,)]
    sync_database(warehouse.settings)
    rows = warehouse.run("SELECT publication, level FROM sales_forecast")
    assert rows == [(earlier + 1, "total")] * 2


def test_a_current_publication_that_lost_its_rows_gets_them_again(warehouse):
    warehouse.publish("2020-11-30")
    warehouse.run("DELETE FROM sales_forecast_history")
    sync_database(warehouse.settings)
    assert warehouse.run("SELECT forecast FROM sales_forecast") == [(1.5,), (2.5,)]


def test_keys_in_any_script_and_long_column_names_arrive_whole(warehouse):
    long = "магазин" * 5
    warehouse.publish("2020-11-30", item=["東京", "📈é"], **{f"{long}1": "x", f"{long}2": "y"})
    rows = warehouse.run("SELECT * FROM sales_forecast")
    assert [(row[2], *row[-2:]) for row in rows] == [("東京", "x", "y"), ("📈é", "x", "y")]


def test_a_long_project_name_in_another_script_gets_a_view(warehouse, tmp_path):
    named = Warehouse(warehouse.engine.url, tmp_path / "other", name="продажи" * 8)
    named.publish("2020-11-30")
    named.publish("2020-12-31")
    view = database.view_name(named.settings)
    assert named.run(f"SELECT publication FROM {view}") == [(2,), (2,)]


def test_a_view_name_over_postgresqls_limit_in_bytes_is_refused(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", url := postgres.database())
    warehouse = Warehouse(url, tmp_path, publish_view="я" * 26)
    with pytest.raises(Refusal, match="50 bytes"):
        warehouse.publish("2020-11-30")
    assert sql.inspect(warehouse.engine).get_table_names() == []


@pytest.mark.parametrize(
    ("encoding", "options"),
    [("LATIN1", ""), ("WIN1252", ""), ("SQL_ASCII", ""), ("UTF8", "?client_encoding=latin1")],
)
def test_accents_survive_any_encoding_of_postgresql(
    postgres, tmp_path, monkeypatch, encoding, options
):
    monkeypatch.setenv("WAREHOUSE", (url := postgres.database(encoding)) + options)
    warehouse = Warehouse(f"{url}?client_encoding=utf8", tmp_path)
    warehouse.publish("2020-11-30", item=["Zürich", "Besançon"])
    assert warehouse.run("SELECT item FROM sales_forecast") == [("Zürich",), ("Besançon",)]


def test_a_key_that_the_database_cannot_hold_is_refused(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", url := postgres.database("LATIN1"))
    with pytest.raises(Refusal, match='no equivalent in encoding "LATIN1"'):
        Warehouse(url, tmp_path).publish("2020-11-30", item=["東京", "a"])


def test_a_deleted_publication_keeps_its_rows_and_does_not_stop_the_view(warehouse):
    warehouse.publish("2020-11-01")
    shutil.rmtree(warehouse.store.current().folder)
    warehouse.publish("2020-12-01")
    assert warehouse.run("SELECT DISTINCT publication FROM sales_forecast") == [(2,)]
    assert warehouse.run("SELECT count(*) FROM sales_forecast_history") == [(4,)]
