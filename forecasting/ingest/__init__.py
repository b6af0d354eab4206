"""From a user's table to a panel."""

import pyarrow as pa

from rollcast.forecasting.ingest.assembly import assemble
from rollcast.forecasting.ingest.ingested import Ingested
from rollcast.forecasting.ingest.layouts import arrange
from rollcast.forecasting.ingest.month_names import in_known_months
from rollcast.forecasting.ingest.outline import repeat_labels
from rollcast.forecasting.ingest.questions import asking_at_once
from rollcast.forecasting.ingest.sections import title_sections
from rollcast.forecasting.ingest.sources import read_source
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.frames import Frame
from rollcast.forecasting.tables.table import Table, folded

__all__ = ["Ingested", "ingest"]


def ingest(settings: DataSettings, frame: Frame | None = None) -> Ingested:
    """Read `frame`, or else the query or the files that the settings name.

    Data that cannot be read in exactly one way raises Refusal.
    """
    tables: dict[str | None, Table] = {}

    def read(settings: DataSettings) -> Ingested:
        if settings.sheet not in tables:
            table = read_source(settings, frame)
            table = table if settings.verbatim else repeat_labels(title_sections(table))
            tables[settings.sheet] = in_known_months(table, settings)
        table = tables[settings.sheet]
        if settings.joins_drivers:
            held = {folded(column.name) for column in table.columns}
            drivers = [name for name in settings.drivers if folded(name) in held]
            settings = settings.model_copy(update={"drivers": drivers})
        return assemble(arrange(table, settings), settings)

    ingested = asking_at_once(read, settings)
    # The table is several times the panel's size, and Arrow would keep that memory for itself.
    tables.clear()
    pa.default_memory_pool().release_unused()
    if not settings.joins_drivers:
        return ingested
    # It loads SciPy, which reading alone does not need.
    from rollcast.forecasting.ingest.joined_drivers import with_joined_drivers

    return with_joined_drivers(ingested, settings)
