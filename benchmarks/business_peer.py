"""Chronos-2 on business cases, with their drivers. Runs in the peers' own environment."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from benchmarks.business_cases import BusinessCase
from benchmarks.peers import BOUNDS, CHRONOS, QUANTILES


def scored(
    method: Callable[[BusinessCase], pd.DataFrame], cases: list[BusinessCase]
) -> list[dict[str, float]]:
    """Each case's scores and CPU seconds. Imports, compilation and reading are not timed."""
    method(replace(cases[0], sample=2))
    results = []
    for case in cases:
        series = case.table["series"].nunique()
        started = time.process_time()
        forecasts = method(case)
        seconds = time.process_time() - started
        results.append(case.scores(forecasts) | {"cpu_seconds": seconds})
        print(f"{case.name}: {series} series, {seconds:.1f} s", file=sys.stderr, flush=True)
    return results


def main() -> None:
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained(CHRONOS, device_map="cpu")

    def chronos(case: BusinessCase) -> pd.DataFrame:
        given = case.given
        past = given["period"] <= case.cutoff
        table = pipeline.predict_df(
            given[past],
            future_df=given[~past].drop(columns="value") if case.drivers else None,
            prediction_length=case.horizon,
            quantile_levels=QUANTILES,
            id_column="series",
            timestamp_column="period",
            target="value",
        )
        names = {"predictions": "forecast"} | {str(level): name for name, level in BOUNDS.items()}
        return table.rename(columns=names)

    print(json.dumps(scored(chronos, [BusinessCase(*case) for case in json.load(sys.stdin)])))


if __name__ == "__main__":
    main()
