"""The daily shares of the stored posts: kept up to date, and whole after any fault."""

import multiprocessing
import os
import resource
import signal
from datetime import date
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from emolex_tasks import shares, word_shift
from emolex_tasks.analysis.trends import Trends
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.forget import Selection, forget
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.shares import describe, follow_shares, is_stale, refresh_shares
from tests.support.building import add, add_generated, generated_posts, publish

CALM = [text for text, _ in generated_posts(60, 1)]
ANGRY = [f"气死我了，混蛋老板{n}" for n in range(20)] + [text for text, _ in generated_posts(40, 2)]
FIRST, SECOND = date(2024, 3, 1), date(2024, 3, 3)


@pytest.fixture
def stored(workspace):
    add(workspace, CALM, "2024-03-01", "calm.csv")
    add(workspace, ANGRY, "2024-03-03", "angry.csv")
    return workspace


def daily(workspace):
    return pq.read_table(workspace.home / "shares" / "zh" / "daily.parquet")


def stored_words(workspace):
    files = (workspace.home / "shares").rglob("words.parquet")
    return {word for file in files for word in pq.read_table(file)["word"].to_pylist()}


def in_child(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    return process


def test_the_table_is_that_of_the_same_posts_in_a_frame(stored):
    result = refresh_shares(stored, "zh")
    assert (result.release, result.posts, result.days, result.last) == ("starter", 120, 2, "2024-03-03")
    posts = pd.DataFrame({"text": CALM + ANGRY, "created_at": ["2024-03-01"] * 60 + ["2024-03-03"] * 60})
    expected = shares(posts, "zh", "day", timezone="Asia/Shanghai")
    pd.testing.assert_frame_equal(daily(stored).to_pandas(date_as_object=False), expected)
    assert pd.read_csv(Path(result.path).with_suffix(".csv"))["anger"].equals(expected["anger"])
    assert "Asia/Shanghai" in describe(result)[0]


def test_only_new_posts_are_scored_and_an_idle_call_writes_nothing(stored):
    assert is_stale(stored, "zh") and refresh_shares(stored, "zh").scored_posts == 120
    written = {path: path.stat().st_mtime_ns for path in (stored.home / "shares").rglob("*")}
    assert not is_stale(stored, "zh") and not refresh_shares(stored, "zh").changed
    assert written == {path: path.stat().st_mtime_ns for path in (stored.home / "shares").rglob("*")}
    add(stored, ["今天很开心"], "2024-03-03", "more.csv")
    assert Trends.open(stored, "zh").is_stale and refresh_shares(stored, "zh").scored_posts == 1
    assert daily(stored)["texts"].to_pylist() == [60, 61]


def test_with_no_dated_posts_there_is_no_table(workspace):
    assert follow_shares(workspace) == [] and not is_stale(workspace, "zh")
    assert refresh_shares(workspace, "zh").days == 0 and Trends.open(workspace, "zh") is None


def test_a_new_time_zone_moves_the_days(stored):
    refresh_shares(stored, "zh")
    stored.settings_file.write_text('timezone = "America/Los_Angeles"\n')
    assert refresh_shares(Workspace.at(stored.home), "zh").first == "2024-02-29"


def test_trends_give_a_range_a_shift_and_examples(stored):
    refresh_shares(stored, "zh")
    trends = Trends.open(stored, "zh")
    assert trends.series() == daily(stored) and len(trends.series(SECOND)) == 1
    assert len(trends.series(date(2030, 1, 1))) == 0
    assert trends.series(period="month")["texts"].to_pylist() == [120]
    for measure in ("anger", "valence"):
        shift, direct = trends.shift(SECOND, measure), word_shift(CALM, ANGRY, "zh", measure, words=15)
        assert shift.names == ("2024-03-01", "2024-03-03") and shift.change == pytest.approx(direct.change)
        pd.testing.assert_frame_equal(shift.to_frame(), direct.to_frame(), atol=1e-6)
    assert trends.shift(FIRST, "anger").names == ("2024-03-03", "2024-03-01")
    assert trends.shift(date(2024, 3, 2), "anger") is None
    examples = trends.examples(SECOND, "anger")
    assert examples and all(x.text in ANGRY and x.emotion == "anger" and x.time.hour == 12 for x in examples)


def test_forgotten_posts_leave_no_word_and_no_example(stored):
    refresh_shares(stored, "zh")
    assert "混蛋" in stored_words(stored)
    forget(stored, Selection(texts=ANGRY[:20]))
    before = Trends.open(stored, "zh")  # as if `forget` were killed before the shares followed
    assert before.examples(SECOND, "anger") == []
    with pytest.raises(UserError, match="posts changed"):
        before.shift(SECOND, "anger")
    assert [result.scored_posts for result in follow_shares(stored)] == [40]
    assert "混蛋" not in stored_words(stored) and daily(stored)["texts"].to_pylist() == [60, 40]
    forget(stored, Selection(first_day=FIRST))
    follow_shares(stored)
    assert not list((stored.home / "shares").iterdir())


@pytest.mark.slow
def test_it_follows_a_release_and_a_rollback(workspace):
    add_generated(workspace, 300)
    first = publish(workspace, method="mlrw").version
    assert refresh_shares(workspace, "zh").release == first
    table = daily(workspace)
    publish(workspace, force=True, method="mlrw", emotions="smp5")
    assert follow_shares(workspace)[0].scored_posts and "angry" in daily(workspace).column_names
    Releases(workspace, "zh").roll_back()
    (result,) = follow_shares(workspace)
    assert (result.release, result.scored_posts) == (first, 0) and daily(workspace) == table


@pytest.mark.slow
def test_after_a_kill_at_each_write_a_rerun_gives_the_same_table(stored):
    refresh_shares(stored, "zh")
    expected = daily(stored)

    def die_at(step):
        calls, replace = count(), Path.replace
        Path.replace = lambda *paths: (
            os.kill(os.getpid(), signal.SIGKILL) if next(calls) == step else replace(*paths)
        )
        refresh_shares(stored, "zh")

    for step in count():
        storage.remove(stored.home / "shares")
        (process := in_child(lambda step=step: die_at(step))).join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL and is_stale(stored, "zh")
        refresh_shares(stored, "zh")
        assert daily(stored) == expected and Trends.open(stored, "zh").shift(SECOND, "anger").change > 0
        assert not list((stored.home / "shares").rglob(f"{storage.TEMPORARY_PREFIX}*"))
    assert step >= 7


@pytest.mark.slow
def test_runs_at_once_and_beside_an_import_count_each_post_once(stored):
    processes = [in_child(lambda: refresh_shares(stored, "zh")) for _ in range(3)]
    add(stored, ["今天很开心"], "2024-03-03", "more.csv")
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 3
    refresh_shares(stored, "zh")
    assert daily(stored)["texts"].to_pylist() == [60, 61]


def test_a_write_that_finds_no_room_leaves_the_old_table(stored):
    refresh_shares(stored, "zh")
    before = daily(stored)
    add(stored, ["今天很开心"], "2024-03-04", "more.csv")

    def with_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        with pytest.raises(OSError) as caught:
            refresh_shares(stored, "zh")
        assert str(stored.home / "shares") in caught.value.filename

    (process := in_child(with_no_room)).join()
    assert process.exitcode == 0 and daily(stored) == before == Trends.open(stored, "zh").series()
    assert not list((stored.home / "shares").rglob(f"{storage.TEMPORARY_PREFIX}*"))
    assert refresh_shares(stored, "zh").days == 3


@pytest.mark.slow
def test_any_deleted_or_cut_file_is_made_again(stored):
    refresh_shares(stored, "zh")
    expected = daily(stored)
    files = [path for path in (stored.home / "shares").rglob("*") if path.is_file() and path.stat().st_size]
    for number, path in enumerate(sorted(files)):
        path.unlink() if number % 2 else path.write_bytes(path.read_bytes()[:10])
        refresh_shares(stored, "zh")
        trends = Trends.open(stored, "zh")
        assert daily(stored) == expected == trends.series() and len(pd.read_csv(trends.table_file)) == 2
        assert trends.shift(SECOND, "anger").change > 0 and trends.examples(FIRST, "anger")
