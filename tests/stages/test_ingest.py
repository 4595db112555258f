import csv
import json
import os
import sys
import zipfile
from datetime import date
from pathlib import Path

import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.sources.files import opening
from emolex_tasks.stages.ingest import files as ingest
from emolex_tasks.stages.ingest import inbox
from emolex_tasks.stages.ingest.account import SetAside, describe_night
from emolex_tasks.stages.ingest.archive import days_in
from emolex_tasks.stages.ingest.files import (
    describe_account,
    ingest_files,
    ingest_night,
    queue_files,
)
from emolex_tasks.stages.ingest.forget import forget_damaged
from emolex_tasks.stages.status import status


@pytest.fixture(autouse=True)
def quick_settling(monkeypatch):
    monkeypatch.setattr(inbox, "SETTLE_SECONDS", 0.01)


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def test_the_account_adds_up_and_rejects_are_listed(workspace, tmp_path):
    path = write(
        tmp_path / "posts.csv",
        "id,date,lang,text",
        "4.81E+15,2020-03-01 23:30,zh-CN,开心[哈哈]",
        "4.81E+15,2020/3/1 23:30,zh,开心[哈哈] ",
        '4.81E+15,2020-03-02 00:30,,"难\n过"',
        "4.81E+15,5分钟前,,null",
        "5,2020-03-01,ja,嬉しい",
        "6,2020-03-01,zh,",
        "7,2020-03-01,zh,一,二",
        "8,2020-03-01,zh," + "长" * 100_001,
    )
    account = ingest_files(workspace, [path])
    assert json.loads(json.dumps(account.as_json())) == account.as_json() | {
        "read": 8,
        "stored": 3,
        "dropped": {"duplicate": 1, "other_language": 1, "no_text": 1, "unreadable": 1, "too_long": 1},
        "first_day": "2020-03-01",
        "last_day": "2020-03-02",
        "undated": 1,
        "emoticon_share": 0.5,
        "languages": {"zh": 4},
        "other_languages": {"ja": 1},
    }
    rejects = list(csv.DictReader(Path(account.rejects[0]).read_text("utf-8-sig").splitlines()))
    assert [(row["line"], row["cause"][:7]) for row in rejects] == [("9", "5 cells"), ("10", "over 10")]
    assert ingest_files(workspace, [path]).stored == 0


def test_stripped_emoticons_are_pointed_out(workspace, tmp_path):
    account = ingest_files(workspace, [write(tmp_path / "a.txt", "下班了", "转发[视频]")])
    assert "0.0% have an emoticon" in describe_account(account)[1]
    assert "crawlers strip emoticons" in describe_account(account)[2]


def test_the_day_order_is_settled_by_the_whole_file_or_asked_for(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "CHUNK_BYTES", 16)
    lines = ["date,text", "2020-12-01,一", "03/04/2020,二"]
    with pytest.raises(UserError, match="--day-order"):
        ingest_files(workspace, [write(tmp_path / "a.csv", *lines)])
    assert read_manifest(workspace).slices == []
    assert (
        ingest_files(workspace, [tmp_path / "a.csv"], ImportSettings(day_order="mdy")).as_json()["first_day"]
        == "2020-03-04"
    )
    assert (
        ingest_files(workspace, [write(tmp_path / "b.csv", *lines, "25/04/2020,三")]).as_json()["first_day"]
        == "2020-04-03"
    )


def test_folders_and_globs_and_one_bad_file_among_them(workspace, tmp_path):
    for name, text in {
        "a[1].txt": "一",
        "deep/b.txt": "二",
        "README.txt": "说明",
        ".hidden.txt": "藏",
    }.items():
        write(tmp_path / "in" / name, text)
    assert ingest_files(workspace, [tmp_path / "in" / "a[1].txt", tmp_path / "in/*/*.txt"]).stored == 2
    write(tmp_path / "in" / "bad.csv", "x,y", "1,2")
    write(tmp_path / "in" / "c.txt", "三")
    with pytest.raises(ingest.FilesRefused, match=r"bad\.csv") as refusal:
        ingest_files(workspace, [tmp_path / "in"])
    assert (refusal.value.account.read, refusal.value.account.stored) == (3, 1)


def test_only_the_posts_of_an_x_archive_are_opened(workspace, tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr(
            "data/tweets.js", 'window.YTD.tweets.part0 = [{"tweet": {"full_text": "hi", "lang": "en"}}]'
        )
        archive.writestr("data/direct-messages.js", 'window.YTD.dm.part0 = [{"text": "secret"}]')
        archive.writestr("assets/notes.txt", "secret")
    assert ingest_files(workspace, [tmp_path / "x.zip"]).read == 1


def test_a_night_takes_only_what_is_new_and_sets_bad_files_aside(workspace):
    good, bad = write(workspace.inbox / "good.txt", "一"), write(workspace.inbox / "bad.csv", "x,y", "1,二")
    write(workspace.inbox / "later.csv.crdownload", "半")
    account = ingest_night(workspace)
    assert (account.stored, account.set_aside) == (1, inbox.set_aside_files(workspace))
    assert [problem.file for problem in inbox.set_aside_files(workspace)] == [str(bad)]
    assert describe_account(ingest_night(workspace)) == ["No new files."]
    assert (good.read_text("utf-8"), bad.read_text("utf-8")) == ("一\n", "x,y\n1,二\n")

    write(good, "一", "三")
    assert ingest_night(workspace).stored == 1
    write(workspace.settings_file, "[ingest]", 'text_column = "y"')
    assert ingest_night(Workspace.at(workspace.home)).read == 1
    assert inbox.set_aside_files(workspace) == []


def test_a_backfill_takes_its_own_days_once(workspace):
    for day in (1, 2, 3):
        write(workspace.archive / f"2020-03-0{day}.txt", f"第{day}天")
    assert ingest_night(workspace).files == 0
    assert ingest_night(workspace, date(2020, 3, 1), date(2020, 3, 2)).files == 2
    assert ingest_night(workspace, date(2020, 3, 3), date(2020, 3, 3)).files == 1
    assert ingest_night(workspace, date(2020, 3, 1), date(2020, 3, 3)).files == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_stalled_copy_is_left_until_it_is_closed(workspace):
    with (workspace.inbox / "a.txt").open("w", encoding="utf-8") as copy:
        print("一句话的前", end="", file=copy, flush=True)
        assert ingest_night(workspace).waiting == [copy.name]
        print("后两半", file=copy)
    assert ingest_night(workspace).stored == read_manifest(workspace).slices[0].posts == 1


def test_a_file_that_grows_while_it_is_read_stores_nothing(workspace, monkeypatch):
    path, count = write(workspace.inbox / "a.txt", "半"), ingest._account_of
    monkeypatch.setattr(ingest, "_account_of", lambda *call: write(path, "半句话") and count(*call))
    assert ingest_night(workspace).waiting == [str(path)]
    assert read_manifest(workspace).slices == []


def test_queued_files_are_taken_in_place_with_their_options(workspace, tmp_path):
    kept, lost = (write(tmp_path / name, "x,y", f"1,{name}") for name in ("kept.csv", "lost.csv"))
    with pytest.raises(UserError, match="no such file"):
        queue_files(workspace, [tmp_path / "missing.csv"])
    with pytest.raises(UserError, match="--text-column"):
        queue_files(workspace, [kept])
    queue_files(workspace, [kept, lost], ImportSettings(text_column="y", lang="en"))
    lost.unlink()
    assert ingest_night(workspace).languages == {"en": 1}
    assert inbox.set_aside_files(workspace) == [SetAside(str(lost), f"{lost}: no such file")]
    assert ingest_night(workspace).files == 0


def test_the_inbox_refills_a_damaged_corpus(workspace):
    write(workspace.inbox / "a.txt", "一")
    ingest_night(workspace)
    os.truncate(read_manifest(workspace).slices[0].path(workspace), 10)
    write(workspace.inbox / "b.txt", "二")
    with pytest.raises(UserError, match="forget --damaged"):
        ingest_night(workspace)
    assert inbox.set_aside_files(workspace) == []
    assert forget_damaged(workspace).posts == 1
    assert ingest_night(workspace).stored == 2


@pytest.mark.parametrize(
    ("name", "days"),
    [
        ("20200209.csv", ["2020-02-09"]),
        ("2020-02-10_weibo.csv", ["2020-02-10"]),
        ("weibo_2020_2_9.jsonl.gz", ["2020-02-09"]),
        ("2020年2月9日.xlsx", ["2020-02-09"]),
        ("export-20200209235959.csv", ["2020-02-09"]),
        ("2020/02/09/part-0.parquet", ["2020-02-09"]),
        ("year=2020/month=2/day=9/0.parquet", ["2020-02-09"]),
        ("copied-2021-05-01/2020-02-09.csv", ["2020-02-09"]),
        ("2020-02-01_to_2020-02-07.csv", ["2020-02-01", "2020-02-07"]),
        ("2020-02.csv", []),
        ("1987654321.csv", []),
    ],
)
def test_an_archive_files_day_is_read_from_its_name(name, days):
    assert sorted(set(map(str, days_in(name) or []))) == days


def test_a_day_with_no_file_is_told_from_a_stored_one_until_its_file_comes(workspace):
    days = [date(2020, 2, day) for day in (9, 10, 11)]
    write(workspace.archive / "20200209.txt", "一")
    write(workspace.archive / "2020-02-11_weibo.txt", "三")
    stray = write(workspace.archive / "weibo.txt", "四")
    assert ingest_night(workspace, days[0], days[0]).stored == 1
    night = ingest_night(workspace, days[0], days[2])
    assert (night.stored, night.days_stored_before, night.days_without_file) == (1, days[:1], days[1:2])
    assert "The archive has no file for 2020-02-10." in describe_night(night)
    ingest_night(workspace, date(2024, 1, 1))  # long after the archive ends
    state = status(workspace)
    assert (state.missing_days, state.files_without_day) == (days[1:2], [str(stray)])
    stray.rename(workspace.archive / "2020-02-10.txt")
    assert ingest_night(workspace, days[1]).stored == 1
    assert status(workspace).as_json()["attention"] == []


@pytest.mark.parametrize("lines", [[], ["text,date"], ["x,y", "1,2"]])
def test_an_unusable_inbox_file_is_named_on_every_run_until_it_is_mended(workspace, lines):
    path = write(workspace.inbox / "a.csv", *lines)
    first, second = ingest_night(workspace), ingest_night(workspace)
    assert [file.file for file in first.set_aside] == [str(path)]
    assert (first.still_set_aside, second.set_aside) == ([], [])
    assert second.still_set_aside == status(workspace).set_aside == first.set_aside
    assert str(path) in describe_night(second)[-1]
    write(path, "text,date", "好了,2020-03-01")
    mended = ingest_night(workspace)
    assert (mended.stored, mended.still_set_aside) == (1, [])


def test_a_named_file_with_no_rows_is_named_but_stops_nothing(workspace, tmp_path):
    empty = write(tmp_path / "a.csv", "text,date")
    account = ingest_files(workspace, [empty, write(tmp_path / "b.txt", "一")])
    assert (account.stored, describe_account(account)[-1]) == (1, f"No rows in: {empty}")
