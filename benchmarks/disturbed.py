"""Rollcast against Chronos-2 on retail series with one kind of event put into their history."""

from collections.abc import Callable

import pandas as pd
from scipy.stats import gmean

from benchmarks.harness import ask_peer, markdown, put_in_docs
from benchmarks.panels import Case, data_file

HORIZON = 12


def errors(method: Callable[[pd.DataFrame, Case], pd.DataFrame]) -> dict[str, float]:
    """For each kind, the mean absolute error in percent of each series' undisturbed mean."""
    table = pd.read_csv(data_file("disturbed.csv.gz"), parse_dates=["period"])
    table = table.rename(columns={"series": "unique_id", "period": "ds", "value": "y"})
    parts = {key: rows[["unique_id", "ds", "y"]] for key, rows in table.groupby(["kind", "part"])}
    sizes, found = parts["clean", "truth"].groupby("unique_id")["y"].mean(), {}
    for kind in table["kind"].unique():
        history = parts[kind, "history"]
        forecasts = method(history, Case(history.copy, "MS", HORIZON))
        truth = parts[kind, "truth"].merge(forecasts, how="left", on=["unique_id", "ds"])
        # A series that a tool has retired counts as forecast at zero.
        misses = (truth["forecast"].fillna(0) - truth["y"]).abs() / truth["unique_id"].map(sizes)
        found[kind] = float(100 * misses.mean())
    return found


def main() -> None:
    # The peer imports this module too, and has no Rollcast.
    from benchmarks.own import METHODS

    table = pd.DataFrame(
        {
            "Chronos-2": ask_peer("benchmarks.disturbed_peer", "chronos2"),
            "Rollcast": errors(METHODS["rollcast"]),
        }
    )
    table["ratio"] = table["Rollcast"].clip(lower=1) / table["Chronos-2"].clip(lower=1)
    table.loc["geometric mean"] = table.clip(lower=[1, 1, 0]).apply(gmean)
    text = markdown(table.map("{:.2f}".format).reset_index(names="kind"))
    print(text)
    put_in_docs(disturbed=text)


if __name__ == "__main__":
    main()
