import numpy as np

from rollcast.tasks.tracking_runs import MAX_CURVE_POINTS, metrics


def test_only_finite_numbers_are_logged_under_names_that_mlflow_takes():
    figures = {"a (%)": np.float32(2), "b": np.nan, "c": np.inf, "d": None, "e": "ok", "f": {}}
    assert [(metric.key, metric.value) for metric in metrics(figures)] == [("a ___", 2)]


def test_a_long_curve_is_thinned_and_keeps_its_last_point():
    steps = [metric.step for metric in metrics({"loss": dict.fromkeys(range(1, 10_000), 1.0)})]
    assert len(steps) <= MAX_CURVE_POINTS
    assert steps == sorted(steps)
    assert steps[-1] == 9999
