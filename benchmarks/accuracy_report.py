"""Score the forecasts that the accuracy benchmark recorded, and put the results in the docs."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import gmean

from benchmarks.harness import ROOT, markdown
from benchmarks.own import SEEDS
from benchmarks.panels import CASES, NINE, SEASONS, SKEWED, SMALL
from benchmarks.peers import BOUNDS

RESULTS = ROOT / "benchmarks/.results"
PAGE, PLOT = ROOT / "docs/benchmarks.md", ROOT / "docs/images/accuracy.png"
OURS, OUR_ETS = "Rollcast", "`--models ets`"
PEERS = {
    "seasonal naive": "seasonal_naive",
    "AutoETS": "autoets",
    "Theta": "theta",
    "Chronos-2": "chronos2",
    "AutoGluon": "autogluon",
}
RUNS = {name: [run] for name, run in PEERS.items()} | {OUR_ETS: ["rollcast_ets"], OURS: [*SEEDS]}


@cache
def _truth(panel: str, origin: int) -> pd.DataFrame:
    """The actuals, each with its series' MASE scale."""
    history, actuals = CASES[panel].split(origin)
    changes = history.groupby("unique_id")["y"].diff(SEASONS[CASES[panel].step]).abs()
    scales = changes.groupby(history["unique_id"]).mean().replace(0, np.nan)
    return actuals.assign(scale=actuals["unique_id"].map(scales))


@cache
def _scores(run: str, panel: str, origin: int = 0) -> pd.Series:
    recorded = pd.read_parquet(RESULTS / run / f"{panel}-{origin}.parquet")
    table = _truth(panel, origin).merge(recorded, how="left", on=["unique_id", "ds"])
    if table["forecast"].isna().any():
        raise RuntimeError(f"{run} left periods of {panel} without a forecast")
    y, scale = table["y"], table["scale"]
    pinball = sum(
        np.maximum(q * (y - table[k]), (q - 1) * (y - table[k])) for k, q in BOUNDS.items()
    )
    scores = {
        "mase": ((y - table["forecast"]).abs() / scale).mean(),
        "quantile": (pinball / len(BOUNDS) / scale).mean(),
        "bias": table["forecast"].sum() / y.sum() - 1,
        "seconds": table["seconds"].iloc[0],
    }
    inside = {level: y.between(table[f"lo_{level}"], table[f"hi_{level}"]) for level in (80, 95)}
    return pd.Series(scores | {str(level): hits.mean() for level, hits in inside.items()})


def _table(score: str, methods: list[str], panels: dict) -> pd.DataFrame:
    """Panels by methods. Rollcast's column is the mean over its seeds."""
    return pd.DataFrame(
        {m: {p: np.mean([_scores(r, p)[score] for r in RUNS[m]]) for p in panels} for m in methods}
    )


def _shown(table: pd.DataFrame, form: str, index: str = "panel") -> str:
    cells = table.map(lambda cell: form.format(cell) if isinstance(cell, float) else cell)
    return markdown(cells.rename_axis(index).reset_index())


def _relative(table: pd.DataFrame, reference: str) -> pd.DataFrame:
    means = table.apply(gmean) / gmean(table[reference])
    return pd.concat([table, means.to_frame(f"geometric mean, {reference} = 1").T])


def _accuracy() -> str:
    mase = _table("mase", list(RUNS), NINE)
    table = _relative(mase, "AutoGluon")
    table["over best peer"] = (table[OURS] / table[list(PEERS)].min(axis=1) - 1).map(
        "{:+.1%}".format
    )
    seeds = [gmean([_scores(s, p)["mase"] for p in NINE] / mase["AutoGluon"]) for s in SEEDS]
    return f"{_shown(table, '{:.3f}')}\n\nBy seed: {', '.join(f'{s:.3f}' for s in seeds)}."


def _speed() -> str:
    seconds = _table("seconds", list(RUNS), NINE)
    total, m3 = seconds.sum(), seconds.loc["m3_monthly"]
    two = sum(_scores("rollcast_two_cores", panel)["seconds"] for panel in NINE)
    command = json.loads((RESULTS / "command.json").read_text())
    pairs = {
        "nine panels, against Chronos-2": (total[OURS], total["Chronos-2"]),
        "M3 monthly, against AutoETS": (m3[OURS], m3["AutoETS"]),
        "`--models ets`, nine panels, against AutoETS": (total[OUR_ETS], total["AutoETS"]),
        "nine panels on two cores, against one": (two, total[OURS]),
        "`rollcast run` on M3 monthly, against AutoGluon": (command["1"], m3["AutoGluon"]),
        "the same with `rollcast run` on two cores": (command["2"], m3["AutoGluon"]),
    }
    table = pd.DataFrame(pairs, ["Rollcast, seconds", "the other, seconds"]).T
    return _shown(
        table.assign(**{"times faster": table.iloc[:, 1] / table.iloc[:, 0]}), "{:.1f}", ""
    )


def _coverage() -> str:
    rows = {}
    for label, origins in {"three origins": range(3), "reported origin": [0]}.items():
        for method in ("Chronos-2", OURS):
            row = rows[f"{method}, {label}"] = {}
            for level in (80, 95):
                hits = [
                    np.average(
                        [_scores(RUNS[method][0], panel, o)[str(level)] for o in origins],
                        weights=[len(_truth(panel, o)) for o in origins],
                    )
                    for panel in NINE
                ]
                row[f"{level}% covers"] = np.mean(hits)
                row[f"mean distance from {level}%"] = np.abs(np.subtract(hits, level / 100)).mean()
    return _shown(pd.DataFrame(rows).T, "{:.1%}", "")


def _bias() -> str:
    table = _table("bias", ["AutoETS", OURS], NINE | SKEWED)
    table.loc["mean size over the nine"] = [
        np.mean([abs(_scores(run, panel)["bias"]) for run in RUNS[method] for panel in NINE])
        for method in table
    ]
    return _shown(table, "{:+.2%}")


def _plot() -> None:
    mase = _relative(_table("mase", list(RUNS), NINE), "AutoGluon").iloc[-1]
    seconds = _table("seconds", list(RUNS), NINE).sum()
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color="tab:gray", linestyle="--", linewidth=1, label="AutoGluon's accuracy")
    axes.legend(loc="upper right", frameon=False)
    for name in mase.index.drop("AutoGluon"):
        place = seconds[name], mase[name]
        axes.scatter(*place, color="tab:gray" if name in PEERS else "tab:blue")
        axes.annotate(name.strip("`"), place, (6, -3), textcoords="offset points")
    axes.set(xscale="log", xlabel="seconds on one thread", ylabel="MASE, AutoGluon = 1")
    axes.set_title("Nine panels: lower and further left is better")
    axes.margins(0.15)
    figure.savefig(PLOT, dpi=110)


def write_docs() -> None:
    tables = {
        "accuracy": _accuracy(),
        "speed": _speed(),
        "coverage": _coverage(),
        "quantile": _shown(
            _relative(_table("quantile", [*PEERS, OURS], NINE), "AutoGluon"), "{:.3f}"
        ),
        "bias": _bias(),
        "small": _shown(
            _relative(_table("mase", ["AutoETS", "Chronos-2", OURS], SMALL), "Chronos-2"), "{:.3f}"
        ),
    }
    page = re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{tables[found[1]]}\n<!-- end -->",
        PAGE.read_text(),
        flags=re.DOTALL,
    )
    PAGE.write_text(page)
    _plot()
