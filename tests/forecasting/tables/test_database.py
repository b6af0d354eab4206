import sys
import traceback

import pytest
import sqlalchemy

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.settings import parse_settings
from rollcast.forecasting.settings.data import DataSettings
from tests.forecasting.ingest.tables import shops
from tests.postgres import PASSWORD


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def url(request, tmp_path, monkeypatch):
    in_file = request.param in ("sqlite", "duckdb")
    url = (
        f"{request.param}:///{tmp_path}/a.db"
        if in_file
        else request.getfixturevalue(request.param).database()
    )
    engine = sqlalchemy.create_engine(url)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE sales (shop TEXT, month TEXT, sales DECIMAL(9,2))")
        insert = sqlalchemy.text("INSERT INTO sales VALUES (:shop, :month, :sales)")
        connection.execute(insert, shops().to_dict("records"))
    engine.dispose()
    monkeypatch.setenv("WAREHOUSE", url)
    return url


def query(sql):
    return ingest(DataSettings(query=sql, source_env="WAREHOUSE"))


def failure(kind, sql="SELECT 1"):
    """All that a log could show of the error."""
    with pytest.raises(kind) as raised:
        query(sql)
    return "".join(traceback.format_exception(raised.value))


def test_query_gives_the_same_panel_as_the_table(url, read):
    ingested = query("SELECT * FROM sales WHERE shop LIKE '%' AND shop <> ':x';")
    assert ingested.panel.fingerprint() == read(shops()).panel.fingerprint()


def test_wrong_or_empty_query_is_refused(url):
    shown = failure(Refusal, "SELECT * FROM sails")
    assert "sails" in shown
    assert PASSWORD not in shown
    assert "is empty" in failure(Refusal, "SELECT * FROM sales WHERE 1 = 0")


def test_query_cannot_change_the_source(url):
    failure(Refusal, "DROP TABLE sales")
    assert len(query("SELECT * FROM sales").panel) == 3


@pytest.mark.parametrize("url", ["sqlite", "postgres", "mariadb"], indirect=True)
def test_several_statements_are_refused_as_such(url):
    assert "several statements" in failure(Refusal, "SELECT 1; -- first\nSELECT * FROM sales")
    assert "several statements" not in failure(Refusal, "SELECT ';' FROM sails; -- a; b\n/* c */")


def test_duckdb_in_memory_queries_files(tmp_path, monkeypatch, read):
    shops().to_parquet(tmp_path / "a.parquet")
    monkeypatch.setenv("WAREHOUSE", "duckdb:///:memory:")
    view = f"CREATE VIEW v AS FROM '{tmp_path}/a.parquet'"
    ingested = query(f"{view}; SELECT shop, (month || '-01')::DATE, sales FROM v")
    assert ingested.panel.fingerprint() == read(shops()).panel.fingerprint()


@pytest.mark.parametrize(
    ("kind", "said"), [("duckdb", "does not exist"), ("sqlite", "unable to open")]
)
def test_mistyped_file_is_refused_and_not_made(tmp_path, monkeypatch, kind, said):
    monkeypatch.setenv("WAREHOUSE", f"{kind}:///{tmp_path}/a.db")
    assert said in failure(Refusal)
    assert not list(tmp_path.iterdir())


def test_duckdb_without_its_driver_is_refused_with_the_command(monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "duckdb:///:memory:")
    monkeypatch.setitem(sys.modules, "duckdb_engine", None)
    assert "pip install duckdb_engine" in failure(Refusal)


def test_wrong_password_is_refused_and_not_shown(postgres, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", postgres.database().replace(PASSWORD, "wrong-horse"))
    shown = failure(Refusal)
    assert "authentication failed" in shown
    assert "wrong-horse" not in shown


def test_server_that_is_down_is_a_failure_to_retry(postgres, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", postgres.database())
    postgres.stop()
    try:
        shown = failure(Failure)
    finally:
        postgres.start()
    assert PASSWORD not in shown


@pytest.mark.parametrize(
    "url", ["", "u:hush", "nosuch://u:hush@h/d", "postgresql://u:p@hush@h/d", "postgresql://u:hush"]
)
def test_unusable_url_is_refused_and_not_shown(monkeypatch, url):
    monkeypatch.setenv("WAREHOUSE", url)
    shown = failure(Refusal)
    assert "WAREHOUSE" in shown.splitlines()[-1]
    assert "hush" not in shown


@pytest.mark.parametrize("setting", ["data", "source_env"])
def test_url_in_the_settings_is_refused_and_not_shown(setting):
    with pytest.raises(Refusal, match="URL") as raised:
        parse_settings({setting: "postgresql://u:hush@h/d"})
    assert "hush" not in str(raised.value)
