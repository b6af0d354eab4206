"""The echo state network study's figures."""

from matplotlib.figure import Figure

from rollcast.forecasting.studies.esn import Outcome

SHOWN_PERIODS = 600


def plot_errors(outcome: Outcome) -> Figure:
    """Test error by k, and how validation error depends on the size and the penalty."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    test, tuning = figure.subplots(1, 2)
    scores = outcome.scores
    test.loglog(scores["k"], scores["esn_mse"], marker="o", label="echo state network")
    test.loglog(scores["k"], scores["last_value_mse"], marker="o", label="last value")
    test.set(xlabel="k, steps ahead", ylabel="test MSE")
    k = scores["k"].max()
    for size, settings in outcome.settings.groupby("size"):
        tuning.loglog(settings.groupby("penalty")[k].min(), marker="o", label=f"{size} units")
    tuning.set(xlabel="ridge penalty", ylabel=f"lowest validation MSE at k = {k}")
    test.legend()
    tuning.legend()
    figure.suptitle(f"Split {outcome.split.name}")
    return figure


def plot_forecasts(outcome: Outcome) -> Figure:
    """The end of the test part, with each value as it was forecast k steps earlier."""
    shown, steps = outcome.forecasts.tail(SHOWN_PERIODS), outcome.scores["k"]
    figure = Figure(figsize=(11, 1 + 1.8 * len(steps)), layout="constrained")
    rows = figure.subplots(len(steps), sharex=True, squeeze=False)[:, 0]
    for axes, k in zip(rows, steps, strict=True):
        axes.plot(shown["actual"], color="0.7", linewidth=3, label="actual")
        axes.plot(shown[k], linewidth=1, label="forecast")
        axes.set_ylabel(f"k = {k}")
    rows[0].legend(loc="upper right")
    rows[-1].set_xlabel("position in the series")
    figure.suptitle(f"Split {outcome.split.name}, test part")
    return figure
