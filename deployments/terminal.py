"""All that the user sees: results on standard output, progress and errors on standard error."""

import logging
import os
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from rollcast.forecasting.settings.credentials import redacted

if TYPE_CHECKING:
    import pandas as pd

    from rollcast.forecasting.findings import Finding

# A series' name must not be able to send commands to the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass
class _Diversion:
    out: TextIO
    err: TextIO
    log: Path


_diversion: _Diversion | None = None


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            note(record.getMessage())
        except OSError:
            self.handleError(record)


def divert_noise(log: Path) -> None:
    """From now on only this module reaches the terminal. All other output goes to `log`.

    It works on file descriptors, because TensorFlow's C++ and child processes write to those.
    """
    global _diversion
    log.parent.mkdir(exist_ok=True)
    with log.open("ab") as file:
        out, err = (os.fdopen(os.dup(number), "w", errors="replace") for number in (1, 2))
        _diversion = _Diversion(out, err, log)
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
    ours = logging.getLogger("rollcast")
    ours.setLevel(logging.INFO)
    ours.addHandler(_Progress())


def say(text: str = "") -> None:
    _write(text, _diversion.out if _diversion else sys.stdout)


def note(text: str) -> None:
    _write(text, _diversion.err if _diversion else sys.stderr)


def note_failure(text: str) -> None:
    """While handling an exception: its traceback goes to the log, if there is one."""
    note(text)
    if _diversion:
        logging.getLogger("command").error("%s", redacted(traceback.format_exc()))
        note(f"The full log is in {shortened(_diversion.log)}.")


def say_table(table: "pd.DataFrame") -> None:
    """Numbers to the right and text to the left, never wrapped or cut."""
    columns = []
    for name, values in table.dropna(axis=1, how="all").items():
        cells = [str(name), *(_cell(value) for value in values.astype(object).fillna(""))]
        pad = str.rjust if values.dtype.kind in "iuf" else str.ljust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    for row in zip(*columns, strict=True):
        say("  ".join(row).rstrip())


def say_findings(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        say(f"- {finding.message}")


def say_labelled(entries: Mapping[str, Any]) -> None:
    width = max(map(len, entries), default=0)
    for label, entry in entries.items():
        say(f"{label:{width}}  {entry}")


def shortened(place: Path | str) -> str:
    """A path below the current folder, as the user would type it. Anything else as it is."""
    return str(place).removeprefix(f"{Path.cwd()}{os.sep}")


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1000 else f"{value:.2g}"


def _write(text: str, stream: TextIO) -> None:
    print(_CONTROL.sub("\ufffd", text), file=stream, flush=True)
