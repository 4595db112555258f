"""The words that a build learned from its own corpus, and the sheet on which a user reviews them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc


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


def by_kind(words: pa.Table) -> dict[str, pa.Table]:
    """Learned words as `all`, `new`, `changed` and `recent`."""
    origins = {origin: words.filter(pc.field("origin") == origin) for origin in ("new", "changed")}
    return {"all": words, **origins, "recent": words.filter(words["is_recent"])}


def review_sheet(words: pa.Table, marks: Sequence[tuple[str, str]] = ()) -> pa.Table:
    """Saved as `overrides.csv`, it pins or bans the words whose `emotion` the user has filled in.

    It ends with `marks`, the rows of the file that it will replace, so that none of them is lost.
    """
    names = ("word", "emotion")
    marked = pa.table([pa.array([row[i] for row in marks], pa.string()) for i in (0, 1)], names)
    words = words.filter(pc.invert(pc.is_in(words["term"], marked["word"])))
    first = {"word": words["term"], "emotion": pa.nulls(len(words), pa.string())}
    evidence = {name: words[name] for name in ("origin", "starter_emotion", "evidence", "posts", "strength")}
    sheet = pa.table(first | {"learned_emotion": words["emotion"]} | evidence)
    return pa.concat_tables([sheet, marked], promote_options="default")
