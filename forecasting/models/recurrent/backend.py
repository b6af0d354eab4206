"""The one place that imports TensorFlow: quietly, and set up for jobs that run side by side."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

# A user's own settings win. oneDNN announces itself whatever the log level.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

# Keras reads its backend once, on import. A choice made for other programs is put back for them.
_chosen, os.environ["KERAS_BACKEND"] = os.environ.get("KERAS_BACKEND"), "tensorflow"
import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

os.environ["KERAS_BACKEND"] = _chosen or "tensorflow"
if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"This program has loaded Keras on {keras.backend.backend()}, and the networks need it on "
        "TensorFlow. Forecast in another process, or before importing Keras"
    )

# TensorFlow refuses new settings once a program has used it. That program's settings then stand.
with suppress(RuntimeError):
    # One thread an operation, so that sums do not depend on the number of cores.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.experimental.enable_tensor_float_32_execution(False)

__all__ = ["as_tensor", "compiled", "keras", "tf"]

# Small operations cost less than handing them between threads, but a GPU needs the usual executor.
_EXECUTOR = "" if tf.config.get_visible_devices("GPU") else "SINGLE_THREADED_EXECUTOR"


def compiled(function: Callable[..., Any], signature: Sequence[Any]) -> Callable[..., Any]:
    """`function` as a graph, traced now, that runs on the calling thread."""
    graph = tf.function(function, input_signature=signature, autograph=False)
    # Loops are traced in the form that their executor runs.
    with tf.experimental.function_executor_type(_EXECUTOR):
        traced = graph.get_concrete_function()

    def run(*arguments: Any) -> Any:
        with tf.experimental.function_executor_type(_EXECUTOR):
            return traced(*arguments)

    return run


def as_tensor(array: Any) -> tf.Tensor:
    """Networks work in single precision; integers and booleans keep their type."""
    return tf.constant(array, tf.float32 if array.dtype.kind == "f" else None)
