"""The pictures that go to MLflow."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rollcast.forecasting.evaluation.evaluate import BLEND

STEP_PLOT = "rmse_by_step.png"


def save_step_plots(by_step: pd.DataFrame, folder: Path) -> dict[str, Path]:
    """For each model, its RMSE by step against the rest. One figure is restyled for them all."""
    figure = Figure(figsize=(6.4, 3.6))
    axes = figure.add_axes((0.14, 0.14, 0.82, 0.76), xlabel="steps ahead", ylabel="RMSE")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    lines = {
        name: axes.plot(scores["step"], scores["rmse"], marker=".")[0]
        for name, scores in by_step.groupby("model", sort=False)
    }
    files = {str(name): folder / str(number) / STEP_PLOT for number, name in enumerate(lines)}
    for model, file in files.items():
        for name, line in lines.items():
            color = "tab:blue" if name == model else "black" if name == BLEND else "0.8"
            line.set(color=color, zorder=2 + (name == model) * 2 + (name == BLEND))
        others = "the models in grey" if model == BLEND else "the blend in black, others in grey"
        axes.set_title(f"{model}, with {others}", fontsize=10, y=1)
        file.parent.mkdir()
        figure.savefig(file)
    return files
