"""The echo state search on reservoirpy's nodes. Runs in the peers' environment.

Like Rollcast's, it runs each reservoir once, and its readout predicts the change from the state
and the input. It solves the ridge by QR, reservoirpy's accurate solver for small penalties.
"""

import json
import sys
import time
import warnings

import numpy as np
from reservoirpy.mat_gen import uniform
from reservoirpy.nodes import Reservoir, Ridge


def squared_errors(
    reservoir: Reservoir, readout: Ridge, seen: np.ndarray, origins: list[int], steps: int
) -> np.ndarray:
    """The mean at each step, over the origins whose target is in `seen`: states, then signal."""
    errors = np.full((len(origins), steps), np.nan)
    for row, origin in zip(errors, origins, strict=True):
        features = seen[origin]
        reservoir.state = {"out": features[:-1]}
        for step, actual in enumerate(seen[origin + 1 : origin + 1 + steps, -1]):
            value = features[-1:] + readout.step(features)
            row[step] = (value[0] - actual) ** 2
            features = np.concatenate([reservoir.step(value), value])
    return np.nanmean(errors, axis=0)


def main() -> None:
    warnings.simplefilter("ignore")
    job = json.load(sys.stdin)
    signal, steps = np.array(job["signal"])[:, None], job["steps"]
    fitted, known = slice(job["washout"], job["training"] - 1), signal[: job["validation"]]
    started, trials = time.process_time(), []
    for size, radius, leak, input_scale in job["shapes"]:
        reservoir = Reservoir(
            size,
            sr=radius,
            lr=leak,
            Win=uniform,
            input_scaling=input_scale,
            input_connectivity=1.0,
            rc_connectivity=job["links"] / size,
            bias=np.random.default_rng(job["seed"]).uniform(-job["bias"], job["bias"], size),
            seed=job["seed"],
        )
        seen = np.hstack([reservoir.run(known), known])
        for penalty in job["penalties"]:
            readout = Ridge(penalty, solver="qr").fit(seen[fitted], np.diff(known, axis=0)[fitted])
            errors = squared_errors(reservoir, readout, seen, job["origins"], max(steps))
            trials.append((errors, reservoir, readout))
    seconds, tested = time.process_time() - started, []
    for k in steps:
        _, reservoir, readout = min(trials, key=lambda trial: trial[0][k - 1])
        reservoir.reset()
        seen = np.hstack([reservoir.run(signal), signal])
        origins = [*range(len(known) - 1, len(signal) - k)]
        tested.append(squared_errors(reservoir, readout, seen, origins, k)[-1])
    print(json.dumps({"seconds": seconds, "mse": tested}))


if __name__ == "__main__":
    main()
