"""Imports and forgetting that are killed, collide or run out of room."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.corpus.overlaps import read_overlaps
from emolex_tasks.corpus.store import read_slice, sweep
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.stages.ingest.forget import Selection, forget

FORMAT_1 = Path(__file__).parents[1] / "stored" / "v1-forgotten"
FILES = {
    "a.csv": "id,date,text\n1,2020-01-01 10:00:37,秘密\n2,2020-04-01 08:00:09,甲\n3,2020-04-01 08:00:10,乙\n",
    "b.csv": "id,date,text\n4,2020/4/1 8:00,乙\n5,2020/4/2 9:00,丙\n",
}
LEFT = ["三日", "三月", "二月", "甲"]

# Upgrades a workspace, imports and forgets. A child is killed before each rename in turn, until one gets through.
KILLER = """
import itertools, os, shutil, signal, sys
import pandas  # once, not in every child
from tests.stages.test_ingest_faults import FORMAT_1, Workspace, import_and_forget

for renames in itertools.count():
    home = shutil.copytree(FORMAT_1, f"{sys.argv[1]}/home-{renames}")
    if not os.fork():
        left = iter(range(renames))
        sys.addaudithook(
            lambda event, _: event == "os.rename" and next(left, None) is None and os.kill(os.getpid(), signal.SIGKILL)
        )
        import_and_forget(Workspace.at(home))
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(code)
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")


def import_and_forget(workspace):
    ingest_files(workspace, [workspace.home.parent / name for name in FILES])
    forget(workspace, Selection([str(workspace.home.parent / "b.csv")]))


def stored(workspace):
    slices = read_manifest(workspace).slices
    return sorted(text for part in slices for text in read_slice(workspace, part)["text"].to_pylist())


def assert_finished(workspace):
    assert stored(workspace) == LEFT
    assert len(read_overlaps(workspace)) == 0
    assert len(list(workspace.corpus.glob("*/*"))) == len(read_manifest(workspace).slices)
    assert not list(workspace.corpus.glob(f"{storage.TEMPORARY_PREFIX}*"))


@pytest.mark.slow
def test_after_sigkill_at_any_write_the_rerun_gives_the_same_corpus(tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, tmp_path], check=True, cwd=Path(__file__).parents[2])
    homes = list(tmp_path.glob("home-*"))
    assert len(homes) > 9
    for workspace in map(Workspace.at, homes):
        assert set(LEFT[:3]) <= set(stored(workspace)) <= {*LEFT, "乙", "丙"}
        import_and_forget(workspace)
        assert_finished(workspace)


@pytest.mark.slow
def test_a_full_disk_at_any_write_names_the_file_and_loses_nothing(tmp_path, monkeypatch):
    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    for writes in range(10):
        workspace = Workspace.at(shutil.copytree(FORMAT_1, tmp_path / f"home-{writes}")).create()
        room = iter(range(writes))
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space") as caught:
            patch.setattr(os, "fsync", fsync)
            import_and_forget(workspace)
        assert caught.value.filename.startswith(str(workspace.home))
        assert not list(workspace.home.rglob(f"{storage.TEMPORARY_PREFIX}*"))
        import_and_forget(workspace)
        assert_finished(workspace)


def test_a_forget_that_stops_before_deleting_is_finished_by_the_next_sweep(workspace, tmp_path, monkeypatch):
    ingest_files(workspace, [tmp_path / "a.csv"])
    (before,) = read_manifest(workspace).slices
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("emolex_tasks.corpus.store.sweep", Mock(side_effect=KeyboardInterrupt))
        forget(workspace, Selection(texts=["秘密"]))
    assert sweep(workspace) == 1
    assert not before.path(workspace).exists()


def test_imports_that_race_with_forgetting_never_bring_the_post_back(workspace, tmp_path):
    def work(number):
        if number == 3:
            return forget(workspace, Selection(texts=["乙"]))
        return ingest_files(workspace, [tmp_path / name for name in sorted(FILES, reverse=number % 2 == 1)])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(8)))
    assert stored(workspace) == ["丙", "甲", "秘密"]
