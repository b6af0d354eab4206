"""A small project on disk, for tests of publishing and of the flows."""

import hashlib
import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import tomli_w

from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import Manifest, Training
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.settings.file import read_project
from tests.panels import long_table, panel_of, seasonal_values

HISTORY = seasonal_values(series=6, length=120)


class Project:
    """`sales`: six monthly series from January 2010, and two cheap models."""

    def __init__(self, folder, **options):
        self.file, self.data = folder / "rollcast.toml", folder / "sales.csv"
        self.options = {"data": "sales.csv", "horizon": 3, "models": ["naive", "seasonal_naive"]}
        self.configure(**options)
        self.deliver(48)

    def configure(self, **options):
        self.options |= options
        self.file.write_text(tomli_w.dumps(self.options))

    def deliver(self, months, values=HISTORY):
        long_table(panel_of(values[:, :months])).to_csv(self.data, index=False)
        # Long enough ago that a run does not wait to see whether it still grows.
        os.utime(self.data, (a_minute_ago := time.time() - 60, a_minute_ago))

    def settings(self, **changes):
        return read_project(self.file, changes)

    @property
    def store(self):
        return Store.of(self.settings())


def staged(store, cutoff="2020-01-01", table=None, **fields):
    """A publication in the staging folder, with stand-ins for its table and its model."""
    files, model = store.staging()
    if table is None:
        table = pd.DataFrame({"item": ["a"], "period": [pd.Timestamp(cutoff)], "forecast": [1.0]})
    table.to_parquet(files / "forecast.parquet")
    (model / "model.json").write_text("{}")
    defaults = {
        "project": store.name,
        "version": store.ledger().next_version,
        "rollcast_version": "0",
        "mlflow_run_id": "0",
        "frequency": "monthly",
        "horizon": 1,
        "series": 1,
        "data_fingerprint": cutoff,
        "snapshot": f"{cutoff}-{0:016}.parquet",
        "digest": cutoff,
        "training": Training(recipe={}, digest=cutoff, cutoff=cutoff, rmse=None),
    }
    return Publication(files, model, Manifest(cutoff=cutoff, **defaults | fields))


def publish(store, cutoff="2020-01-01", table=None, replay=False, **fields):
    with store.locked():
        return store.commit(staged(store, cutoff, table, **fields), replay=replay)


def assert_whole(folder: Path):
    """The folder holds exactly what its manifest lists, read without Rollcast's own code."""
    listed = json.loads((folder / "manifest.json").read_text())["files"]
    found = {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "manifest.json"
    }
    assert "forecast.parquet" in found
    assert found == listed


@contextmanager
def webhook(statuses=()):
    """Yields its URL and the bodies posted to it. It answers with `statuses`, then with 200."""
    bodies, answers = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(next(answers, 200))
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hooks/t0ps3cret", bodies
        finally:
            server.shutdown()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
