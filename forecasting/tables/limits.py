"""How much data one project may hold."""

from rollcast.forecasting.errors import Refusal

MAX_BYTES = 4_000_000_000
MAX_ROWS = 150_000_000
MAX_SERIES = 2_000_000
MAX_PERIODS = 500_000
MAX_CELLS = 250_000_000
_SMALLER = "Aggregate it, or split it into several projects."


def within(count: int, limit: int, *, unit: str, source: str, remedy: str) -> None:
    if count > limit:
        raise Refusal(f"{source} has more than {limit:,} {unit}, which is the limit. {remedy}")


def check_bytes(size: int, source: str) -> None:
    within(size, MAX_BYTES, unit="bytes when unpacked", source=source, remedy=_SMALLER)


def check_rows(rows: int, source: str) -> None:
    within(rows, MAX_ROWS, unit="rows", source=source, remedy=_SMALLER)


def check_panel(series: int, periods: int, source: str) -> None:
    fewer, coarser = "Choose fewer --keys.", "Check the dates, or choose a coarser --frequency."
    within(series, MAX_SERIES, unit="series", source=source, remedy=fewer)
    within(periods, MAX_PERIODS, unit="periods", source=source, remedy=coarser)
    unit = f"cells ({series:,} series by {periods:,} periods)"
    within(series * periods, MAX_CELLS, unit=unit, source=source, remedy=f"{fewer} {coarser}")
