"""What differs between two lexicons of one language."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.explorer.editions import Edition


@dataclass(frozen=True)
class Changes:
    """Each table is in order of interest: a faint word changes its emotion by mere chance."""

    new: pa.Table
    gone: pa.Table
    changed: pa.Table  # also has `was` and `was_strength`
    same: int


def compare(old: Edition, new: Edition) -> Changes:
    before, after = (
        edition.entries.select(["term", "emotion", "strength", "posts"]) for edition in (old, new)
    )
    places = pc.index_in(after["term"], before["term"])
    both, earlier = after.filter(places.is_valid()), before.take(places.drop_null())
    # From joy to happiness is a change of scheme, not of the word.
    is_same = pc.or_(
        pc.equal(both["emotion"], _renamed(earlier, old, new)),
        pc.equal(earlier["emotion"], _renamed(both, new, old)),
    )
    changed = (
        both.append_column("was", earlier["emotion"])
        .append_column("was_strength", earlier["strength"])
        .append_column("sureness", pc.min_element_wise(both["strength"], earlier["strength"]))
        .filter(pc.invert(is_same))
    )
    strongest = [("strength", "descending"), ("term", "ascending")]
    return Changes(
        after.filter(places.is_null()).sort_by(strongest),
        before.filter(pc.index_in(before["term"], after["term"]).is_null()).sort_by(strongest),
        changed.sort_by([("sureness", "descending"), *strongest]),
        len(both) - len(changed),
    )


def _renamed(entries: pa.Table, source: Edition, target: Edition) -> pa.ChunkedArray:
    names = pa.array([target.own_name(emotion) for emotion in source.emotions])
    return names.take(pc.index_in(entries["emotion"], pa.array(source.emotions)))
