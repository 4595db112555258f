import os
import random
import signal
import subprocess
import sys
import time
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import store
from emolex_tasks.corpus.forget import Selection, forget, forget_damaged
from emolex_tasks.corpus.importer import FILES_PER_COMPACTION, Importer
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.corpus.schema import POST
from emolex_tasks.corpus.store import Added, add_posts, compact, read_slice, sweep

START = datetime(2020, 3, 1, tzinfo=UTC)


def posts(*texts, hour=0, lang="zh", source="a.csv"):
    when = None if hour is None else START + timedelta(hours=hour)
    shared = {"time": when, "lang": lang, "source": source, "is_repost": False}
    return pa.Table.from_pylist([{"text": text, "source_id": f"id-{text}"} | shared for text in texts], POST)


def stored(workspace):
    slices = read_manifest(workspace).slices
    return [text for part in slices for text in read_slice(workspace, part, ["text"])["text"].to_pylist()]


def files(workspace):
    return set(workspace.corpus.glob("*/*"))


def test_keys_never_change():
    # Every stored corpus depends on these values.
    assert store.post_keys(pa.concat_tables([posts("开心"), posts("开心", hour=None)])).tolist() == [
        9071044451238509433,
        10928151353678564315,
    ]


def test_a_post_is_its_text_and_time(workspace):
    assert add_posts(workspace, [posts("a", "a", "b"), posts("a", hour=1), posts("a", hour=None)]) == Added(
        4, 1
    )
    revision = read_manifest(workspace).revision
    assert add_posts(workspace, [posts("b", source="other", lang="en"), posts("a", hour=None)]) == Added(0, 2)
    assert read_manifest(workspace).revision == revision


def test_a_few_stray_posts_do_not_make_a_language_of_the_corpus(workspace):
    add_posts(workspace, [posts(*map(str, range(200))), posts(*"abcd", lang="en"), posts("e", lang="fr")])
    manifest = read_manifest(workspace)
    assert (manifest.languages(), manifest.posts_by_language()["fr"]) == (["en", "zh"], 1)


def test_slices_are_bounded_and_hold_one_kind_of_post(workspace, monkeypatch):
    monkeypatch.setattr(store, "SLICE_POSTS", 3)
    mixed = pa.concat_tables([posts("c", "d", hour=5), posts("e", hour=None), posts("f", lang="en")])
    add_posts(workspace, [posts("a", "b"), mixed])
    later = START + timedelta(hours=5)
    assert [(part.lang, part.posts, part.first, part.last) for part in read_manifest(workspace).slices] == [
        ("zh", 3, START, later),
        ("zh", 1, later, later),
        ("zh", 1, None, None),
        ("en", 1, START, START),
    ]


@pytest.mark.slow
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, 0, 1, 9])), max_size=4), max_size=3
    )
)
def test_any_imports_store_the_distinct_posts(tmp_path_factory, imports):
    workspace, seen = Workspace.at(tmp_path_factory.mktemp("home")), set()
    for pairs in imports:
        new = set(pairs) - seen
        seen |= new
        assert add_posts(workspace, [posts(text, hour=hour) for text, hour in pairs]) == Added(
            len(new), len(pairs) - len(new)
        )
    assert sorted(stored(workspace)) == sorted(text for text, _ in seen)


def test_an_import_reads_only_slices_of_the_same_period(workspace, monkeypatch):
    add_posts(workspace, [posts("old")])
    add_posts(workspace, [posts("recent", hour=99)])
    reads = []
    monkeypatch.setattr(store, "read_slice", lambda *call: reads.append(call[1:]) or read_slice(*call))
    add_posts(workspace, [posts("new", hour=99)])
    assert {part for part, _ in reads} == {read_manifest(workspace).slices[1]}


def test_a_failed_import_leaves_nothing(workspace, monkeypatch):
    def batches():
        yield posts("a", "b")
        raise UserError("broken")

    monkeypatch.setattr(store, "SLICE_POSTS", 1)
    with pytest.raises(UserError, match="broken"):
        add_posts(workspace, batches())
    assert (stored(workspace), files(workspace)) == ([], set())


IMPORTER = """
import sys, pyarrow as pa
from emolex_tasks.corpus import store
from emolex_tasks.config.workspace import Workspace
workspace = Workspace.at(sys.argv[1])
for night in range(40):
    rows = [{"text": f"{night}-{n}", "lang": "zh"} for n in range(night % 5, 20)]
    added = store.add_posts(workspace, [pa.Table.from_pylist(rows, store.POST)])
    store.compact(workspace)
    if added.stored:
        print(night, flush=True)
"""


@pytest.mark.slow
def test_importers_that_race_and_are_killed_store_each_post_once(workspace):
    def start():
        return subprocess.Popen([sys.executable, "-c", IMPORTER, workspace.home], stdout=subprocess.PIPE)

    chance = random.Random(0)
    for _ in range(4):
        with start() as doomed:
            doomed.stdout.readline()
            time.sleep(chance.uniform(0, 0.03))
            os.kill(doomed.pid, signal.SIGKILL)
    with start() as one, start() as other:
        assert (one.wait(), other.wait()) == (0, 0)
    sweep(workspace, grace_seconds=0)
    assert stored(workspace) == [f"{night}-{n}" for night in range(40) for n in range(night % 5, 20)]
    assert len(files(workspace)) == len(read_manifest(workspace).slices)


@pytest.mark.slow
def test_a_year_of_nights_leaves_few_files_in_order(workspace, monkeypatch):
    monkeypatch.setattr(store, "SLICE_POSTS", 100)
    content = {}
    for night in range(365):
        add_posts(workspace, [posts(str(night), hour=24 * night)])
        content[read_manifest(workspace).slices[-1].name] = [str(night)]
        compact(workspace)
        for part in read_manifest(workspace).slices:
            if part.name not in content:
                content[part.name] = read_slice(workspace, part)["text"].to_pylist()
                assert content[part.name] == [text for name in part.parts for text in content[name]]
    assert sweep(workspace) == 0  # a build may still be reading the retired slices
    sweep(workspace, grace_seconds=0)
    assert stored(workspace) == [str(night) for night in range(365)]
    assert len(files(workspace)) < 20


@pytest.mark.parametrize(
    ("selection", "left"),
    [
        (Selection(sources=["b.csv"]), ["a", "b", "c"]),
        (Selection(first_day=date(2020, 3, 2), last_day=date(2020, 3, 2)), ["a", "b", "d"]),
        (Selection(last_day=date(2020, 3, 1)), ["c", "d"]),
        (Selection(texts=["a"], ids=["id-d"]), ["b", "c"]),
        (Selection(sources=["a.csv"], ids=["id-d", "id-a"]), ["b", "c", "d"]),
    ],
)
def test_forgotten_posts_go_at_once_and_stay_out(workspace, selection, left):
    # 16:00 UTC is midnight in Shanghai.
    batches = [posts("a", "b", hour=15), posts("c", hour=16), posts("d", hour=None, source="b.csv")]
    add_posts(workspace, batches)
    assert (
        forget(workspace, selection, dry_run=True).posts
        == forget(workspace, selection).posts
        == 4 - len(left)
    )
    assert stored(workspace) == left
    assert files(workspace) == {part.path(workspace) for part in read_manifest(workspace).slices}
    assert add_posts(workspace, batches) == Added(0, len(left), 4 - len(left))
    assert add_posts(workspace, batches, restore=True).stored == 4 - len(left)


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: os.truncate(path, 100)])
def test_a_damaged_slice_is_named_and_the_remedy_works(workspace, harm):
    batches = [posts("a", "b"), posts("c", hour=None)]
    add_posts(workspace, batches)
    path = read_manifest(workspace).slices[0].path(workspace)
    harm(path)
    with pytest.raises(UserError, match=f"{path.name}.*forget --damaged"):
        add_posts(workspace, batches)
    assert forget_damaged(workspace) == 2
    assert add_posts(workspace, batches) == Added(2, 1)


def test_slices_are_not_swept_away_when_the_manifest_is_lost(workspace):
    add_posts(workspace, [posts("a")])
    (workspace.corpus / "manifest.json").unlink()
    with pytest.raises(UserError, match=r"manifest\.json is missing"):
        sweep(workspace, grace_seconds=0)
    assert len(files(workspace)) == 1


@pytest.mark.slow
def test_many_files_of_one_period_read_few_slices_and_leave_earlier_ones_alone(workspace, monkeypatch):
    add_posts(workspace, [posts("earlier")])
    (earlier,) = read_manifest(workspace).slices
    reads, importer, count = [], Importer(workspace), 2 * FILES_PER_COMPACTION
    monkeypatch.setattr(store, "read_slice", lambda *given: reads.append(given) or read_slice(*given))
    for number in range(count):
        assert importer.add([posts("earlier", str(number // 2), str(number))]).stored == 1
    assert sorted(stored(workspace)) == sorted(["earlier", *map(str, range(count))])
    assert len(reads) < 2 * count
    assert len(slices := read_manifest(workspace).slices) == 2 and earlier in slices


def test_an_importer_does_not_remember_posts_that_failed_or_were_forgotten(workspace):
    def failing():
        yield posts("half")
        raise UserError("a bad row")

    importer = Importer(workspace)
    importer.add([posts("kept")])
    with pytest.raises(UserError):
        importer.add(failing())
    assert importer.add([posts("half", "kept", source="b.csv")]) == Added(1, 1)
    forget(workspace, Selection(texts=["half"]))
    assert importer.add([posts("half", "kept")], restore=True) == Added(1, 1)
    assert sorted(stored(workspace)) == ["half", "kept"]
