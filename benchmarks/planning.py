"""Whether totals, drivers and year intervals do what they should.

python -m benchmarks.planning [totals coverage promotion holidays years cost] [--models ets,theta]
"""

import argparse
import json
import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import markdown, put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting import forecast
from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.evaluation.metrics import score
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.earlier import MAX_PUBLICATIONS
from rollcast.forecasting.series.columns import ALL
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings.data import DataSettings
from tests.panels import long_table, panel_of, seasonal_values

Rows = Iterator[dict[str, Any]]
TOURISM_LEVELS = "total,State,Purpose,State+Region,State+Purpose"


def totals(**options: Any) -> Rows:
    """Backtest MASE by level on Australian tourism."""
    result = forecast(data_file("panels/aus_tourism.csv.gz"), levels=TOURISM_LEVELS, **options)
    assert result.evaluation
    by_level = result.evaluation.by_level
    ways = {"mase": "reconciled", "mase_bottom_up": "summed from the bottom"}
    ways["mase_unreconciled"] = "before reconciling"
    yield from by_level[["level", "series", *ways]].rename(columns=ways).to_dict("records")


def hierarchies() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    yield "tourism", data_file("panels/aus_tourism.csv.gz"), {"levels": TOURISM_LEVELS}
    yield "retail", data_file("panels/aus_retail.csv.gz"), {"levels": "total,State,Industry"}
    drinks = pd.read_csv(data_file("panels/beverages.csv.gz"), usecols=range(3))
    drinks[["agency", "product"]] = drinks.pop("series").str.split("-", expand=True)
    yield "beverages", drinks, {"levels": "total,agency,product", "horizon": 6}


def coverage(**options: Any) -> Rows:
    """How often each level's actuals fell inside its intervals, which no later period shaped."""
    for name, data, settings in hierarchies():
        evaluation = forecast(data, **settings, **options).evaluation
        assert evaluation
        for row in evaluation.by_level.itertuples():
            inside = {"inside 80%": row.coverage_80, "inside 95%": row.coverage_95}
            yield {"data": name, "level": row.level, "series": row.series, **inside}


def promoted_sales(series: int, lift: float, *, multiplies: bool, seed: int = 0) -> pd.DataFrame:
    """Six years of months with promotions at random, then a year of planned ones."""
    rng = np.random.default_rng(seed)
    months = np.arange(84)
    level = rng.uniform(100, 300, (series, 1))
    base = level * (1 + 0.002 * months + 0.2 * np.sin(2 * np.pi * months / 12 + level))
    base += level * rng.normal(0, 0.03, base.shape)
    promotion = (rng.random(base.shape) < 0.2) | (months == 75)
    effect = promotion * lift * (base if multiplies else level)
    columns = {
        "item": np.repeat([f"item {number:03}" for number in range(series)], len(months)),
        "month": np.tile(pd.date_range("2018-01-01", periods=len(months), freq="MS"), series),
        "sales": np.where(months < 72, base + effect, np.nan).ravel(),
        "promotion": promotion.ravel().astype(int),
        "effect": effect.ravel(),
    }
    return pd.DataFrame(columns)


def recovered_share(sales: pd.DataFrame, **options: Any) -> float:
    """The forecast with the planned promotions less the one without, over the true effect."""
    planned = sales["sales"].isna()
    table = sales.drop(columns="effect")
    cancelled = table.assign(promotion=table["promotion"].mask(planned, 0))
    promoted, plain = (
        forecast(t, keys="item", value="sales", drivers="promotion", **options).table["forecast"]
        for t in (table, cancelled)
    )
    return float((promoted - plain).sum() / sales.loc[planned, "effect"].sum())


def promotion(**options: Any) -> Rows:
    for series in (1, 50):
        for multiplies in (False, True):
            share = recovered_share(promoted_sales(series, 0.3, multiplies=multiplies), **options)
            kind = "multiplies" if multiplies else "adds"
            yield {"series": series, "effect": kind, "recovered / true": share}


def holidays(**options: Any) -> Rows:
    """Four 13-week forecasts over the last 52 weeks of 45 Walmart stores."""
    path = data_file("files/walmart_weekly_covariates.csv")
    marked = pd.read_csv(path).query("Store == 1")["Holiday_Flag"].to_numpy()[-52:] == 1
    panel = ingest(DataSettings(data=str(path), value="Weekly_Sales")).panel
    last_days = [str(day.date()) for day in panel.periods[-53:-1:13]]
    for country in (None, "US"):
        run = partial(forecast, path, value="Weekly_Sales", horizon=13, holidays=country, **options)
        results = [run(as_of=day) for day in last_days]
        assert results[0].panel.length == panel.length - 52
        forecasts = np.hstack([result.wide() for result in results])
        row: dict[str, Any] = {"holidays": country or "none"}
        for name, weeks in {"holiday": marked, "other": ~marked, "all": marked | ~marked}.items():
            actuals = np.where(weeks, panel.values[:, -52:], np.nan)
            row[f"WAPE, {name} weeks"] = float(score(forecasts, actuals, np.ones(1))["wape"])
        yield row


def years(**options: Any) -> Rows:
    """How often Australian retail's quarters and years fell inside their intervals."""
    sales = pd.read_csv(data_file("panels/aus_retail.csv.gz"), parse_dates=["Month"])
    keys, checked = ["State", "Industry"], []
    year = sales["Month"].dt.year.astype(str)
    quarter = year + " Q" + sales["Month"].dt.quarter.astype(str)
    spans = pd.concat([sales.assign(span=year), sales.assign(span=quarter)])
    summed_over = ([], ["State"], ["Industry"], keys)
    spans = pd.concat(spans.assign(**dict.fromkeys(names, ALL)) for names in summed_over)
    actuals = spans.groupby([*keys, "span"])["Turnover"].sum().reset_index()
    for last in (2015, 2016, 2017):
        known = sales[sales["Month"].dt.year <= last]
        result = forecast(known, horizon=12, levels=["total", *keys], **options)
        checked.append(result.quarters_and_years.merge(actuals))
    table = pd.concat(checked)
    of = np.where(table["level"] == "State+Industry", "a series", "a total")
    span = np.where(table["span"].str.contains("Q"), "quarter", "year")
    inside = {
        f"inside {level}%": table["Turnover"].between(table[f"lo_{level}"], table[f"hi_{level}"])
        for level in (80, 95)
    }
    for (whose, length), hits in pd.DataFrame(inside).groupby([of, span]):
        yield {"span": f"{length} of {whose}", "checked": len(hits), **hits.mean()}


def cost(**_: Any) -> Rows:
    """Seconds at 100,000 monthly series in 50 stores, under nine nested and crossed levels."""
    number, rng = np.arange(100_000), np.random.default_rng(0)
    values = rng.lognormal(0, 1, (len(number), 1)) * seasonal_values(len(number), 120, noise=8)
    store, item = np.divmod(number.repeat(120), 2000)
    keys = {
        "area": store // 10,
        "store": store,
        "dept": item // 400,
        "cat": item // 40,
        "item": item,
    }
    sales = long_table(panel_of(values.round(2))).assign(**keys)
    levels = "total,area,dept,area+store,dept+cat,dept+cat+item,area+store+dept"
    levels += ",area+store+dept+cat,area+dept+cat+item"
    result = forecast(sales, keys=list(keys), levels=levels, models="seasonal_naive,drift")
    panel, parts = result.panel, decompose(result.panel)

    started = time.perf_counter()
    reconcile(Forecast(result.wide()) * rng.lognormal(0, 0.2, (len(panel), result.horizon)), panel)
    yield {"work": "reconcile one forecast", "seconds": time.perf_counter() - started}
    with TemporaryDirectory() as scratch:
        earlier: list[Path] = []
        for name in ("the first publication", f"a publication after {MAX_PUBLICATIONS} others"):
            (folder := Path(scratch, name)).mkdir()
            started = time.perf_counter()
            write_contents(folder, result, name=name, decomposition=parts, earlier=earlier)
            seconds, size = time.perf_counter() - started, (folder / "report.html").stat().st_size
            yield {"work": f"write {name}", "seconds": seconds, "report, MB": size / 1e6}
            earlier = [_backdated(folder, month) for month in panel.periods[-MAX_PUBLICATIONS:]]


def _backdated(folder: Path, month: pd.Timestamp) -> Path:
    """The same publication, as if its forecasts started in `month`."""
    copy = shutil.copytree(folder, Path(f"{folder} {month:%Y-%m}"), copy_function=os.link)
    about = json.loads((file := copy / "details/about.json").read_text())
    file.unlink()
    file.write_text(json.dumps(about | {"first_period": month.isoformat(), "cutoff": str(month)}))
    return copy


def main() -> None:
    checks = {
        check.__name__: check for check in (totals, coverage, promotion, holidays, years, cost)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--models")
    arguments = parser.parse_args()
    for name in arguments.checks:
        table = (
            pd.DataFrame(checks[name](models=arguments.models)).round(3).astype(object).fillna("")
        )
        print(f"\n{name}\n\n{(text := markdown(table))}", flush=True)
        if not arguments.models:
            put_in_docs(**{f"planning_{name}": text})


if __name__ == "__main__":
    main()
