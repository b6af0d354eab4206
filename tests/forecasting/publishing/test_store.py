import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.store import Store
from tests.projects import assert_whole, names_in, publish, staged

# Publishes again and again, each time in a fork that is killed one disk operation later.
KILL_AT_EVERY_STEP = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from rollcast.forecasting.publishing.store import Store
from tests.projects import publish

def die_at(step):
    steps = itertools.count()
    def hook(event, _):
        if event.startswith(("open", "os.r", "os.symlink", "os.mkdir")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

root = Path(sys.argv[1])
publish(Store(root / "first"), "2020-01-01")
for step in itertools.count():
    store = Store(shutil.copytree(root / "first", root / f"killed-{step}", symlinks=True))
    if not (child := os.fork()):
        die_at(step)
        publish(store, "2020-02-01")
        os._exit(0)
    if os.waitpid(child, 0)[1] == 0:
        break
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "sales")


def statuses(store):
    return list(store.history()["status"])


def test_a_publish_killed_at_any_step_leaves_the_old_or_the_new_one_whole(tmp_path):
    root = Path(__file__).parents[3]
    subprocess.run([sys.executable, "-c", KILL_AT_EVERY_STEP, tmp_path], check=True, cwd=root)
    seen = set()
    for store in map(Store, tmp_path.glob("killed-*")):
        assert_whole(store.folder / "current")
        seen.add(version := store.current().version)
        assert_whole(store.current().folder)
        with store.locked():
            assert (store.folder / "current").resolve() == store.current().folder
            assert len(names_in(store.folder / "publications")) == version
        assert publish(store, "2020-03-01").version == version + 1
    assert seen == {1, 2}


def test_publishing_leaves_earlier_publications_byte_for_byte(store):
    first = publish(store, "2020-01-01")
    before = {path: path.read_bytes() for path in first.folder.iterdir()}
    publish(store, "2020-01-01")
    assert {path: path.read_bytes() for path in first.folder.iterdir()} == before
    assert (store.folder / "current").resolve().name == "0002"


def test_runs_at_once_on_a_new_project_take_turns(store):
    runs = [threading.Thread(target=publish, args=(store,)) for _ in range(6)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert [p.version for p in store.publications()] == [1, 2, 3, 4, 5, 6]


def test_a_run_that_fails_leaves_nothing_behind(store):
    with pytest.raises(ZeroDivisionError), store.locked():
        staged(store)
        raise ZeroDivisionError
    assert names_in(store.folder) == [".lock", "ledger.json"]


def test_a_replay_displaces_neither_the_current_one_nor_what_was_really_published(store):
    publish(store, "2020-02-01")
    publish(store, "2020-03-01")
    publish(store, "2020-02-01", replay=True)
    publish(store, "2020-01-01", replay=True)
    assert store.current().version == 2
    assert [p.version for p in store.standing()] == [4, 1, 2]


def test_rollbacks_walk_back_past_replays_and_can_be_undone(store):
    for cutoff, replay in [("01", False), ("02", False), ("01", True), ("03", False)]:
        publish(store, f"2020-{cutoff}-01", replay=replay)
    store.restore(store.rollback_target())
    assert statuses(store) == ["published", "current", "replayed", "withdrawn"]
    store.restore(store.rollback_target())
    assert [p.version for p in store.standing()] == [1]
    with pytest.raises(Refusal, match="Nothing was published before"):
        store.rollback_target()
    store.restore(store.rollback_target(4))
    assert statuses(store) == ["published", "withdrawn", "replayed", "current"]
    assert (store.folder / "current").resolve().name == "0004"


def test_rollback_to_an_unknown_version_is_refused(store):
    with pytest.raises(Refusal, match="has no publications"):
        store.rollback_target()
    publish(store)
    with pytest.raises(Refusal, match="no publication 7"):
        store.rollback_target(7)


def test_undated_cutoffs_sort_as_numbers(store):
    for cutoff in ("99", "100"):
        publish(store, cutoff, table=pd.DataFrame({"forecast": [1.0]}))
    assert [p.manifest.cutoff for p in store.standing()] == ["99", "100"]


@pytest.mark.parametrize("record", ["ledger.json", "publications/0001/manifest.json"])
def test_a_later_format_is_recognised_and_a_new_field_is_not_one(store, record):
    publish(store)
    file = store.folder / record
    fields = json.loads(file.read_text())
    assert fields["format_version"] == 1
    file.write_text(json.dumps(fields | {"added_later": True}))
    assert store.current().version == 1
    file.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(Refusal, match=r"has format 2\. Upgrade"):
        store.current()


def test_a_lost_ledger_stops_the_run_and_costs_no_publication(store):
    first = publish(store)
    (store.folder / "ledger.json").unlink()
    with pytest.raises(Refusal, match="missing or damaged"):
        publish(store)
    assert_whole(first.folder)


@pytest.mark.parametrize("seed", range(8))
def test_a_ledger_from_any_earlier_backup_catches_up_with_what_happened_since(store, seed):
    random, file = np.random.default_rng(seed), store.folder / "ledger.json"
    publish(store)
    backups = {}
    for action in random.choice(["publish", "publish", "replay", "roll back"], 8):
        backups[file.read_bytes()] = len(store.publications())
        if action != "roll back":
            publish(store, replay=action == "replay")
        elif store.current().version > 1:
            store.restore(store.rollback_target())
    truth = json.loads(file.read_bytes())
    for backup in (text for text, count in backups.items() if count < len(truth["versions"])):
        file.write_bytes(backup)
        with store.locked():
            assert json.loads(file.read_bytes()) == truth


def test_an_older_ledger_beside_a_killed_runs_staging_costs_no_publication(store):
    publish(store)
    backup = (store.folder / "ledger.json").read_bytes()
    second = publish(store)
    staged(store)
    (store.folder / "ledger.json").write_bytes(backup)
    assert publish(store).version == 3
    assert_whole(second.folder)
    assert second.model.exists()


def delete(folder):
    shutil.rmtree(folder)


def garble_the_manifest(folder):
    (folder / "manifest.json").write_text("{")


def garble_the_table(folder):
    (folder / "forecast.parquet").write_bytes(b"PAR1")


@pytest.mark.parametrize("damage", [delete, garble_the_manifest, garble_the_table])
@pytest.mark.parametrize(("victim", "restored"), [(1, 2), (2, 1), (3, 2)])
def test_a_damaged_publication_is_passed_over(store, damage, victim, restored):
    published = [publish(store, f"2020-0{month}-01") for month in (1, 2, 3)]
    damage(published[victim - 1].folder)
    assert {p.version for p in store.standing()} == {1, 2, 3} - {victim}
    with pytest.raises(Refusal, match="missing or damaged"):
        store.rollback_target(victim)
    with store.locked():
        store.restore(store.rollback_target())
    assert store.current().version == restored
    assert publish(store).version == 4


def test_a_current_link_that_was_copied_as_a_folder_is_set_aside(store, tmp_path):
    publish(store), publish(store)
    copy = Store(shutil.copytree(store.folder, tmp_path / "copy"))
    with copy.locked():
        copy.restore(copy.rollback_target())
    assert (copy.folder / "current").resolve().name == "0001"
    assert_whole(next(copy.folder.glob("current-*")))


def test_a_moved_project_still_opens(store, tmp_path):
    publish(store)
    moved = Store(Path(shutil.move(store.folder, tmp_path / "elsewhere")))
    assert_whole(moved.folder / "current")
    assert publish(moved).version == 2
