"""Small tables to read, and plain views of what was read."""

import numpy as np
import pandas as pd

CLEAN = "shop,month,sales\nYork,2020-01,5\nYork,2020-02,6\nBath,2020-01,7\nBath,2020-02,8\n"


def dated(labels, values=None, header="date,sales"):
    values = range(10, 10 + len(labels)) if values is None else values
    return (
        "\n".join([header, *(f'"{a}","{b}"' for a, b in zip(labels, values, strict=True))]) + "\n"
    )


def monthly(values, start="2020-01"):
    return dated(pd.period_range(start, periods=len(values), freq="M"), values)


def shops(months=24, names=("Leeds", "York", "Bath")):
    index = pd.MultiIndex.from_product(
        [names, pd.period_range("2020-01", periods=months, freq="M").astype(str)],
        names=["shop", "month"],
    )
    return pd.DataFrame({"sales": 100.5 + np.arange(len(index))}, index).reset_index()


def rows(ingested):
    return [[None if np.isnan(v) else v for v in row] for row in ingested.panel.values.tolist()]


def days(index):
    return list(index.strftime("%Y-%m-%d"))


def counts(ingested):
    return {finding.kind: finding.count for finding in ingested.findings}
