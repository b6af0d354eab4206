"""The echo state network against reservoirpy: test MSE, and CPU time of the same search."""

import argparse
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import ask_peer, markdown, put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting.models.esn import Search, try_settings
from rollcast.forecasting.models.reservoir import BIAS_SCALE, LINKS, Reservoir
from rollcast.forecasting.studies.esn import STEPS, EchoStatePlan, Split, run_split

SPLITS = {"two_sine": "40/30/30", "lorenz": "80/10/10"}


def compare(name: str, seed: int) -> tuple[pd.DataFrame, dict[str, object]]:
    values, search = np.loadtxt(data_file(f"studies/{name}.txt")), Search()
    split = Split.parse(SPLITS[name], len(values))
    scale = values[: split.training].std()
    signal = (values - values[: split.training].mean()) / scale
    known = signal[: split.validation]
    # Compilation is not part of anyone's time.
    Reservoir.draw(search.shapes[0]._replace(size=2), seed).run(known)
    started = time.process_time()
    list(try_settings(search, known, known, training=split.training, steps=STEPS[-1], seed=seed))
    seconds = time.process_time() - started
    question = search.model_dump() | split._asdict() | {"signal": signal.tolist(), "steps": STEPS}
    question |= {"shapes": search.shapes, "links": LINKS, "bias": BIAS_SCALE, "seed": seed}
    question["origins"] = search.validation_origins(split.training, split.validation).tolist()
    peer = ask_peer("benchmarks.esn_peer", question)
    scores = run_split(EchoStatePlan(values, (split,), STEPS), split, search, seed=seed).scores
    errors = pd.DataFrame({"series": name, "k": STEPS, "Rollcast": scores["esn_mse"]})
    errors["reservoirpy"] = np.array(peer["mse"]) * scale**2
    errors["last value"] = scores["last_value_mse"]
    times = {"Rollcast, s": seconds, "reservoirpy, s": peer["seconds"]}
    return errors, {"series": name, **times, "ratio": seconds / peer["seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", nargs="+", choices=SPLITS, default=[*SPLITS])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with threadpool_limits(1):
        errors, times = zip(*(compare(name, options.seed) for name in options.series), strict=True)
    tables = {"esn": markdown(pd.concat(errors), 3), "esn_speed": markdown(pd.DataFrame(times), 3)}
    print(*tables.values(), sep="\n\n")
    if options == parser.parse_args([]):
        put_in_docs(**tables)


if __name__ == "__main__":
    main()
