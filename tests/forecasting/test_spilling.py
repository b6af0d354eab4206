import pickle
import tempfile
from types import SimpleNamespace
from weakref import WeakSet

import numpy as np
import psutil
import pytest

from rollcast.forecasting import spilling
from rollcast.forecasting.spilling import let_go, spilled


@pytest.fixture(autouse=True)
def spill_everything(monkeypatch, tmp_path):
    monkeypatch.setattr(spilling, "LEAST_BYTES", 1)
    monkeypatch.setattr(spilling, "_maps", WeakSet())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def files_mapped_from(folder):
    return [part for part in psutil.Process().memory_maps() if part.path.startswith(str(folder))]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, 1], np.s_[..., 2], np.s_[:0]])
def test_any_view_comes_back_equal_after_it_was_let_go_or_sent_away(dtype, view):
    array = np.random.default_rng(0).normal(size=(40, 30, 5)).astype(dtype)[view]
    kept = spilled(array)
    let_go()
    np.testing.assert_array_equal(kept, array, strict=True)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(kept)), array, strict=True)


def test_the_file_has_no_name_and_lasts_as_long_as_any_view(tmp_path):
    row = spilled(np.ones((1_000, 1_000)))[5]
    assert row.sum() == 1_000
    assert not list(tmp_path.iterdir())
    assert files_mapped_from(tmp_path)[0].rss > 0
    let_go()
    assert files_mapped_from(tmp_path)[0].rss == 0
    del row
    assert not files_mapped_from(tmp_path)


def test_most_of_a_small_disk_is_left_for_the_publication(monkeypatch):
    kept = []

    def usage(folder):
        return SimpleNamespace(free=30_000 - sum(a.nbytes for a in kept if not a.flags.writeable))

    monkeypatch.setattr(spilling.shutil, "disk_usage", usage)
    for _ in range(5):
        kept.append(spilled(np.ones(500)))
    assert [array.flags.writeable for array in kept] == [False, False, True, True, True]


def test_without_temporary_space_the_array_stays_in_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert spilled(array := np.ones(9)) is array
