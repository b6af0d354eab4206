"""The `rollcast` command: its subcommands, and how each way of ending reaches the user."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable

from cyclopts import App, CycloptsError, Parameter

from rollcast.deployments import terminal
from rollcast.deployments.commands import (
    inspecting,
    pretraining,
    publications,
    running,
    serving,
    studies,
)
from rollcast.deployments.environment import refuse_windows, set_defaults
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.settings.credentials import in_one_line

DONE, FAILED, REFUSED, INTERRUPTED = 0, 1, 2, 130


def _version() -> str:
    from importlib.metadata import version

    return version("rollcast")


app = App(
    name="rollcast",
    help="Turn a table of history into published forecasts. Start with: rollcast run sales.csv",
    help_format="plaintext",
    version=_version,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS: list[Callable[..., None]] = [
    running.run,
    inspecting.check,
    inspecting.init,
    serving.serve,
    running.forecast,
    running.backtest,
    publications.history,
    publications.rollback,
    inspecting.models,
    pretraining.pretrain,
]
for position, command in enumerate(COMMANDS):
    app.command(command, sort_key=position)
app.command(studies.study)
_NEED_SERVERS = {"run", "serve", "forecast", "backtest", "rollback", "study", "pretrain"}


def dispatch(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        if _NEED_SERVERS & set(arguments[:1]) and not {"-h", "--help"} & set(arguments):
            refuse_windows()
        app(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        error.verbose = False
        terminal.note(f"{error} See --help.")
        return REFUSED
    except Refusal as refusal:
        terminal.note(str(refusal))
        return REFUSED
    except Failure as failure:
        terminal.note_failure(str(failure))
        return FAILED
    except KeyboardInterrupt:
        terminal.note("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        return DONE
    except Exception as error:
        terminal.note_failure(f"Rollcast could not finish. {in_one_line(error)}")
        return FAILED
    return DONE


def main() -> None:
    set_defaults()
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    # The libraries make millions of objects that last until exit. Sweeping them wastes seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.exit(dispatch(sys.argv[1:]))
