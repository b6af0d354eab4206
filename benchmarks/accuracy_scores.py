"""Score recorded forecasts. The scores are kept in a file, as some peers take half an hour."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT
from benchmarks.panels import CASES, SEASONS, Case
from benchmarks.peers import BOUNDS

RESULTS, SCORES = ROOT / "benchmarks/.results", ROOT / "benchmarks/scores.csv"


def read_scores() -> pd.DataFrame:
    return pd.read_csv(SCORES, index_col=["method", "panel"])


def keep_scores(method: str, panels: Iterable[str]) -> None:
    fresh = pd.DataFrame({(method, panel): _scores(method, panel) for panel in panels}).T
    scores = pd.concat([read_scores().drop(method, errors="ignore"), fresh])
    scores.rename_axis(["method", "panel"]).to_csv(SCORES, float_format="%.4f")


def _scores(method: str, panel: str) -> dict[str, float]:
    recorded = pd.read_parquet(RESULTS / method / f"{panel}.parquet")
    scores = scores_of(recorded, *CASES[panel].split(), CASES[panel])
    return scores | {"cpu_seconds": recorded["cpu_seconds"].iloc[0]}


def scores_of(
    forecasts: pd.DataFrame, history: pd.DataFrame, actuals: pd.DataFrame, case: Case
) -> dict[str, float]:
    changes = history.groupby("unique_id")["y"].diff(SEASONS[case.step]).abs()
    scales = changes.groupby(history["unique_id"]).mean().replace(0, np.nan)
    table = actuals.merge(forecasts, how="left", on=["unique_id", "ds"])
    if table["forecast"].isna().any():
        raise RuntimeError("Some periods were left without a forecast")
    y, scale = table["y"], table["unique_id"].map(scales)
    pinball = sum(
        np.maximum(q * (y - table[k]), (q - 1) * (y - table[k])) for k, q in BOUNDS.items()
    )
    return {
        "mase": ((y - table["forecast"]).abs() / scale).mean(),
        "quantile": (pinball / len(BOUNDS) / scale).mean(),
        "bias": table["forecast"].sum() / y.sum() - 1,
        **{f"coverage_{n}": y.between(table[f"lo_{n}"], table[f"hi_{n}"]).mean() for n in (80, 95)},
    }
