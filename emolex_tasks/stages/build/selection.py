"""Which pieces of which posts a build uses. Every piece left out is counted under its reason."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyarrow import feather

from emolex_tasks.common import threads
from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.segmented import Pieces, SharedVocabulary
from emolex_tasks.methods import spam
from emolex_tasks.stages.build.context import Build
from emolex_tasks.text import hashing
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind, Tokens

HELD_OUT_POSTS = 50  # one in so many
FEWEST_POSTS_TO_HOLD_OUT = 5000
UNSIGNALLED_POSTS = 100_000  # how many posts with no signal the starter lexicon labels


@dataclass(frozen=True)
class Selection:
    """Pieces come in the order of their keys, so nothing depends on the order of files or slices."""

    used: Pieces
    held_out: Tokens | None  # to measure on, if there is no labelled test and there are posts to spare
    dropped: dict[str, int]
    distinct: np.ndarray  # the places and keys of all the distinct pieces; a held-out one has the key 0


def select(build: Build, db: DuckDBPyConnection, merger: Merger) -> Selection:
    build.inputs.segmentation.prepare(build.plan.slices)  # first, since it may fork
    (distinct, dropped), shared = threads.together(
        lambda: _distinct(build, db),
        lambda: build.inputs.segmentation.vocabulary(build.plan.slices, merger.words),
    )
    needs = build.method.needs
    every = np.array([distinct[name].to_numpy().astype(np.uint64) for name in ("place", "key")])
    if needs.max_posts and len(distinct) > needs.max_posts:
        dropped["beyond_max_posts"] = len(distinct) - needs.max_posts
        distinct = distinct[: needs.max_posts]
    tokens, numbers, has_signal = _with_signals(build, shared, distinct["place"].to_numpy(), merger)
    dropped["no_signal"] = len(distinct) - len(tokens)
    facts = distinct.take(numbers)
    keys, is_left = facts["key"].to_numpy(), np.ones(len(tokens), bool)

    def drop(reason: str, rows: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(rows & is_left)
        is_left[rows], dropped[reason] = False, len(rows)
        return rows

    def in_order(rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(numbers[rows])]

    if not needs.posts:
        drop("negation", facts["has_negation"].to_numpy())
        drop("adversative", facts["has_adversative"].to_numpy())
    if needs.spam_filter:
        drop("near_duplicate", _is_surplus_variant(tokens, keys))
    held_out = None
    if build.inputs.test:
        drop("test_sentence", build.inputs.quarantine(tokens))
    elif (has_signal & is_left).sum() >= FEWEST_POSTS_TO_HOLD_OUT:
        rows = in_order(drop("held_out", (keys % HELD_OUT_POSTS == 0) & has_signal))
        held_out = tokens.take(rows).compact()
        every[1, numbers[rows]] = 0
    rows = in_order(np.flatnonzero(is_left))
    return Selection(Pieces(tokens.take(rows), facts.take(rows)), held_out, dict(+dropped), every)


def _distinct(build: Build, db: DuckDBPyConnection) -> tuple[pa.Table, Counter[str]]:
    tables = []
    for number, part in enumerate(build.plan.slices):
        marks = feather.read_table(
            build.inputs.segmentation.marks_folder(part.name) / "marks.arrow", memory_map=False
        )
        tables.append(marks.append_column("place", pa.array(number << 32 | np.arange(len(marks)))))
    marks = pa.concat_tables(tables)
    distinct = query(db, "distinct_pieces", {"marks": marks}, start=build.plan.start, stop=build.plan.stop)
    copies, worded = distinct["copies"].to_numpy(), len(distinct) - int(distinct["is_empty"].to_numpy().sum())
    dropped = Counter(empty=int(copies[worded:].sum()), repeated=int(copies[:worded].sum()) - worded)
    return distinct[:worded], dropped


def _with_signals(
    build: Build, shared: SharedVocabulary, places: np.ndarray, merger: Merger
) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """The pieces worth keeping, their numbers among `places`, and which of them have a signal.

    A thread reads a slice at a time, so that only the kept pieces are in memory together.
    """
    entries = shared.entries
    is_signal = entries.among({*build.inputs.cues, *build.inputs.kept_emoticons})
    is_signal |= build.method.needs.posts & (entries.kinds == Kind.EMOTICON)
    unsignalled = UNSIGNALLED_POSTS if build.inputs.starter else 0
    members = rows_by_slice(places, len(build.plan.slices))

    def kept_of(number: int) -> tuple[Tokens, np.ndarray, np.ndarray]:
        tokens, (mine, rows) = shared.tokens(number), members[number]
        has_signal = merger(tokens).rows_with(is_signal)[rows]
        kept = has_signal | (mine < unsignalled)
        return tokens.take(rows[kept]), mine[kept], has_signal[kept]

    parts, numbers, signalled = zip(*threads.each(kept_of, range(len(build.plan.slices))), strict=True)
    return Tokens.concatenate(parts), np.concatenate(numbers), np.concatenate(signalled)


def rows_by_slice(places: np.ndarray, slices: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each slice: which of these places are in it, and their rows there."""
    order = np.argsort(places)
    parts = np.split(order, np.searchsorted(places[order], np.arange(1, slices) << 32))
    return [(part, places[part] & 0xFFFFFFFF) for part in parts]


def _is_surplus_variant(tokens: Tokens, keys: np.ndarray) -> np.ndarray:
    """Variants share many runs of words or, however short they are, differ only in numbers and punctuation."""
    shingles = spam.copies(*hashing.shingle_keys(tokens, spam.SHINGLE_WORDS))
    wording = hashing.row_keys(tokens.only(tokens.kinds <= Kind.HASHTAG))
    _, which, repeats = np.unique(wording, return_inverse=True, return_counts=True)
    return ~spam.survives(np.maximum(shingles, repeats[which]), hashing.scramble(keys) / 2.0**64)
