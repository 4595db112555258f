"""What differs between two lexicons of one language."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.explorer.editions import Edition
from emolex_tasks.releases.learned import has_origins, is_learned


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
    by_posts = are_periods(old, new)
    if by_posts and "summed" in (old.posts_counted, new.posts_counted):
        return None
    before, after = (_words(edition, supported_only=by_posts) for edition in (old, new))
    places = pc.index_in(after["term"], before["term"])
    both, earlier = after.filter(places.is_valid()), before.take(places.drop_null())
    # From joy to happiness is a change of scheme, not of the word.
    is_same = pc.or_(
        pc.equal(both["emotion"], _renamed(earlier, old, new)),
        pc.equal(earlier["emotion"], _renamed(both, new, old)),
    )
    # A difference is as sure as its weaker side. A side that kept the starter's row has no evidence to count.
    evidence = pc.min_element_wise(both["evidence"], earlier["evidence"])
    changed = both.drop_columns("evidence").append_column("evidence", evidence)
    for name, column in (("was", "emotion"), ("was_strength", "strength"), ("was_posts", "posts")):
        changed = changed.append_column(name, earlier[column])

    def ranked(words: pa.Table) -> pa.Table:
        words = words.filter(words["evidence"].is_valid()) if by_posts else words
        return words.sort_by([("evidence", "descending"), ("strength", "descending"), ("term", "ascending")])

    def lacking(words: pa.Table, other: Edition) -> pa.Table:
        return words.filter(pc.invert(pc.is_in(words["term"], other.entries["term"])))

    changed = changed.filter(pc.invert(is_same))
    return Changes(ranked(lacking(after, old)), ranked(lacking(before, new)), ranked(changed), len(both))


def _words(edition: Edition, *, supported_only: bool) -> pa.Table:
    """`evidence` is null for a row that the edition did not learn from its own posts."""
    entries = edition.entries
    if edition.has_learning:
        evidence = pc.if_else(is_learned(entries), entries["evidence"].cast(pa.float64()), None)
    else:
        evidence = entries["strength"] if edition.posts_counted == "own" else pa.nulls(len(entries))
    words = entries.select(["term", "emotion", "strength", "posts"])
    words = words.append_column("evidence", evidence.cast(pa.float64()))
    if not supported_only:
        return words
    is_supported = pc.greater_equal(words["posts"], edition.manifest.settings["min_count"])
    if has_origins(entries):
        is_supported = pc.and_(is_supported, pc.not_equal(entries["origin"], "user"))
    return words.filter(is_supported)


def _renamed(entries: pa.Table, source: Edition, target: Edition) -> pa.ChunkedArray:
    names = pa.array([target.own_name(emotion) for emotion in source.emotions])
    return names.take(pc.index_in(entries["emotion"], pa.array(source.emotions)))
