"""Comparing two periods, on entries written out here."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emolex_tasks.common import storage
from emolex_tasks.explorer.changes import compare
from emolex_tasks.explorer.editions import Edition
from emolex_tasks.lexicon.lexicon import STARTERS

COLUMNS = ("term", "emotion", "posts", "origin", "evidence")
JANUARY = [
    ("unused", "joy", 0, "starter", 0.0),
    ("common", "joy", 50, "starter", 0.0),
    ("wobbly", "joy", 50, "starter", 0.0),
    ("sick", "disgust", 40, "starter", 0.0),
    ("wild", "fear", 30, "changed", 9.0),
    ("rare", "fear", 2, "starter", 0.0),
    ("pinned", "fear", 99, "changed", 9.0),
    ("slay", "fear", 20, "starter", 0.0),
    ("cheugy", "disgust", 20, "new", 3.0),
]
JUNE = [
    ("unused", "joy", 0, "starter", 0.0),
    ("common", "joy", 60, "starter", 0.0),
    ("wobbly", "surprise", 50, "starter", 0.0),
    ("sick", "joy", 80, "changed", 6.0),
    ("wild", "joy", 30, "changed", 4.0),
    ("rare", "joy", 70, "changed", 8.0),
    ("pinned", "joy", 99, "user", 0.0),
    ("slay", "joy", 20, "new", 2.0),
    ("rizz", "joy", 20, "new", 5.0),
]


@pytest.fixture
def period(tmp_path):
    def edition(number, rows, dropped=()):
        folder = tmp_path / f"000{number}-2024-0{number}-01_2024-0{number}-28-abcdef01"
        folder.mkdir()
        manifest = storage.read_json(STARTERS / "en" / "manifest.json")
        manifest["inputs"]["starter"], manifest["settings"]["min_count"] = "starter-en", 10
        storage.write_json(folder / "manifest.json", manifest)
        (folder / "scoring.json").write_bytes((STARTERS / "en" / "scoring.json").read_bytes())
        entries = [dict(zip(COLUMNS, row, strict=True), strength=0.5, starter_posts=900) for row in rows]
        pq.write_table(pa.Table.from_pylist(entries).drop_columns(list(dropped)), folder / "lexicon.parquet")
        return Edition("en", folder.name, folder)

    return edition


def test_periods_differ_only_in_what_their_own_posts_support(period):
    changes = compare(period(1, JANUARY), period(6, JUNE))
    assert changes.changed.select(["term", "was", "evidence"]).to_pylist() == [
        {"term": "sick", "was": "disgust", "evidence": 6},
        {"term": "wild", "was": "fear", "evidence": 4},
    ]
    assert changes.shared == 5
    assert changes.new["term"].to_pylist() == ["rare", "rizz", "slay"]
    assert changes.gone["term"].to_pylist() == ["pinned", "cheugy"]


def test_counts_that_include_the_starters_support_no_comparison_of_periods(period):
    summed = period(1, JANUARY, dropped=("origin", "evidence", "starter_posts"))
    assert summed.posts_counted == "summed"
    assert compare(summed, period(6, JUNE)) is None
