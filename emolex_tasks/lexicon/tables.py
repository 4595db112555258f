"""Scoring a stream of tables: each row comes out with its own columns and then its scores."""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

import pyarrow as pa

from emolex_tasks.lexicon.batches import even_batches, on_all_cores, sendable
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.multilingual import Router, widened
from emolex_tasks.sources import languages

DECIMALS = 6
SPOOL_BYTES = 200_000_000  # of rows that wait in memory; more go to a temporary file

Batch = tuple[
    pa.Table, pa.Array, pa.Array | None
]  # a file's columns, its texts, and their languages if it says


def scored(
    lexicon: Lexicon | Router, batches: Iterable[Batch], *, neutral: bool, counts: bool
) -> Iterator[pa.Table]:
    waiting: deque[pa.Table] = deque()
    is_read = False

    def jobs() -> Iterator[tuple[pa.Array, pa.Array | None]]:
        nonlocal is_read
        for table, texts, labels in batches:
            for rows in even_batches(len(table)):
                waiting.append(table[rows])
                yield sendable(texts[rows]), None if labels is None else labels[rows]
        is_read = True

    options: dict[str, Any] = {"neutral": neutral, "counts": counts, "decimals": DECIMALS}
    if isinstance(lexicon, Lexicon):
        score = partial(lexicon.score_table, **options)
        for scores in on_all_cores(score, ((texts,) for texts, _ in jobs()), lexicon.scorer.prepare):
            yield _joined(waiting.popleft(), scores)
        return
    # The last row may be in a language with emotions of its own, so no row is written until all are read.
    pairs = ((waiting.popleft(), scores) for scores in lexicon.score_tables(jobs(), **options))
    with SpooledTemporaryFile(SPOOL_BYTES) as spool:
        held = 0
        while not is_read and (pair := next(pairs, None)):
            pickle.dump(pair, spool, protocol=5)
            held += 1
        spool.seek(0)
        schema = lexicon.schema(counts=counts)
        for table, scores in chain((pickle.load(spool) for _ in range(held)), pairs):
            yield _joined(table, widened(scores, schema))


def language_labels(table: pa.Table) -> pa.Array | None:
    """The language codes in the table's own column for them, if it has one."""
    from emolex_tasks.sources.files.layouts import layouts
    from emolex_tasks.sources.files.rows import column_strings

    known = {name.lower() for layout in layouts().values() for name in layout.language}
    found = [i for i, name in enumerate(table.column_names) if name.strip().lower() in known]
    return languages.codes(column_strings(table.column(found[0]).combine_chunks())) if found else None


def _joined(table: pa.Table, scores: pa.Table) -> pa.Table:
    names = [*renamed(table.column_names, scores.column_names), *scores.column_names]
    return pa.Table.from_arrays([*table.columns, *scores.columns], names)


def renamed(names: list[str], added: list[str]) -> list[str]:
    """An input column with the name of one of ours is kept, as `input_<name>`."""
    taken, result = {*names, *added}, []
    for name in names:
        if name in added:
            while name in taken:
                name = f"input_{name}"
        result.append(name)
    return result
