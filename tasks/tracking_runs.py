"""Figures and options in the shapes that MLflow accepts, logged a whole run at a time."""

import json
import math
import re
import time
from collections.abc import Mapping
from numbers import Real
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run

MAX_CURVE_POINTS = 200
MAX_PARAM_LENGTH = 6000


def metrics(figures: Mapping[str, Any]) -> list[Metric]:
    """A mapping of steps to values is a curve. What is not a finite number is left out."""
    now = int(time.time() * 1000)
    logged = []
    for name, figure in figures.items():
        points = list(figure.items()) if isinstance(figure, Mapping) else [(0, figure)]
        # Thinned from the end, because MLflow shows a curve's last value in its tables.
        thinned = points[:: -math.ceil(len(points) / MAX_CURVE_POINTS) or -1][::-1]
        logged += [
            Metric(_clean(name), float(value), now, int(step))
            for step, value in thinned
            if isinstance(value, Real) and math.isfinite(value)
        ]
    return logged


def params(options: Mapping[str, Any]) -> list[Param]:
    texts = {k: v if isinstance(v, str) else json.dumps(v, default=str) for k, v in options.items()}
    return [Param(_clean(name), text[:MAX_PARAM_LENGTH]) for name, text in texts.items()]


def start_child(
    client: MlflowClient,
    parent: Run,
    name: str,
    *,
    options: Mapping[str, Any],
    figures: Mapping[str, Any],
    tags: Mapping[str, str] | None = None,
) -> str:
    """A run under `parent`, filled in one batch. The caller ends it."""
    tags = {"mlflow.parentRunId": parent.info.run_id, **(tags or {})}
    child = client.create_run(parent.info.experiment_id, run_name=name, tags=tags).info.run_id
    client.log_batch(child, metrics(figures), params(options))
    return child


def _clean(name: str) -> str:
    return re.sub(r"[^\w .-]", "_", name)
