"""A whole script that forecasts one series, against one that only imports the usual libraries."""

import sys
from statistics import median

import pandas as pd

from benchmarks.harness import ROOT, markdown, put_in_docs
from benchmarks.meter import measured

SCRIPTS = {
    "importing the libraries": "import pandas, numba, pydantic, statsmodels.api",
    "forecasting one monthly series of 12 years": """
import numpy as np, pandas as pd
from rollcast.forecasting import forecast
months = np.arange(144)
sales = 100 + months + 20 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(0, 5, 144)
forecast(pd.Series(sales, pd.date_range("2012-01", periods=144, freq="MS")))
""",
}
REPEATS = 5


def main() -> None:
    def seconds(script: str) -> float:
        runs = [measured(ROOT / "examples", sys.executable, "-c", script) for _ in range(REPEATS)]
        return median(run.seconds for run in runs)

    times = pd.Series({name: seconds(script) for name, script in SCRIPTS.items()})
    table = pd.DataFrame({"seconds": times, "ratio": times / times.iloc[0]})
    text = markdown(table.map("{:.2f}".format).reset_index(names="script"))
    print(text)
    put_in_docs(one_series=text)


if __name__ == "__main__":
    main()
