"""Large panels are scored and published a block of series at a time."""

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.publishing.report.total import total_of
from rollcast.forecasting.publishing.snapshots import load_snapshot, save_snapshot
from tests.panels import crossed, seasonal_values, tidy
from tests.publications import publish


def uneven_panel():
    values = seasonal_values(12, 60)
    values[1, 30:33] = values[4, :-3] = values[7, -1] = values[10, -20:] = np.nan
    values[11, -1] *= 5
    return crossed(values)


@pytest.mark.parametrize("levels", [[], ["region"]])
def test_the_size_of_a_block_changes_no_figure(tmp_path, monkeypatch, levels):
    def figures(block):
        monkeypatch.setattr("rollcast.forecasting.parallel.BLOCK_SERIES", block)
        result, summary = publish(tmp_path / str(block), tidy(uneven_panel()), levels=levels)
        scores, total = result.evaluation, total_of(result, summary.backtest)
        return [
            result.table,
            result.quarters_and_years,
            scores.leaderboard.drop(columns="seconds"),
            scores.by_step,
            scores.by_series,
            summary.attention.listed.drop(columns="fields"),
            pd.DataFrame(total.sums.forecast.quantiles[0]).assign(wape=total.wape),
        ]

    for in_pieces, whole in zip(figures(5), figures(100), strict=True):
        assert len(whole)
        pd.testing.assert_frame_equal(in_pieces, whole, rtol=1e-10)


@pytest.mark.parametrize("levels", [[], ["region"]])
def test_arrays_that_wait_on_disk_change_no_published_file(tmp_path, monkeypatch, levels):
    def tables(least_bytes):
        monkeypatch.setattr("rollcast.forecasting.spilling.LEAST_BYTES", least_bytes)
        folder = tmp_path / str(least_bytes)
        result, _ = publish(folder, tidy(uneven_panel()), levels=levels, quantiles=[0.9])
        for table in (result.table, result.parts, result.quarters_and_years):
            table.loc[0, "forecast"] = 0
        files = {file.name: file.read_text() for file in folder.glob("*.csv")}
        return result.workings.forecast.mean.flags.writeable, files

    (in_memory, expected), (also_in_memory, found) = tables(10**9), tables(1)
    assert (in_memory, also_in_memory, len(found)) == (True, False, 3)
    assert found == expected


def test_a_snapshot_of_many_blocks_holds_every_value(tmp_path, monkeypatch):
    monkeypatch.setattr("rollcast.forecasting.publishing.snapshots.BLOCK_ROWS", 200)
    save_snapshot(panel := uneven_panel(), tmp_path / "snapshot.parquet", [])
    np.testing.assert_array_equal(load_snapshot(tmp_path / "snapshot.parquet").values, panel.values)


def test_a_table_that_cannot_be_written_fails_the_publication(tmp_path, monkeypatch):
    def full_disk(table, path):
        raise OSError("No space left on device")

    monkeypatch.setattr("rollcast.forecasting.publishing.contents.write_table", full_disk)
    with pytest.raises(OSError, match="No space"):
        publish(tmp_path / "1", tidy(uneven_panel()))
