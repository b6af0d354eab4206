"""Publications made without Prefect or a store."""

from rollcast.forecasting import forecast
from rollcast.forecasting.publishing.contents import write_contents

QUICK = {"models": ["seasonal_naive", "drift"]}


def publish(folder, table, *, earlier=(), **options):
    """Forecast `table` into `folder`, and return the result and the contents."""
    folder.mkdir(parents=True)
    result = forecast(table, **QUICK | options)
    return result, write_contents(folder, result, name="sales", earlier=earlier)


def replay(root, table, months, *, time="month", **options):
    """Publish at each of `months` in turn. Returns the folders and the last contents."""
    folders = []
    for number, month in enumerate(months):
        folder = root / f"{number:04}"
        _, contents = publish(folder, table[table[time] <= month], earlier=folders, **options)
        folders.append(folder)
    return folders, contents
