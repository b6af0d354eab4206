import os
import stat

import pytest

from rollcast.forecasting.publishing.snapshots import save_snapshot
from tests.panels import panel_of


@pytest.mark.parametrize(
    ("modes", "folder_mode", "expected"),
    [
        ([0o644], 0o755, 0o644),
        ([0o600], 0o755, 0o600),
        ([0o644, 0o640], 0o755, 0o640),
        ([0o666], 0o755, 0o644),
        ([0o644], 0o700, 0o600),
        ([], 0o755, 0o600),
    ],
)
def test_a_snapshot_is_no_more_readable_than_its_sources(tmp_path, modes, folder_mode, expected):
    (drops := tmp_path / "drops").mkdir()
    drops.chmod(folder_mode)
    sources = [drops / f"{number}.csv" for number in range(len(modes))]
    for source, mode in zip(sources, modes, strict=True):
        source.touch()
        source.chmod(mode)
    usual = os.umask(0o022)
    try:
        save_snapshot(panel_of([1, 2, 3]), file := tmp_path / "snapshots/a.parquet", sources)
    finally:
        os.umask(usual)
    assert stat.S_IMODE(file.stat().st_mode) == expected
