"""Rollcast at its defaults against Chronos-2 on the business cases, both given the drivers."""

import argparse
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import pandas as pd
from scipy.stats import gmean

from benchmarks.business_cases import EARLIER, PANELS, REPORTED, BusinessCase
from benchmarks.business_peer import scored
from benchmarks.harness import ask_peer, markdown, put_in_docs
from rollcast.forecasting import forecast

LOSSES = ["rmsse", "quantile_loss"]


def rollcast(case: BusinessCase, **options: Any) -> pd.DataFrame:
    roles = {"time": "period", "keys": "series", "drivers": case.drivers}
    return forecast(case.given, horizon=case.horizon, **roles, **options).table


def _summary(scores: pd.DataFrame) -> dict[str, float]:
    return {
        **scores[LOSSES].apply(gmean),
        "coverage_80": scores["coverage_80"].mean(),
        "cpu_seconds": scores["cpu_seconds"].sum(),
    }


def _show(title: str, scores: pd.DataFrame) -> None:
    print(f"\n{title}\n\n{markdown(scores.reset_index(names='case'), digits=3)}", flush=True)


def _compared(own: pd.DataFrame, peer: pd.DataFrame) -> str:
    ratios = own / peer
    columns = {
        "RMSSE": own["rmsse"],
        "over Chronos-2's": ratios["rmsse"],
        "quantile loss, over Chronos-2's": ratios["quantile_loss"],
        "CPU time, over Chronos-2's": ratios["cpu_seconds"],
        "80% covers": own["coverage_80"],
    }
    table = markdown(pd.DataFrame(columns).map("{:.3f}".format).reset_index(names="case"))
    ours, theirs = ((each["coverage_80"].drop("all") - 0.8).abs().mean() for each in (own, peer))
    return (
        f"{table}\n\nCoverage lies {ours:.3f} from 0.80 on average, and Chronos-2's {theirs:.3f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", nargs="+", choices=PANELS, default=PANELS)
    parser.add_argument("--earlier", action="store_true", help="the cutoffs to tune on")
    parser.add_argument("--sample", type=int, help="this many series of each panel")
    parser.add_argument("--models", help="in place of the defaults, as in ets,trees")
    parser.add_argument("--no-peer", action="store_true", help="leave out Chronos-2")
    options = parser.parse_args()
    cases = [
        replace(case, sample=options.sample)
        for case in (EARLIER if options.earlier else REPORTED)
        if case.panel in options.panels
    ]

    def table(results: list[dict[str, float]]) -> pd.DataFrame:
        scores = pd.DataFrame(results, [case.name for case in cases])
        scores.loc["all"] = _summary(scores)
        return scores

    own = table(scored(partial(rollcast, models=options.models), cases))
    _show("Rollcast. For all cases: geometric means, mean coverage and total time.", own)
    if not options.no_peer:
        peer = table(ask_peer("benchmarks.business_peer", [*map(astuple, cases)]))
        _show("Chronos-2", peer)
        _show("Rollcast over Chronos-2", (own / peer).drop(columns="coverage_80"))
        if cases == list(REPORTED) and not options.models:
            put_in_docs(business=_compared(own, peer))


if __name__ == "__main__":
    main()
