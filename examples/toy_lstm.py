"""An LSTM with a window of 3 learns 10, 20, ..., 90 and continues it.

Run: python examples/toy_lstm.py
"""

import numpy as np
import pandas as pd

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.timeline import Timeline


def main() -> None:
    values = np.arange(10.0, 100, 10)
    panel = Panel(values[None], keys=pd.DataFrame(index=[0]), timeline=Timeline("undated"))
    fitted = build({"name": "lstm", "window": 3, "guides": []}).fit(panel, horizon=1)
    print(f"After {values[-3:]} comes {fitted.predict(panel, 1).item():.1f}")


if __name__ == "__main__":
    main()
