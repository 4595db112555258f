"""`score --by`, `shift`, `sample` and `evaluate`, called in this process."""

import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emolex_tasks.cli import app
from emolex_tasks.common.errors import UserError
from emolex_tasks.stages.ingest.files import ingest_files
from tests.support.building import generated_posts, write_csv

pytestmark = pytest.mark.slow

ROWS = [
    ("今天真开心", "2024-03-01 23:30", "甲"),
    ("转发微博", "2024-03-02 00:30", "乙"),
    ("=1+1 好难过", "2024-03-02 09:00", "乙"),
    ("气死我了", "2024-03-02 09:59", "甲"),
    ("会议定于三点举行", "", "甲"),
]


@pytest.fixture
def posts(tmp_path):
    return write_csv(tmp_path / "posts.csv", ["text", "date", "City"], ROWS)


@pytest.fixture
def emolex(workspace, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        app([*map(str, arguments), "--home", str(workspace.home)], standalone_mode=False)
        return capsys.readouterr()

    return call


def rows(done, *columns):
    return [tuple(row[name] for name in columns) for row in json.loads(done.out)]


def test_shares_by_local_day_name_their_zone(emolex, posts):
    done = emolex("score", "--file", posts, "--by", "day")
    table = pd.read_csv(io.StringIO(done.out), keep_default_na=False)
    assert list(table)[:3] == ["day", "texts", "disgust"] and "Asia/Shanghai" in done.err
    assert table[["day", "texts", "no_text", "sadness", "timezone"]].to_numpy().tolist() == [
        ["2024-03-01", 1, 0, 0, "Asia/Shanghai"],
        ["2024-03-02", 2, 1, 0.5, "Asia/Shanghai"],
        ["", 1, 0, 0, "Asia/Shanghai"],
    ]


@pytest.mark.parametrize("by", [["--by", "city,hour"], ["--by", "hour", "--by", "city"]])
def test_a_period_with_a_column_within_bounds(emolex, posts, by):
    done = emolex("score", "--file", posts, *by, "--from", "2024-03-02", "--json")
    assert rows(done, "hour", "city", "texts", "anger") == [
        ("2024-03-02 00:00:00", "乙", 0, None),
        ("2024-03-02 09:00:00", "乙", 1, 0),
        ("2024-03-02 09:00:00", "甲", 1, 1),
    ]


def test_the_corpus_gives_the_shares_of_its_file(emolex, posts, workspace):
    ingest_files(workspace, [posts], None)
    for more in ([], ["--to", "2024-03-01"], ["--no-neutral"]):
        stored, direct = (
            emolex("score", *x, "--by", "day", *more) for x in (["--corpus"], ["--file", posts])
        )
        assert stored.out == direct.out and ("neutral" in stored.out) == (more != ["--no-neutral"])


def test_a_column_of_numbers_that_is_named_like_a_period(emolex, tmp_path):
    file, nan = tmp_path / "posts.parquet", float("nan")
    pq.write_table(
        pa.table({"text": ["开心", "开心", "难过"], "week": [0, nan, nan], "tags": [["a"]] * 3}), file
    )
    assert rows(emolex("score", "--file", file, "--by", "week", "--json"), "week", "texts") == [
        (0, 1),
        (None, 2),
    ]
    with pytest.raises(UserError, match="several values"):
        emolex("score", "--file", file, "--by", "tags")
    with pytest.raises(UserError, match="no dates"):
        emolex("score", "--file", file, "--by", "day")


def test_each_language_is_scored_by_its_own_lexicon(emolex, tmp_path):
    texts = [("今天真开心", "zh"), ("I am furious", "en"), ("とても楽しかった", "ja")]
    file = write_csv(tmp_path / "mixed.csv", ["text", "lang"], texts)
    done = emolex("score", "--file", file, "--by", "lang", "--json")
    assert rows(done, "lang", "texts", "anger", "no_lexicon") == [
        ("en", 1, 1, 0),
        ("ja", 0, None, 1),
        ("zh", 1, 0, 0),
    ]
    assert "joy" not in done.out or "happiness" not in done.out
    printed = emolex("sample", "--file", file).out
    assert "Drew 2 of 3" in printed and ("joy" in printed) != ("happiness" in printed)
    english = write_csv(tmp_path / "en.csv", ["text"], [("I am so furious with you today",)] * 5)
    assert rows(emolex("score", "--file", english, "--by", "all", "--json"), "anger", "joy") == [(1, 0)]


def test_a_shift_between_periods_or_groups(emolex, posts):
    found = json.loads(
        emolex("shift", "2024-03-01", "2024-03-02..", "--file", posts, "--emotion", "sad", "--json").out
    )
    assert (found["measure"], found["texts"], found["change"]) == ("sadness", [1, 2], 0.5)
    assert "难过" in found["words"][0]["word"] and found["timezone"] == "Asia/Shanghai"
    done = emolex(
        "shift", "乙", "甲", "--by", "city", "--to", "2024-03-09", "--file", posts, "--emotion", "anger"
    )
    assert pd.read_csv(io.StringIO(done.out))["contribution"].sum() == pytest.approx(0.5)


def test_a_filled_workbook_of_two_coders_works_as_labels(emolex, tmp_path):
    truth = {f"={n}\r\n  {text} ": label for n, (text, label) in enumerate(generated_posts(200))}
    file = write_csv(tmp_path / "posts.csv", ["text"], zip(truth))
    emolex("sample", "--file", file, "-n", 60, "--coders", 2)
    book, labels = openpyxl.load_workbook("sample.xlsx"), list(truth.values())
    for number, (_, text, first, second) in enumerate(book["Sample"].iter_rows(2, 51)):
        first.value = labels[int(text.value[1:4].strip("_x\r\n"))]
        second.value = "neutral" if number < 5 else first.value
    book.save("sample.xlsx")
    result = json.loads(emolex("evaluate", "--labels", "sample.xlsx", "--json").out)
    assert result["all_rows"]["sentences"] == 50 and result["coders"][0]["agreement"] == 0.9
    printed = emolex("evaluate", "--labels", "sample.xlsx").out
    assert "All 50 rows" in printed and "agree on 90.0%" in printed and "Confusion matrix" in printed
    done = emolex(
        "score", "--file", file, "--by", "all", "--labels", "sample.xlsx", "--json", "--methods", "m.txt"
    )
    assert rows(done, "texts", "labels") == [(200, 50)] and "kappa" in (tmp_path / "m.txt").read_text("utf-8")


def test_labels_are_measured_by_the_lexicon_of_their_language(emolex, tmp_path):
    sentences = [("I am so furious with you", 0), ("What a happy day this is", 1)]
    file = write_csv(tmp_path / "labels.csv", ["words", "answer"], sentences)
    options = "--text-column", "words", "--label-column", 2, "--label-names", "anger,joy"
    result = json.loads(emolex("evaluate", "--labels", file, *options, "--json").out)
    assert "en starter" in result["lexicon"] and result["all_rows"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score --file posts.csv --by town", "no column 'town'"),
        ("score --file posts.csv --by day,week", "at most one period"),
        ("score --file posts.csv --from 2024-03-01", "--from needs --by"),
        ("score --file posts.csv --by day --from 2025-01-01", "no posts in that range"),
        ("score --file posts.csv --by day --from 2024-03-02 --to 2024-03-01", "after its end"),
        ("score --file posts.csv --by day --out posts.csv", "would overwrite"),
        ("score --file posts.csv --by day --methods posts.csv", "would overwrite"),
        ("score --file posts.csv --by day --plot a.gif", "cannot draw to"),
        ("score --file posts.csv --by day --plot a.png --draw rage", "cannot draw 'rage'"),
        ("score --file posts.csv --by day --labels posts.csv", "label"),
        ("score --file posts.csv --corpus --by day", "either --file"),
        ("score --corpus --by day", "no stored posts"),
        ("shift 甲 乙 --file posts.csv", "not a period"),
        ("shift 2024-13 2024 --file posts.csv", "not a period"),
        ("shift 2023 2024 --file posts.csv", "no posts with text in 2023"),
        ("shift 2024 2024 --file posts.csv --emotion rage", "no emotion 'rage'"),
        ("sample --file posts.csv --out posts.csv", "would overwrite"),
    ],
)
def test_a_mistake_is_named(emolex, posts, arguments, cause):
    with pytest.raises(UserError, match=cause):
        emolex(*arguments.split())
