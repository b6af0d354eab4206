"""Flow runs in processes of their own, forked from one that has already paid for the imports."""

import multiprocessing
import os
import resource
import signal
import sys
import threading

# Not 1, which any unexpected exception gives.
FAILED = 3
_WARM = [
    "rollcast.flows.retrain",
    "tests.flows.commit_path",
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
    "rollcast.forecasting.publishing.report",
    "rollcast.forecasting.publishing.workbook",
    "rollcast.forecasting.plotting",
    "statsmodels.tsa.seasonal",
    "matplotlib.backends.backend_agg",
    "prefect.flow_engine",
    "prefect.task_engine",
]


def start_retrain(project, disaster=None, delay=0.0):
    """The started process. `disaster` strikes it `delay` seconds into the run."""
    return start(_retrain, str(project.file), disaster, delay)


def start(function, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_WARM)
    process = context.Process(target=_call, args=(dict(os.environ), function, arguments))
    process.start()
    return process


def exit_status(process):
    process.join(600)
    process.kill()
    return process.exitcode


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_after_the_commit():
    """At the first thing that follows the ledger: the `current` link."""
    sys.addaudithook(lambda event, _: event == "os.symlink" and kill())


def fill_disk():
    """From now on the kernel refuses every write to a file, whichever library makes it."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def _call(environment, function, arguments):
    """The fork server has the environment of whichever test came first."""
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def _retrain(project, disaster, delay):
    from rollcast.flows.retrain import retrain
    from rollcast.forecasting.errors import Failure

    if disaster is not None:
        timer = threading.Timer(delay, disaster)
        timer.daemon = True
        timer.start()
    try:
        retrain(project)
    except Failure:
        os._exit(FAILED)
    os._exit(0)
