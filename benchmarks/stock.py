"""Stock-outs and lead-time quantiles, on weekly shop sales and monthly car parts.

python -m benchmarks.stock [stock_outs] [lead_times] [--earlier] [--no-peer] [--models ets,imapa]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import ask_peer, markdown, put_in_docs
from benchmarks.panels import CASES, data_file
from rollcast.forecasting import forecast
from rollcast.forecasting.evaluation.metrics import plain_scores

Rows = Iterator[dict[str, Any]]
LEAD_TIME, ORIGINS, LEVELS = 3, 4, (0.9, 0.95)
# The peer fits each series again for each of its conformal windows.
PEER_SERIES = 300
COLUMNS = {"keys": "series", "time": "period", "value": "value"}


def shops() -> pd.DataFrame:
    return pd.read_csv(data_file("panels/vn2.csv.gz"), parse_dates=["period"])


def car_parts() -> pd.DataFrame:
    return pd.concat(CASES["carparts"].split(0)).set_axis(list(COLUMNS.values()), axis=1)


def wide(table: pd.DataFrame, values: pd.Series) -> np.ndarray:
    return table.assign(v=values).pivot(index="series", columns="period", values="v").to_numpy()


def demand(table: pd.DataFrame) -> np.ndarray:
    known = table["in_stock"] > 0 if "in_stock" in table else table["value"].notna()
    return wide(table, table["value"].where(known))


def rolling(
    table: pd.DataFrame, horizon: int, *, earlier: bool, **options: Any
) -> Iterator[tuple[int, Any]]:
    """Cutoffs and their results. Trained at the first, and run again at the others."""
    periods, result = np.sort(table["period"].unique()), None
    for back in range(ORIGINS, 0, -1):
        cutoff = len(periods) - horizon * (back + ORIGINS * earlier)
        known = table[table["period"] < periods[cutoff]]
        result = (
            result.predict(known)
            if result
            else forecast(known, horizon=horizon, **COLUMNS, **options)
        )
        yield cutoff, result


def by_series(table: pd.DataFrame, result: pd.DataFrame, column: str) -> np.ndarray:
    """In the rows of `wide`."""
    names = np.sort(table["series"].unique())
    steps = result.assign(step=result.groupby("series").cumcount())
    return steps.pivot(index="series", columns="step", values=column).reindex(names).to_numpy()


def stock_outs(*, peer: bool, **options: Any) -> Rows:
    """Errors in the weeks with stock, of four 13-week forecasts."""
    table, horizon = shops(), 13
    actuals, out = demand(table), wide(table, table["in_stock"]) == 0
    scored = {}
    for available in (None, "in_stock"):
        runs = dict(rolling(table, horizon, available=available, **options))
        scored[available] = np.hstack(
            [by_series(table, r.table, "forecast") for r in runs.values()]
        )
    truth = np.hstack([actuals[:, cutoff : cutoff + horizon] for cutoff in runs])
    truth[np.isnan(sum(scored.values()))] = np.nan
    short = np.hstack(
        [out[:, c - horizon : c].any(axis=1)[:, None].repeat(horizon, 1) for c in runs]
    )
    for which, cells in {"all": short | ~short, "after a stock-out": short}.items():
        for available, forecasts in scored.items():
            scores = plain_scores(forecasts, np.where(cells, truth, np.nan))
            shown = {"bias": f"{scores['bias']:+.1%}", "WAPE": f"{scores['wape']:.1%}"}
            yield {
                "forecasts": which,
                "weeks": int((cells & ~np.isnan(truth)).sum()),
                "`available`": available or "not set",
                **shown,
                "RMSE": float(scores["rmse"]),
            }


def lead_times(*, peer: bool, **options: Any) -> Rows:
    """Quantiles of the next three periods' demand, where there was stock in all three."""
    for name, table in {"vn2": shops(), "car parts": car_parts()}.items():
        actuals, sales = demand(table), wide(table, table["value"])
        asked = {"available": "in_stock"} if "in_stock" in table else {}
        asked |= {"lead_time": LEAD_TIME, "quantiles": list(LEVELS)}  # type: ignore[dict-item]
        runs = dict(rolling(table, LEAD_TIME, **asked, **options))
        truth = np.stack([actuals[:, c : c + LEAD_TIME].sum(axis=1) for c in runs], axis=1)
        ours = np.array(
            [
                [by_series(table, r.lead_time, f"q_{100 * q:g}")[:, 0] for r in runs.values()]
                for q in LEVELS
            ]
        ).transpose(0, 2, 1)
        yield {"data": name, "series": "all", "method": "Rollcast", **_scores(ours, truth)}
        if peer:
            rows = np.random.default_rng(0).choice(len(truth), PEER_SERIES, replace=False)
            histories = [np.nan_to_num(sales[rows, :cutoff]).tolist() for cutoff in runs]
            answers = ask_peer("benchmarks.stock_peer", [histories, LEAD_TIME, LEVELS])
            peers = {
                k: _scores(np.transpose(v, (2, 1, 0)), truth[rows]) for k, v in answers.items()
            }
            best = min(peers, key=lambda k: sum(v for n, v in peers[k].items() if "loss" in n))
            compared = {"Rollcast": _scores(ours[:, rows], truth[rows]), best: peers[best]}
            for method, scores in compared.items():
                yield {"data": name, "series": PEER_SERIES, "method": method, **scores}


def _scores(quantiles: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """`quantiles` is (levels, series, origins). One unit less shows what whole numbers force."""
    scores: dict[str, Any] = {}
    for level, quantile in zip(LEVELS, quantiles, strict=True):
        errors = (truth - quantile)[~np.isnan(truth - quantile)]
        scores[f"covered by q_{100 * level:g}"] = (
            f"{np.mean(errors <= 0):.1%} ({np.mean(errors <= -1):.1%})"
        )
        scores[f"loss of q_{100 * level:g}"] = np.maximum(
            level * errors, (level - 1) * errors
        ).mean()
    return scores


def main() -> None:
    checks = {check.__name__: check for check in (stock_outs, lead_times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--earlier", action="store_true", help="The four origins before, to tune.")
    parser.add_argument("--no-peer", dest="peer", action="store_false")
    parser.add_argument("--models")
    options = vars(parser.parse_args())
    for name in options.pop("checks"):
        text = markdown(pd.DataFrame(checks[name](**options)), 3)
        print(f"\n{name}\n\n{text}", flush=True)
        if not (options["earlier"] or options["models"]):
            put_in_docs(**{name: text})


if __name__ == "__main__":
    main()
