"""Running a peer in its own environment, and printing results."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

ROOT = Path(__file__).parent.parent
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def peers_python() -> Path:
    python = Path(os.environ.get("ROLLCAST_PEERS_PYTHON", ROOT / "benchmarks/.peers/bin/python"))
    if not python.exists():
        raise SystemExit("Set ROLLCAST_PEERS_PYTHON as described in docs/benchmarks.md.")
    return python


@contextmanager
def on_one_core() -> Iterator[None]:
    """Processes started inside inherit the limit, whatever library makes their threads."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def ask_peer(module: str, question: Any) -> Any:
    """Run a module in the peers' interpreter, with JSON as its input and its last line."""
    output = subprocess.check_output(
        [peers_python(), "-m", module],
        input=json.dumps(question),
        text=True,
        cwd=ROOT,
        env=os.environ | ONE_THREAD,
    )
    return json.loads(output.splitlines()[-1])


def markdown(table: pd.DataFrame, digits: int = 4) -> str:
    cells = table.map(lambda cell: f"{cell:.{digits}g}" if isinstance(cell, float) else cell)
    rows = [table.columns, ["---"] * table.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def in_docs(name: str) -> str:
    """What stands between `<!-- name -->` and `<!-- end -->` in the manual."""
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    return manual.partition(f"<!-- {name} -->\n")[2].partition("<!-- end -->")[0]


def put_in_docs(**tables: str) -> None:
    """Replace what `in_docs` gives for each name."""
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text()
        for name, table in tables.items():
            before, mark, after = text.partition(f"<!-- {name} -->\n")
            if mark:
                text = f"{before}{mark}{table}\n{after[after.index('<!-- end -->') :]}"
        if text != page.read_text():
            page.write_text(text)
