"""The tables of docs/benchmarks.md, from the kept scores."""

import pandas as pd
from scipy.stats import gmean

from benchmarks.accuracy_scores import read_scores
from benchmarks.harness import markdown, put_in_docs
from benchmarks.panels import NINE, SKEWED, SMALL

OURS = "Rollcast"
PEERS = {
    "seasonal naive": "seasonal_naive",
    "AutoETS": "autoets",
    "Theta": "theta",
    "Chronos-2": "chronos2",
    "AutoGluon": "autogluon",
}
OWN = {"`ets` alone": "rollcast_ets", "untuned network": "rollcast_zero_shot", OURS: "rollcast"}


def _table(score: str, methods: list[str], panels: dict) -> pd.DataFrame:
    """Panels by methods."""
    scores = read_scores()[score]
    return pd.DataFrame({name: scores[(PEERS | OWN)[name]][list(panels)] for name in methods})


def _shown(table: pd.DataFrame, form: str, index: str = "panel") -> str:
    cells = table.map(lambda cell: form.format(cell) if isinstance(cell, float) else cell)
    return markdown(cells.rename_axis(index).reset_index())


def _relative(table: pd.DataFrame, reference: str) -> pd.DataFrame:
    means = table.apply(gmean) / gmean(table[reference])
    return pd.concat([table, means.to_frame(f"geometric mean, {reference} = 1").T])


def _accuracy() -> str:
    table = _relative(_table("mase", [*PEERS, *OWN], NINE), "AutoGluon")
    margin = table[OURS] / table[list(PEERS)].min(axis=1) - 1
    return _shown(table.assign(**{"over best peer": margin.map("{:+.1%}".format)}), "{:.3f}")


def _speed() -> str:
    seconds = _table("cpu_seconds", ["Chronos-2", *OWN], NINE).sum()
    table = {
        "CPU seconds": seconds.map("{:.1f}".format),
        "Chronos-2 = 1": seconds / seconds.iloc[0],
    }
    return _shown(pd.DataFrame(table), "{:.3f}", "nine panels")


def _coverage() -> str:
    columns = {}
    for level in (80, 95):
        hits = _table(f"coverage_{level}", ["Chronos-2", OURS], NINE)
        columns[f"{level}% covers"] = hits.mean()
        columns[f"mean distance from {level}%"] = (hits - level / 100).abs().mean()
    return _shown(pd.DataFrame(columns), "{:.1%}", "")


def _bias() -> str:
    table = _table("bias", ["AutoETS", OURS], NINE | SKEWED)
    table.loc["mean size over the nine"] = table.loc[list(NINE)].abs().mean()
    return _shown(table, "{:+.2%}")


def write_docs() -> None:
    quantile = _relative(_table("quantile", [*PEERS, OURS], NINE), "AutoGluon")
    small = _relative(_table("mase", ["AutoETS", "Chronos-2", OURS], SMALL), "Chronos-2")
    put_in_docs(
        accuracy=_accuracy(),
        speed=_speed(),
        coverage=_coverage(),
        quantile=_shown(quantile, "{:.3f}"),
        bias=_bias(),
        small=_shown(small, "{:.3f}"),
    )
