"""Forgetting as a user does it: by files, through spreadsheets, and across changes of settings."""

import random
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.common.spreadsheets import write_table_file
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import store
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.corpus.overlaps import read_overlaps
from emolex_tasks.stages.ingest import inbox
from emolex_tasks.stages.ingest.files import ingest_files, ingest_night, queue_files
from emolex_tasks.stages.ingest.forget import Selection, forget, texts_to_forget

ORIGINAL = ["1,2020-01-01 10:00:37,秘密😀", "2,2020-01-02 11:00:05,@甲 你好", "3,2020-01-03 12:30:00,再见"]
RESAVED = ["1,2020/1/1 10:00,秘密😀", "2,2020/1/2 11:00,@甲 你好", "3,2020/1/3 12:30,再见"]


@pytest.fixture(autouse=True)
def beside_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(inbox, "SETTLE_SECONDS", 0.01)


def write(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["id,date,text", *rows]), "utf-8")
    return path


def take(workspace, name, rows, **options):
    return ingest_files(workspace, [write(name, rows)], **options)


def stored(workspace):
    slices = read_manifest(workspace).slices
    return sorted(text for part in slices for text in store.read_slice(workspace, part)["text"].to_pylist())


def in_zone(workspace, zone):
    workspace.create().settings_file.write_text(f'timezone = "{zone}"')
    return Workspace.at(workspace.home)


@pytest.fixture
def months(workspace):
    take(workspace, "jan/posts.csv", ["1,2020-01-01,一月"])
    take(workspace, "feb/posts.csv", ["1,2020-02-01,二月"])
    return workspace


@pytest.mark.parametrize("name", ["feb/posts.csv", "./jan/../feb/posts.csv", "feb"])
def test_a_source_is_the_file_that_is_named(months, name):
    forget(months, Selection([name]))
    assert stored(months) == ["一月"]


def test_a_name_that_fits_several_files_is_refused_with_the_choices(months, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"feb/posts\.csv, .*jan/posts\.csv"):
        forget(months, Selection(["posts.csv"]))
    monkeypatch.chdir(tmp_path / "jan")  # where feb/posts.csv is no path, but still the end of one
    forget(months, Selection(["feb/posts.csv"]))
    assert stored(months) == ["一月"]
    monkeypatch.chdir(tmp_path / "feb")  # and here posts.csv is not January's
    assert forget(months, Selection(["posts.csv"])).posts == 0


def test_a_moved_file_is_known_by_its_posts(months, tmp_path):
    (tmp_path / "feb/posts.csv").rename("moved.csv")
    forget(months, Selection(["moved.csv"]))
    assert stored(months) == ["一月"]


@pytest.mark.parametrize(
    ("ids", "left"), [([], ["秘密😀"]), (["8"], ["再见", "新的", "秘密😀"]), (["2"], None)]
)
def test_a_file_also_loses_the_posts_that_another_stored_first(workspace, ids, left):
    take(workspace, "a.csv", ORIGINAL)
    take(workspace, "b.csv", ["8,2020/1/2 11:00,@甲 你好", "9,2020/1/3 12:30,再见", "7,,新的"])
    Path("b.csv").unlink()
    before = stored(workspace)
    forget(workspace, Selection(["b.csv"], ids=ids))
    assert stored(workspace) == (left or before)
    assert ("8" in read_overlaps(workspace)["source_id"].to_pylist()) == (left is None)


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Asia/Kathmandu"])
@pytest.mark.parametrize(("first", "again"), [(ORIGINAL, RESAVED), (RESAVED, ORIGINAL), (ORIGINAL, ORIGINAL)])
@pytest.mark.parametrize(
    "selection", [Selection(texts=["秘密😀"]), Selection(ids=["1"]), Selection(last_day=date(2020, 1, 1))]
)
def test_a_resaved_file_or_a_new_zone_brings_nothing_back_and_doubles_nothing(
    workspace, selection, first, again, zone
):
    take(workspace, "a.csv", first)
    assert forget(workspace, selection).posts == 1
    workspace = in_zone(workspace, zone)
    assert +take(workspace, "a.csv", again).dropped == {"duplicate": 2, "forgotten": 1}
    assert take(workspace, "a.csv", again, restore=True).stored == 1
    assert take(workspace, "a.csv", first).stored == 0


def test_a_time_with_its_own_zone_stays_forgotten_in_a_new_zone(workspace):
    rows = ["1,2020-01-01T10:00:37Z,秘密", "2,2020-01-01T10:00:38Z,别的"]
    take(workspace, "a.csv", rows)
    forget(workspace, Selection(ids=["1"]))
    assert +take(in_zone(workspace, "UTC"), "a.csv", rows).dropped == {"duplicate": 1, "forgotten": 1}


def test_a_post_stays_forgotten_when_a_spreadsheet_loses_its_emoji(workspace):
    take(workspace, "a.csv", ORIGINAL)
    forget(workspace, Selection(ids=["1"]))
    assert take(workspace, "b.csv", ["1,2020/1/1 10:00,秘密??", "4,2020/1/1 10:00,秘密"]).stored == 1


def test_posts_that_only_share_a_text_are_kept_apart(workspace):
    burst = [f"{second},2020-01-01 10:00:{second:02},转发微博" for second in range(60)]
    random.Random(0).shuffle(burst)
    assert take(workspace, "cut.csv", ["0,2020/1/1 10:00,转发微博"]).stored == 1
    assert take(workspace, "a.csv", [row for row in burst if ":00," not in row]).stored == 58
    assert take(workspace, "b.csv", ["1,2020-01-01 10:01:07,转发微博"]).stored == 1
    forget(workspace, Selection(["b.csv"]))
    assert take(workspace, "c.csv", ["1,2020-01-01 18:01:07,转发微博"]).stored == 1


def test_no_habit_restores_a_forgotten_post(workspace):
    path = write(workspace.inbox / "a.csv", ORIGINAL)
    ingest_night(workspace)
    forget(workspace, Selection(["a.csv"]))
    write(path, [*ORIGINAL, "4,,新的"])
    assert ingest_night(workspace).stored == 1
    queue_files(workspace, [path])
    assert ingest_night(workspace).stored == ingest_files(workspace, [path]).stored == 0


def test_our_own_csv_names_the_posts_to_forget(workspace, tmp_path):
    take(workspace, "a.csv", ["1,,@甲 你好", "2,,=1+1 真的", "3,,留下"])
    write_table_file([pa.table({"text": ["@甲 你好", "=1+1 真的"]})], tmp_path / "scored.csv")
    forgot = forget(workspace, Selection(texts=texts_to_forget(["没有这条"], "scored.csv", ImportSettings())))
    assert (stored(workspace), forgot.unmatched_texts) == (["留下"], 1)
    assert take(workspace, "late.csv", ["9,2021-01-01,没有这条"]).dropped["forgotten"] == 1


def test_ids_match_however_they_were_written(workspace):
    take(workspace, "a.csv", ["123.0,,一", "456,,二", "1230,,三", "4.81E+15,,四", "5,,五", "6,,五"])
    assert forget(workspace, Selection(ids=["123", "456.0", "6", "7"])).unmatched_ids == ["7"]
    assert stored(workspace) == ["三", "四"]
    with pytest.raises(UserError, match="rounded"):
        Selection(ids=["4.81E+15"])
