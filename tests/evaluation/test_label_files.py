import csv
import io

import openpyxl
import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.evaluation.label_files import read_columns
from emolex_tasks.evaluation.labelled import SEVERAL, read_labelled

EKMAN = load_scheme("ekman6")
TEXTS = ["we won the cup, at last", "this queue makes me furious", "the shop opens at nine"]
LABELS = ["joy", "anger", "neutral"]


def table(header, *columns):
    return [*([header.split(",")] if header else []), *map(list, zip(*columns, strict=True))]


PUBLISHED = {
    "other names": (table("tweet_id,sentiment,content", [7, 8, 9], LABELS, TEXTS), {}),
    "unknown names": (table("nr,Satz,Gefühl", [7, 8, 9], TEXTS, LABELS), {}),
    "polarity too": (
        table("Utterance,Sentiment,Emotion", TEXTS, ["positive", "negative", "neutral"], LABELS),
        {},
    ),
    "numbers and names": (table("text,label,label_text", TEXTS, [1, 0, 2], LABELS), {}),
    "no header": (table("", LABELS, TEXTS), {}),
    "ticks": (table("ID,Tweet,anger,joy,love", [7, 8, 9], TEXTS, [0, 1, 0], [1, 0, 0], [1, 0, 0]), {}),
    "intensities": (table("text,Anger,Joy", TEXTS, [1, 3, 0], [2, 0, 0]), {}),
    "lists": (table("text,emotions", TEXTS, ["['joy', 'love']", "['anger']", "[]"]), {}),
    "numbers": (table("text,label", TEXTS, [1, 0, 2]), {"label_names": "anger,joy,neutral"}),
    "numbers, no header": (
        table("", TEXTS, ["5,6", 1, 0], ["ab1", "cd2", "ef3"]),
        {"label_names": "0=neutral, 1=anger, 5=joy, 6=love"},
    ),
    "by number": (
        table("", TEXTS[::-1], TEXTS, LABELS[::-1], LABELS),
        {"text_column": "2", "label_column": "4"},
    ),
    "by name": (
        table("text,Mine,label,gold", TEXTS[::-1], TEXTS, LABELS[::-1], LABELS),
        {"text_column": "mine", "label_column": "Gold"},
    ),
}


def save(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.create_sheet("How to label").append(["Choose one emotion for each post."])
        book.save(path)
        return path
    separator, encoding = {".tsv": ("\t", "utf-8"), ".csv": (";", "cp1252"), ".txt": ("\t", "utf-16")}[
        path.suffix
    ]
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    path.write_bytes(out.getvalue().encode(encoding))
    return path


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".txt", ".xlsx"])
@pytest.mark.parametrize("form", PUBLISHED)
def test_published_sets_load_however_excel_saves_them(tmp_path, form, suffix):
    rows, options = PUBLISHED[form]
    labelled = read_labelled(save(tmp_path / f"set{suffix}", rows), "en", EKMAN, **options)
    assert (labelled.texts, labelled.labels) == (TEXTS, LABELS)


def test_rows_with_several_or_other_emotions_are_counted_not_guessed(tmp_path):
    rows = table("text,anger,joy,pessimism", TEXTS, [1, 1, 0], [1, 0, 0], [0, 1, 1])
    labelled = read_labelled(save(tmp_path / "set.tsv", rows), "en", EKMAN)
    assert labelled.labels == [SEVERAL, "anger", "pessimism"]
    assert labelled.ignored(EKMAN) == {SEVERAL: 1, "pessimism": 1}


def test_numbers_need_names_and_each_must_have_one(tmp_path):
    path = save(tmp_path / "set.tsv", table("text,label", TEXTS, [2, 1, 3]))
    with pytest.raises(UserError, match="--label-names, as in"):
        read_labelled(path, "en", EKMAN)
    with pytest.raises(UserError, match="label 3, which --label-names does not name"):
        read_labelled(path, "en", EKMAN, label_names="anger,joy,neutral")
    (names := tmp_path / "names.txt").write_text("fear\nanger\njoy\nneutral\n")
    assert read_labelled(path, "en", EKMAN, label_names=str(names)).labels == LABELS


def test_two_columns_of_emotions_are_not_chosen_between(tmp_path):
    with pytest.raises(UserError, match=r"'mine', 'yours'.*--label-column"):
        read_columns(save(tmp_path / "set.tsv", table("text,mine,yours", TEXTS, LABELS, LABELS[::-1])))


def test_coders_count_where_they_agree_or_are_settled(tmp_path):
    rows = [
        ["post", "text", "emotion", "coder1", "coder2", "label"],
        ["p1", "agreed", "fear", "Joy", "joy", None],
        ["p2", "one answer", "fear", None, "anger", None],
        ["p3", "disputed", "fear", "joy", "anger", None],
        ["p4", "settled", "fear", "joy", "anger", "anger"],
        ["p5", "blank", "fear", None, None, None],
    ]
    columns = read_columns(save(tmp_path / "sample.xlsx", rows)).to_pydict()
    assert columns["label"] == ["joy", "anger", None, "anger", None]
    assert (columns["coder1"], columns["post"][0]) == (["joy", None, "joy", "joy", None], "p1")


def test_a_damaged_cell_does_not_make_its_emotions_rows_neutral(tmp_path):
    rows = table("text,anger,joy,fear", TEXTS, [0, "1E+00", "n/a"], [1, 0, 0], [0, 0, 0])
    assert read_labelled(save(tmp_path / "set.tsv", rows), "en", EKMAN).labels == LABELS
    rows[1][1] = "#REF!"
    with pytest.raises(UserError, match="'#REF!' under anger is not a number"):
        read_columns(save(tmp_path / "set.tsv", rows))
