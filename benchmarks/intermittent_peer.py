"""statsforecast's intermittent models on rows of history. Runs in the peers' environment."""

import json
import sys

import numpy as np
from statsforecast import models

PEERS = {
    "IMAPA": models.IMAPA(),
    "ADIDA": models.ADIDA(),
    "CrostonClassic": models.CrostonClassic(),
    "CrostonOptimized": models.CrostonOptimized(),
    "CrostonSBA": models.CrostonSBA(),
    "TSB(0.1, 0.1)": models.TSB(0.1, 0.1),
    "TSB(0.2, 0.2)": models.TSB(0.2, 0.2),
}

if __name__ == "__main__":
    history = np.array(json.load(sys.stdin))
    rates = {k: [float(m.forecast(y, 1)["mean"][0]) for y in history] for k, m in PEERS.items()}
    print(json.dumps(rates))
