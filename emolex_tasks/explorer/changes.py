"""What differs between two lexicons of one language."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.explorer.editions import Edition
from emolex_tasks.releases.learned import is_learned


@dataclass(frozen=True)
class Changes:
    """Each table has the best supported word first, and its support in the column `evidence`."""

    new: pa.Table
    gone: pa.Table
    changed: pa.Table  # also has `was`, `was_strength` and `was_posts`
    shared: int  # the words that were compared


def are_periods(old: Edition, new: Edition) -> bool:
    return bool(old.window or new.window) and not (old.is_starter or new.is_starter)


def compare(old: Edition, new: Edition) -> Changes | None:
    """Two periods are compared only in what their own posts support; None if one does not record that."""
    before, after = _words(old), _words(new)
    if not are_periods(old, new):
        changed, shared = _changed(before, after, old, new)
        return Changes(_lacking(after, before), _lacking(before, after), changed, shared)
    if "summed" in (old.posts_counted, new.posts_counted):
        return None
    changed, shared = _changed(_common(before, old), _common(after, new), old, new)
    # A word that is new in one period and unlearned in the other had no emotion to change from.
    origin, was = pc.field("origin"), pc.field("was_origin")
    changed = changed.filter(
        (origin == "changed") | (was == "changed") | ((origin == "new") & (was == "new"))
    )
    before, after = (_lacking(words.filter(is_learned(words)), changed) for words in (before, after))
    return Changes(_lacking(after, before), _lacking(before, after), changed, shared)


def _words(edition: Edition) -> pa.Table:
    """With `origin`, and with `evidence` where the edition learned the word from its own posts."""
    entries = edition.entries
    if edition.has_learning:
        origin, evidence = entries["origin"], entries["evidence"]
    else:
        origin = pa.repeat("new" if edition.posts_counted == "own" else "starter", len(entries))
        evidence = entries["strength"]
    words = entries.select(["term", "emotion", "strength", "posts"]).append_column("origin", origin)
    return words.append_column("evidence", pc.if_else(is_learned(words), evidence.cast(pa.float64()), None))


def _common(words: pa.Table, edition: Edition) -> pa.Table:
    return words.filter(pc.field("posts") >= edition.manifest.settings["min_count"]).filter(
        pc.field("origin") != "user"
    )


def _changed(before: pa.Table, after: pa.Table, old: Edition, new: Edition) -> tuple[pa.Table, int]:
    """The words of both tables whose emotion differs, and how many words both have."""
    places = pc.index_in(after["term"], before["term"])
    both, earlier = after.filter(places.is_valid()), before.take(places.drop_null())
    # From joy to happiness is a change of scheme, not of the word.
    is_same = pc.or_(
        pc.equal(both["emotion"], _renamed(earlier, old, new)),
        pc.equal(earlier["emotion"], _renamed(both, new, old)),
    )
    # A difference is as sure as its weaker side. A side that kept the starter's row has no evidence to count.
    evidence = pc.min_element_wise(both["evidence"], earlier["evidence"])
    both = (
        both.drop_columns("evidence")
        .append_column("evidence", evidence)
        .append_column("was", earlier["emotion"])
    )
    for name in ("strength", "posts", "origin"):
        both = both.append_column(f"was_{name}", earlier[name])
    return _ranked(both.filter(pc.invert(is_same))), len(both)


def _lacking(words: pa.Table, others: pa.Table) -> pa.Table:
    return _ranked(words.filter(pc.invert(pc.is_in(words["term"], others["term"]))))


def _ranked(words: pa.Table) -> pa.Table:
    return words.sort_by([("evidence", "descending"), ("strength", "descending"), ("term", "ascending")])


def _renamed(entries: pa.Table, source: Edition, target: Edition) -> pa.ChunkedArray:
    names = pa.array([target.own_name(emotion) for emotion in source.emotions])
    return names.take(pc.index_in(entries["emotion"], pa.array(source.emotions)))
