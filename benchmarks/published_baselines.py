"""The baselines study on the paper's five series, as ratios to the published RMSE.

Raubitzek and Neubauer, Entropy 2021, 23, 1424. It gives no step RMSE for writing paper.
"""

import numpy as np
import pandas as pd

from benchmarks.harness import markdown, put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting.studies.baselines import plan_study, run_baselines, score_baselines

SERIES = ("airline", "quebec_cars", "nottingham_temperature", "champagne", "writing_paper")
TITLES = ("airline", "Quebec cars", "Nottingham", "champagne", "writing paper")
PUBLISHED = {
    ("lstm", "train"): (0.04987, 0.09735, 0.06874, 0.07971, 0.07084),
    ("lstm", "test"): (0.08960, 0.11494, 0.06193, 0.07008, 0.22353),
    ("lstm", "step"): (0.11902, 0.12461, 0.05931, 0.08556, np.nan),
    ("gru", "train"): (0.04534, 0.09930, 0.07048, 0.06704, 0.09083),
    ("gru", "test"): (0.07946, 0.11275, 0.06572, 0.05916, 0.22973),
    ("gru", "step"): (0.10356, 0.11607, 0.06852, 0.07136, np.nan),
    ("rnn", "train"): (0.05606, 0.10161, 0.07467, 0.08581, 0.07195),
    ("rnn", "test"): (0.08672, 0.12748, 0.07008, 0.07362, 0.22121),
    ("rnn", "step"): (0.10566, 0.12075, 0.06588, 0.07812, np.nan),
}


def _against(ours: float, published: float) -> str:
    if np.isnan(published):
        return f"{ours:.3f}"
    ratio = round(ours / published, 2)
    bold = "**" * bool(ratio > 1.2)
    return f"{ours:.3f} / {published:.3f} = {bold}{ratio:.2f}{bold}"


def main() -> None:
    plan = plan_study([data_file(f"studies/{name}.csv") for name in SERIES])
    scores = pd.concat(
        score_baselines(holdout, run_baselines(holdout, plan.design, seed=plan.seed))
        for holdout in plan.holdouts
    )
    paper, honest = (scores[scores["protocol"] == name] for name in ("paper", "no_peeking"))

    ratios = [
        (f"{model.upper()} {part}", *map(_against, paper[paper["model"] == model][part], published))
        for (model, part), published in PUBLISHED.items()
    ]
    errors = [
        (f"`{model}`", *(f"{row.test:.3f}, {row.step:.3f}" for row in rows.itertuples()))
        for model, rows in honest.groupby("model", sort=False)
    ]
    tables = {
        "baselines": markdown(pd.DataFrame(ratios, columns=["paper's protocol", *TITLES])),
        "honest": markdown(pd.DataFrame(errors, columns=["no peeking: test, step", *TITLES])),
    }
    print(*tables.values(), sep="\n\n")
    put_in_docs(**tables)


if __name__ == "__main__":
    main()
