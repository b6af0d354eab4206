"""statsforecast's conformal bounds on demand over a lead time. Runs in the peers' environment.

It has no bound for a sum, so it gets two tries: on a history that is summed into lead times, and
by adding up the bounds of the periods.
"""

import json
import sys
from typing import Any

import numpy as np
from statsforecast import models
from statsforecast.utils import ConformalIntervals

WINDOWS = 10
PEERS = {
    "IMAPA": models.IMAPA,
    "ADIDA": models.ADIDA,
    "CrostonSBA": models.CrostonSBA,
    "TSB": lambda **options: models.TSB(0.2, 0.2, **options),
}


def upper_bounds(peer: Any, history: np.ndarray, horizon: int, levels: list[float]) -> list[float]:
    windows = min(WINDOWS, (len(history) - 2) // horizon)
    model = peer(prediction_intervals=ConformalIntervals(n_windows=windows, h=horizon))
    central = [round(200 * level - 100) for level in levels]
    found = model.forecast(history, horizon, level=central)
    return [round(float(found[f"hi-{percent}"].sum())) for percent in central]


if __name__ == "__main__":
    histories, lead, levels = json.load(sys.stdin)
    answers = {}
    for name, peer in PEERS.items():
        for way, size in (("on sums", lead), ("bounds added", 1)):
            answers[f"statsforecast {name}, {way}"] = [
                [
                    upper_bounds(
                        peer, y[len(y) % size :].reshape(-1, size).sum(1), lead // size, levels
                    )
                    for y in np.array(history)
                ]
                for history in histories
            ]
    print(json.dumps(answers))
