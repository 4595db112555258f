"""Which pieces of which posts a build uses. Every piece left out is counted under its reason."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyarrow import feather

from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.methods import spam
from emolex_tasks.stages.inputs import Build
from emolex_tasks.text import hashing
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind, Tokens

HELD_OUT_POSTS = 50  # one in so many
FEWEST_POSTS_TO_HOLD_OUT = 5000
UNSIGNALLED_POSTS = 100_000  # how many posts with no signal the starter lexicon labels


@dataclass
class Selection:
    """Its pieces are in the order of their keys, so nothing depends on the order of files or slices."""

    pieces: Pieces
    dropped: Counter[str]

    def drop(self, reason: str, rows: np.ndarray) -> None:
        self.dropped[reason] += int(rows.sum())
        if rows.any():
            self.pieces = self.pieces.take(np.flatnonzero(~rows))

    def column(self, name: str) -> np.ndarray:
        return self.pieces.facts[name].to_numpy()


def select(build: Build, db: DuckDBPyConnection, merger: Merger) -> tuple[Selection, Tokens | None]:
    """The pieces to learn from; and those held out to measure on, if there is no labelled test."""
    distinct, dropped = _distinct(build, db)
    if build.is_refined and len(distinct) > build.settings.max_posts:
        dropped["beyond_max_posts"] = len(distinct) - build.settings.max_posts
        distinct = distinct[: build.settings.max_posts]
    selection = _with_signals(build, distinct, merger, dropped)
    if not build.is_refined:
        selection.drop("negation", selection.column("has_negation"))
        selection.drop("adversative", selection.column("has_adversative"))
    elif build.uses("spam-filter"):
        selection.drop("near_duplicate", _is_surplus_variant(selection))
    if build.test:
        selection.drop("test_sentence", build.quarantine(selection.pieces.tokens))
        return selection, None
    if selection.column("has_signal").sum() < FEWEST_POSTS_TO_HOLD_OUT:
        return selection, None
    is_held = (selection.column("key") % HELD_OUT_POSTS == 0) & selection.column("has_signal")
    held = selection.pieces.tokens.take(np.flatnonzero(is_held)).compact()
    selection.drop("held_out", is_held)
    return selection, held


def _distinct(build: Build, db: DuckDBPyConnection) -> tuple[pa.Table, Counter[str]]:
    build.segmentation.prepare(build.plan.slices)
    tables = []
    for number, part in enumerate(build.plan.slices):
        marks = feather.read_table(
            build.segmentation.marks_folder(part.name) / "marks.arrow", memory_map=False
        )
        tables.append(marks.append_column("place", pa.array(number << 32 | np.arange(len(marks)))))
    marks = pa.concat_tables(tables)
    distinct = query(db, "distinct_pieces", {"marks": marks}, start=build.plan.start, stop=build.plan.stop)
    empty, inside = int(marks["is_empty"].to_numpy().sum()), int(distinct["copies"].to_numpy().sum())
    return distinct, Counter(
        empty=empty, outside_window=len(marks) - empty - inside, repeated=inside - len(distinct)
    )


def _with_signals(build: Build, distinct: pa.Table, merger: Merger, dropped: Counter[str]) -> Selection:
    """Read a slice at a time, so that only the pieces that are kept are in memory together."""
    signals = {*build.cues, *build.kept_emoticons}
    places = distinct["place"].to_numpy()
    by_place = np.argsort(places)
    starts = np.searchsorted(places[by_place], np.arange(len(build.plan.slices) + 1) << 32)
    parts, numbers = [], []
    for number, part in enumerate(build.plan.slices):
        mine = by_place[starts[number] : starts[number + 1]]
        pieces, rows = build.segmentation.pieces(part), places[mine] & 0xFFFFFFFF
        tokens = merger(pieces.tokens)
        is_signal = tokens.among(signals) | (build.is_refined & (tokens.kinds == Kind.EMOTICON))
        has_signal = tokens.rows_with(is_signal)[rows]
        kept = has_signal | (mine < UNSIGNALLED_POSTS if build.starter else False)
        taken = pieces.take(rows[kept])
        facts = taken.facts.append_column("has_signal", pa.array(has_signal[kept]))
        parts.append(Pieces(taken.tokens, taken.tags, facts))
        numbers.append(mine[kept])
    order = np.argsort(kept_numbers := np.concatenate(numbers))
    pieces = Pieces.concatenate(parts).take(order)
    facts = distinct.drop_columns("place").take(kept_numbers[order])
    for name in ("post", "has_signal"):
        facts = facts.append_column(name, pieces.facts[name])
    dropped["no_signal"] = len(distinct) - len(facts)
    return Selection(Pieces(pieces.tokens, pieces.tags, facts), dropped)


def _is_surplus_variant(selection: Selection) -> np.ndarray:
    tokens = selection.pieces.tokens
    shingles, rows = hashing.shingle_keys(tokens.only(tokens.kinds == Kind.WORD), spam.SHINGLE_WORDS)
    draws = hashing.scramble(selection.column("key")) / 2.0**64
    return ~spam.survives(spam.copies(shingles, rows, len(tokens)), draws)
