"""Looking a word up, and listing the words of an emotion."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.explorer.editions import Edition, Shelf
from emolex_tasks.explorer.examples import bare
from emolex_tasks.releases.report.figures import strongest

Row = dict[str, Any]

HISTORY = 12
SIMILAR = 24
EMOTICONS, ASSOCIATIONS = "emoticons.parquet", "associations.parquet"


@dataclass(frozen=True)
class Word:
    term: str
    entry: Row | None  # for a term that only has weights, such as an emoticon, how it scores alone
    is_listed: bool  # in `lexicon.csv`
    company: list[Row]
    history: list[tuple[Edition, Row | None]]
    similar: list[Row]


def look_up(shelf: Shelf, edition: Edition, query: str) -> Word:
    term = query if edition.entry(query) else _spelling(edition, query)
    listed = edition.entry(term)
    shown = (shelf.releases or shelf.editions)[:HISTORY]
    history = [(other, _entry(other, term)) for other in shown + [edition] * (edition not in shown)]
    entry = listed or _weighted(edition, term)
    return Word(term, entry, bool(listed), _company(edition, term), history, _similar(edition, term))


def _spelling(edition: Edition, query: str) -> str:
    """As the lexicon spells it. A hashtag that it lacks stands for its word."""
    scorer = edition.lexicon.scorer
    spelt = scorer.tokenizer.terms([query])[0] or query
    return spelt if edition.entry(spelt) or scorer.rows_of([spelt])[0] >= 0 else bare(spelt)


def _weighted(edition: Edition, term: str) -> Row | None:
    """The scorer decides, and not the table of emoticons, so that this agrees with a scored text."""
    counts = next(iter(edition.rows(EMOTICONS, "emoticon", term)), {})
    if not counts and edition.lexicon.scorer.rows_of([term])[0] < 0:
        return None
    return _alone(edition, [term])[0] | {name: counts[name] for name in ("posts", "labelled") if counts}


def _alone(edition: Edition, terms: list[str]) -> list[Row]:
    scores, classes = edition.lexicon.scorer.score(terms), [*edition.emotions, NEUTRAL]
    rows = zip(terms, scores.top_two(neutral=True)[:, 0], scores.probabilities.tolist(), strict=True)
    return [
        {"term": term, "emotion": classes[top], **dict(zip(edition.emotions, shares, strict=True))}
        for term, top, shares in rows
    ]


def _entry(edition: Edition, term: str) -> Row | None:
    """From the tables alone, which is quick enough to do for many releases."""
    if entry := edition.entry(term):
        return entry
    for row in edition.rows(EMOTICONS, "emoticon", term):
        return {"term": term, "emotion": max(edition.emotions, key=row.__getitem__), **row}
    return None


def _company(edition: Edition, term: str) -> list[Row]:
    """The emoticons and seeds that a word goes with, each with its own emotion."""
    return [
        row | {"entry": _entry(edition, row["signal"])} for row in edition.rows(ASSOCIATIONS, "term", term)
    ]


def _similar(edition: Edition, term: str) -> list[Row]:
    """The emoticons and entries that contain the term, the most used first."""

    def containing(table: pa.Table, column: str) -> pa.Table:
        has_it = pc.and_(pc.match_substring(table[column], bare(term)), pc.not_equal(table[column], term))
        return table.filter(has_it).sort_by([("posts", "descending")])[:SIMILAR]

    table = edition.table(EMOTICONS)
    emoticons = containing(table, "emoticon")["emoticon"].to_pylist() if table else []
    if f"[{term}]" not in emoticons and edition.lexicon.scorer.rows_of([f"[{term}]"])[0] >= 0:
        emoticons.insert(0, f"[{term}]")
    entries = containing(edition.entries, "term").to_pylist()
    return _alone(edition, emoticons) + entries if emoticons else entries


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
