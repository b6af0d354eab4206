import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.pruning import prune
from rollcast.forecasting.publishing.store import Store
from tests.projects import assert_whole, names_in, publish, staged


def test_pruning_keeps_the_champion_the_latest_and_every_publication(tmp_path):
    store = Store(tmp_path)
    store.snapshots.mkdir()
    for month in range(1, 6):
        publish(store, f"2020-0{month}-01")
        (store.snapshots / store.current().manifest.snapshot).touch()
    publish(store, "2020-01-01", replay=True)
    store.restore(store.rollback_target(2))
    for _ in range(3):
        store.shelve(staged(store, "2020-03-01", version=None))

    assert prune(store, keep=1) == 3
    assert names_in(tmp_path / "models") == ["0002", "0005", "0006"]
    assert sorted(name[5:7] for name in names_in(store.snapshots)) == ["01", "02", "03", "05"]
    assert len(names_in(store.drafts)) == 1
    for publication in store.publications():
        assert_whole(publication.folder)
    with pytest.raises(Refusal, match="pruned"):
        store.rollback_target(1)


def test_a_withdrawn_publication_does_not_push_out_the_one_to_roll_back_to(tmp_path):
    store = Store(tmp_path)
    publish(store), publish(store)
    store.restore(store.rollback_target())
    publish(store)
    prune(store, keep=2)
    assert store.rollback_target().version == 1


def test_pruning_leaves_a_users_own_files(tmp_path):
    store = Store(tmp_path)
    publish(store)
    store.snapshots.mkdir()
    (store.snapshots / "my-copy.parquet").touch()
    prune(store, keep=1)
    assert names_in(store.snapshots) == ["my-copy.parquet"]
