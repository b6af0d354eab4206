"""Reading from and writing to a real S3-compatible server."""

import gzip
import io
import traceback

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.ingest import fetching, ingest
from rollcast.forecasting.settings import parse_settings
from rollcast.forecasting.tables.buckets import Unreachable, delivering
from tests.forecasting.ingest.tables import counts, monthly, rows, shops
from tests.seaweed import KEY_ID, SECRET

pytestmark = [pytest.mark.slow, pytest.mark.ci]

NAIVE = {"horizon": 1, "models": ["naive"]}


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)


def fetch(url, **options):
    return ingest(parse_settings({"data": url, **options}))


def failure(kind, url):
    """All that a log could show of the error."""
    with pytest.raises(kind) as raised:
        fetch(url)
    return "".join(traceback.format_exception(raised.value))


def as_workbook(table):
    table.to_excel(book := io.BytesIO(), index=False)
    return book.getvalue()


def test_each_kind_of_object_is_read_like_a_local_file(bucket, read):
    table = shops()
    objects = {
        "Umsätze [2024] +1 #2.csv": table.to_csv().encode(),
        "in/sales.csv.gz": gzip.compress(table.to_csv().encode()),
        "in/sales.parquet": table.to_parquet(),
        "in/sales.xlsx": as_workbook(table),
    }
    bucket.put(objects)
    assert {fetch(bucket / key).panel.fingerprint() for key in objects} == {
        read(table).panel.fingerprint()
    }


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("in", [1, 2, 3]),
        ("in/", [1, 2, 3]),
        ("in/sales-*.csv", [1, 2]),
        ("in/sales-?.csv", [1]),
        ("in/[mn]*", [3]),
        ("in/**/*.csv", [1, 2, 3, 4]),
        ("*/old/*", [4]),
    ],
)
def test_folders_and_globs_choose_the_same_files_as_on_disk(bucket, tmp_path, source, expected):
    names = ["in/sales-9.csv", "in/sales-10.csv", "in/more.csv", "in/old/a.csv", "in-2/b.csv"]
    files = {name: monthly([n, n], f"2020-{2 * n - 1:02}") for n, name in enumerate(names, 1)}
    files |= {"in/_SUCCESS": "", "in/.hidden.csv": "x", "in/readme.pdf": "x"}
    bucket.put({name: text.encode() for name, text in files.items()})
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for place in (bucket / source, f"{tmp_path}/{source}"):
        assert rows(fetch(place))[0][::2] == expected


def test_a_partitioned_folder_of_more_objects_than_a_page_is_read_whole(bucket):
    months = pd.period_range("2000-01", periods=210, freq="M")
    parts = {number: pd.DataFrame({"sales": [number + 0.5]}).to_parquet() for number in range(7)}
    objects = {
        f"sales/shop=S{shop}/month={month}/part-0.parquet": parts[(shop + number) % 7]
        for shop in range(5)
        for number, month in enumerate(months)
    }
    bucket.put(objects | {"sales/_SUCCESS": b""})
    page = bucket.store.call_s3("list_objects_v2", Bucket=bucket.url.removeprefix("s3://"))
    assert page["IsTruncated"]
    ingested = fetch(bucket / "sales")
    assert counts(ingested)["files"] == 1_050
    assert rows(ingested) == [[(shop + n) % 7 + 0.5 for n in range(210)] for shop in range(5)]


def test_only_the_named_columns_of_a_large_object_are_downloaded(bucket):
    notes = [np.random.default_rng(row).bytes(70_000).hex() for row in range(72)]
    bucket.put({"sales.parquet": (content := shops().assign(note=notes).to_parquet())})
    ingested = fetch(bucket / "sales.parquet", time="month", keys="shop", value="sales")
    assert ingested.panel.values.sum() == shops()["sales"].sum()
    assert bucket.relay.downloaded < len(content) / 20


@pytest.mark.parametrize("changes", [1, 3])
def test_an_object_that_changes_during_the_read_is_read_again(bucket, monkeypatch, changes):
    bucket.put({"sales.csv": monthly([1, 0]).encode()})
    read_delimited, versions = fetching.read_delimited, iter(range(1, changes + 1))

    def replaced_meanwhile(*arguments):
        # Of one size, and perhaps within one second.
        if version := next(versions, None):
            bucket.put({"sales.csv": monthly([1, version]).encode()})
        return read_delimited(*arguments)

    monkeypatch.setattr(fetching, "read_delimited", replaced_meanwhile)
    if changes == 1:
        assert rows(fetch(bucket / "sales.csv")) == [[1, 1]]
    else:
        assert "still being written" in failure(Failure, bucket / "sales.csv")


def test_what_is_missing_is_refused_by_its_url(bucket):
    bucket.put({"in/readme.pdf": b"x"})
    for url in (bucket / "sales.csv", bucket / "in/*.csv", f"{bucket.url}-absent/sales.csv"):
        assert f"{url} does not exist" in failure(Refusal, url)
    assert "holds no CSV" in failure(Refusal, bucket / "in")


@pytest.mark.parametrize("key", ["sales.csv", "*.csv"])
def test_wrong_or_missing_credentials_are_refused_and_not_shown(bucket, monkeypatch, key):
    bucket.put({"sales.csv": monthly([5, 6]).encode()})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"{SECRET}-mistyped")
    wrong = failure(Refusal, bucket / key)
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    for shown in (wrong, failure(Refusal, bucket / key)):
        assert "Check the credentials" in shown
        assert SECRET not in shown and KEY_ID not in shown


def test_a_store_that_is_down_is_worth_retrying(bucket):
    bucket.relay.allowance = 0
    assert "cannot be reached" in failure(Unreachable, bucket / "sales.csv")


def test_forecast_takes_urls_for_data_overrides_and_out(bucket):
    plan = b"shop,period,value,reason\nYork,2022-01,999,a fair\n"
    bucket.put({"sales.csv": shops().to_csv().encode(), "plan.csv": plan})
    forecast(bucket / "sales.csv", overrides=bucket / "plan.csv", out=bucket / "o/f.xlsx", **NAIVE)
    written = pd.read_excel(io.BytesIO(bucket.read("o/f.xlsx")), engine="openpyxl")
    assert written["forecast"].tolist() == pytest.approx([171.5, 123.5, 999])
    assert bucket.keys() == ["o/f.xlsx", "plan.csv", "sales.csv"]


def test_events_and_a_budget_are_read_from_urls(bucket):
    events = b"shop,kind,from,to,value,like,reason\nYork,cap,2022-01,,50,,a refit\n"
    bucket.put({"events.csv": events, "budget.csv": b"shop,period,value\nBath,2022-01,200\n"})
    result = forecast(shops(), events=bucket / "events.csv", budget=bucket / "budget.csv", **NAIVE)
    assert result.table.set_index("shop")["forecast"]["York"] == 50
    assert result.budget["budget"].tolist() == [200]


def test_an_upload_that_breaks_off_leaves_the_old_object(bucket):
    bucket.put({"latest.csv": b"last month"})
    bucket.relay.allowance = 1_000_000
    with pytest.raises(Unreachable), delivering(bucket / "latest.csv") as path:
        path.write_bytes(b"x" * 3_000_000)
    assert (bucket.keys(), bucket.read("latest.csv")) == (["latest.csv"], b"last month")


@pytest.mark.parametrize(
    ("data", "out"),
    [
        ("in/sales.csv", "in/sales.csv"),
        ("in/sales.csv", "in//sales.csv"),
        ("in [1]/sales.csv", "in [1]/sales.csv"),
        ("in [1]", "in [1]/next.csv"),
        ("in", "in/next.csv"),
        ("in/", "in/month=2030-01/next.csv"),
        ("in/*.csv", "in/next.csv"),
        ("**/*.csv", "out/next.csv"),
    ],
)
def test_an_output_that_is_or_would_become_an_input_is_refused(bucket, data, out):
    with pytest.raises(Refusal, match="an input"):
        forecast(bucket / data, out=bucket / out, **NAIVE)


def test_an_output_in_no_bucket_is_refused_before_any_work(bucket):
    with pytest.raises(Refusal, match="no bucket"):
        forecast(shops(), out=f"{bucket.url}-absent/latest.csv", **NAIVE)


@pytest.mark.parametrize("setting", ["data", "overrides", "out", "workspace"])
@pytest.mark.parametrize(
    "url", [f"s3://key:{SECRET}@b/a.csv", f"az://b/a.csv?sig={SECRET}", f"ftp://u:{SECRET}@h/a.csv"]
)
def test_a_url_with_a_secret_is_refused_and_not_shown(setting, url):
    with pytest.raises(Refusal) as refused:
        parse_settings({setting: url})
    assert SECRET not in "".join(traceback.format_exception(refused.value))


@pytest.mark.parametrize(("scheme", "package"), [("s3", "s3fs"), ("gs", "gcsfs"), ("az", "adlfs")])
def test_a_missing_package_is_refused_with_the_command(monkeypatch, scheme, package):
    monkeypatch.setattr("rollcast.forecasting.tables.buckets.find_spec", lambda name: None)
    assert f"pip install {package}" in failure(Refusal, f"{scheme}://b/sales.csv")
