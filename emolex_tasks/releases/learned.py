"""The words that a build learned from its own corpus, and the sheet on which a user reviews them."""

import pyarrow as pa
import pyarrow.compute as pc

SHEET_FILE = "learned_words.csv"


def has_origins(entries: pa.Table) -> bool:
    """False for a release of format 1, and for a method that learns no words."""
    return "origin" in entries.column_names


def is_learned(entries: pa.Table) -> pa.ChunkedArray:
    return pc.is_in(entries["origin"], pa.array(["new", "changed"]))


def learned_words(entries: pa.Table, previous: pa.Table | None = None) -> pa.Table:
    """The new and the changed entries, best supported first.

    Adds `is_recent`: the entries `previous`, of an earlier release, lack the word or give it another emotion.
    """
    words = entries.filter(is_learned(entries)).sort_by([("evidence", "descending"), ("term", "ascending")])
    earlier = words[:0] if previous is None else previous
    was = earlier["emotion"].take(pc.index_in(words["term"], earlier["term"]))
    return words.append_column("is_recent", pc.not_equal(was, words["emotion"]).fill_null(True))


def review_sheet(words: pa.Table) -> pa.Table:
    """Saved as `overrides.csv`, it pins or bans the words whose `emotion` the user has filled in."""
    first = {"word": words["term"], "emotion": pa.nulls(len(words), pa.string())}
    evidence = {name: words[name] for name in ("origin", "starter_emotion", "evidence", "posts", "strength")}
    return pa.table(first | {"learned_emotion": words["emotion"]} | evidence)
