"""How fast the report opens, whether its total's range holds, and its picture for the README.

python -m benchmarks.report opening [--series 5000]
python -m benchmarks.report coverage [--origins 4] [--models ets,theta]
python -m benchmarks.report picture [--report FILE]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, markdown, put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting import forecast
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.report.total import total_of
from rollcast.forecasting.series.columns import BOUNDS, INTERVALS
from rollcast.forecasting.series.hierarchy import bridged_history
from rollcast.forecasting.series.spans import Span
from tests.browser import browser_page
from tests.panels import long_table, panel_of, seasonal_values

Rows = Iterator[dict[str, Any]]
DRAWN = "#chart .forecast path"


def opening(options: argparse.Namespace) -> Rows:
    """Seconds until the chart is drawn, with ten years of monthly history."""
    sizes = np.random.default_rng(0).lognormal(0, 1.5, (options.series, 1))
    sales = long_table(panel_of((sizes * seasonal_values(options.series, 120, noise=8)).round(2)))
    with TemporaryDirectory() as scratch:
        forecast(sales, models="seasonal_naive,drift").report(file := Path(scratch, "report.html"))
        with browser_page() as page:
            for name, view in {"the total": "", "one series": "#?item=s001"}.items():
                page.goto("about:blank")
                started = time.perf_counter()
                page.goto(file.as_uri() + view)
                page.wait_for_selector(DRAWN, state="attached")
                seconds = time.perf_counter() - started
                assert not page.locator("#left-out").count(), "The report lacks some series."
                timed = {"seconds": seconds, "MB": file.stat().st_size / 1e6}
                yield {"series": options.series, "opened at": name, **timed}


def coverage(options: argparse.Namespace) -> Rows:
    """Each origin lies one horizon before the next, and sees no later period."""
    files = ("panels/aus_retail.csv.gz", "panels/aus_tourism.csv.gz")
    for file in (ROOT / "examples/texas_home_sales.csv", *map(data_file, files)):
        whole = forecast(file, models="naive")
        panel, horizon, hits = whole.panel, whole.horizon, []
        actuals = np.nansum(bridged_history(panel), axis=0)
        wide = pd.DataFrame(panel.values, columns=panel.periods.rename("month"))
        sales = wide.rename(index="s{}".format).rename_axis("item").stack().dropna()
        sales = sales.rename("sales").reset_index()
        for cutoff in panel.length - horizon * np.arange(1, options.origins + 1):
            known = sales[sales["month"] < panel.periods[cutoff]]
            result = forecast(known, horizon=horizon, models=options.models)
            assert result.evaluation
            sums = total_of(result, BacktestTables.of(result.evaluation)).sums
            span = Span(cutoff + np.arange(horizon), np.ones(horizon))
            summed, came = (
                sums.ahead(span, np.array([0]), [*BOUNDS.values()]),
                actuals[span.columns],
            )
            for what, ranges, values in (
                ("period", sums.forecast, came),
                ("sum", summed, came.sum()),
            ):
                bounds = {f"inside {p}%": ranges.interval(p) for p in INTERVALS}
                inside = {
                    k: np.ravel((lo <= values) & (values <= hi)) for k, (lo, hi) in bounds.items()
                }
                hits.append(pd.DataFrame(inside).assign(of=what))
        for what, own in pd.concat(hits).set_index("of").groupby("of"):
            yield {"panel": Path(file).name, "of": what, "checked": len(own), **own.mean()}


def picture(options: argparse.Namespace) -> Rows:
    file = ROOT / "docs/images/report.png"
    with browser_page(1240, 740) as page:
        page.goto(options.report.resolve().as_uri())
        page.wait_for_selector(DRAWN, state="attached")
        page.screenshot(path=file)
    yield {"picture": file, "kB": file.stat().st_size // 1000}


def main() -> None:
    checks = {check.__name__: check for check in (opening, coverage, picture)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--series", type=int, default=5000)
    parser.add_argument("--origins", type=int, default=4)
    parser.add_argument("--models")
    demo = ROOT / "forecasts/texas_home_sales/current/report.html"
    parser.add_argument("--report", type=Path, default=demo)
    options = parser.parse_args()
    print(table := markdown(pd.DataFrame(checks[options.check](options)), 3))
    put_in_docs(**{f"report {options.check}": table})


if __name__ == "__main__":
    main()
