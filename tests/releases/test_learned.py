import pyarrow as pa

from emolex_tasks.releases.learned import learned_words, review_sheet

COLUMNS = ("term", "emotion", "origin", "evidence")
ENTRIES = [
    ("calm", "joy", "starter", 9.0),
    ("mid", "disgust", "new", 2.0),
    ("pinned", "fear", "user", 8.0),
    ("sick", "joy", "changed", 3.0),
    ("slay", "joy", "new", 7.0),
]


def table(rows):
    return pa.table(list(map(list, zip(*rows, strict=True))), COLUMNS[: len(rows[0])])


def test_learned_words_are_ranked_by_evidence_and_marked_if_the_last_release_differs():
    previous = table([("sick", "disgust"), ("slay", "joy")])
    words = learned_words(table(ENTRIES), previous)
    assert words["term"].to_pylist() == ["slay", "sick", "mid"]
    assert words["is_recent"].to_pylist() == [False, True, True]


def test_with_no_earlier_release_all_are_recent():
    assert learned_words(table(ENTRIES))["is_recent"].to_pylist() == [True] * 3
    assert len(learned_words(table(ENTRIES[:1]))) == 0


def test_the_sheet_is_unmarked_but_for_the_earlier_marks():
    words = learned_words(table(ENTRIES))
    for name in ("starter_emotion", "posts", "strength"):
        words = words.append_column(name, pa.nulls(len(words)))
    sheet = review_sheet(words, [("mid", "fear"), ("spam", "ban")])
    assert sheet.column_names[:3] == ["word", "emotion", "learned_emotion"]
    assert [tuple(row.values())[:3] for row in sheet.to_pylist()] == [
        ("slay", None, "joy"),
        ("sick", None, "joy"),
        ("mid", "fear", None),
        ("spam", "ban", None),
    ]
