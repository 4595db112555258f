"""Looking a word up, and listing the words of an emotion."""

from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from emolex_tasks.explorer.editions import Edition, Shelf
from emolex_tasks.releases.report.figures import strongest

Row = dict[str, Any]

HISTORY = 12
SIMILAR = 24
EMOTICONS, ASSOCIATIONS = "emoticons.parquet", "associations.parquet"


@dataclass(frozen=True)
class Word:
    term: str
    entry: Row | None  # of the lexicon, or of its emoticons
    company: list[Row]
    history: list[tuple[Edition, Row | None]]
    similar: list[Row]


def look_up(shelf: Shelf, edition: Edition, query: str) -> Word:
    term, entry = query, _entry(edition, query)
    if entry is None:
        spelt = edition.lexicon.scorer.tokenizer.terms([query])[0] or query
        term = spelt if _entry(edition, spelt) else spelt.removeprefix("#") or spelt
        entry = _entry(edition, term)
    shown = (shelf.releases or shelf.editions)[:HISTORY]
    history = [(other, _entry(other, term)) for other in shown + [edition] * (edition not in shown)]
    return Word(term, entry, _company(edition, term), history, _similar(edition, term))


def _entry(edition: Edition, term: str) -> Row | None:
    if entry := edition.entry(term):
        return entry
    for row in edition.rows(EMOTICONS, "emoticon", term):
        return {"term": row.pop("emoticon"), "emotion": max(edition.emotions, key=row.__getitem__), **row}
    return None


def _company(edition: Edition, term: str) -> list[Row]:
    """The emoticons and seeds that a word goes with, each with its own emotion."""
    return [
        row | {"entry": _entry(edition, row["signal"])} for row in edition.rows(ASSOCIATIONS, "term", term)
    ]


def _similar(edition: Edition, term: str) -> list[Row]:
    entries = edition.entries
    others = entries.filter(
        pc.and_(pc.match_substring(entries["term"], term), pc.not_equal(entries["term"], term))
    )
    return others.sort_by([("posts", "descending")])[:SIMILAR].to_pylist()


def further_columns(edition: Edition) -> list[str]:
    """Those of an entry besides its word and its emotions, whichever a method adds and fills."""
    shown = {"term", "emotion", "emotion2", *edition.emotions}
    further = (name for name in edition.entries.column_names if name not in shown)
    return [name for name in further if set(edition.entries[name].unique()[:3].to_pylist()) - {"", None}]


def side_by_side(editions: list[Edition], most: int) -> dict[str, dict[str, list[str]]]:
    """The top words by emotion and language. The first edition's scheme names the emotions."""
    rows: dict[str, dict[str, list[str]]] = {}
    for edition in editions:
        folded: dict[str, list[str]] = {}
        for emotion in edition.emotions:
            folded.setdefault(editions[0].own_name(emotion), []).append(emotion)
        entries = edition.entries.select(["term", "emotion", "strength", "posts"])
        for name, emotions in folded.items():
            rows.setdefault(name, {})[edition.lang] = strongest(entries, emotions)["term"][:most].to_pylist()
    return rows
