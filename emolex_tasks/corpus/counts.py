"""The counts behind the graph, taken in DuckDB."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy import sparse

from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.segmented import as_lists
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Tokens

# Pairs grow with the square of a post's length. A post of 140 characters has at most about 60 candidates.
MOST_WORDS_PER_POST = 150
_TALLY_STRETCH = 2**21
_BATCH_ROWS = 8192  # DuckDB gives one thread to each batch of an Arrow table


@dataclass(frozen=True)
class Vertices:
    """How often each post holds each candidate word and each signal (an emoticon or a seed)."""

    words: sparse.csr_array
    signals: sparse.csr_array


def candidates(db: DuckDBPyConnection, tokens: Tokens, eligible: np.ndarray, min_count: int) -> np.ndarray:
    tables = {
        "posts": _table(tokens=as_lists(tokens)),
        "eligible": pa.table({"id": np.flatnonzero(eligible)}),
    }
    return query(db, "candidates", tables, min_count=min_count)["id"].to_numpy()


def vertex_counts(tokens: Tokens, vertices: list[str], most_per_post: int | None = None) -> sparse.csr_array:
    """(post, vertex) counts. Of a very long post, only the first `most_per_post` occurrences count."""
    mapping = tokens.renumbering({vertex: i for i, vertex in enumerate(vertices)})
    is_vertex = mapping >= 0

    def count(block: Tokens) -> sparse.csr_array:
        kept = block.only(is_vertex)
        if most_per_post and kept.lengths.max(initial=0) > most_per_post:
            kept = kept.where(np.arange(len(kept.ids)) < (kept.offsets + most_per_post)[kept.rows])
        return presence(Tokens(vertices, np.zeros(len(vertices), np.int8), mapping[kept.ids], kept.offsets))

    return sparse.vstack(tokens.per_block(count), format="csr")


def posts_holding(counts: sparse.csr_array) -> np.ndarray:
    return tally(counts.indices, counts.shape[1])


def tally(numbers: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount` a stretch at a time, since it copies what it is given to a wider type."""
    totals = np.zeros(size, np.int64)
    for start in range(0, len(numbers), _TALLY_STRETCH):
        totals += np.bincount(numbers[start : start + _TALLY_STRETCH], minlength=size)
    return totals


def word_signal_counts(db: DuckDBPyConnection, vertices: Vertices) -> sparse.csr_array:
    posts = _table(words=_columns_by_row(vertices.words), signals=_columns_by_row(vertices.signals))
    word, signal, together = query(db, "word_signal_counts", {"posts": posts}).columns
    return _matrix(word, signal, together, shape=(vertices.words.shape[1], vertices.signals.shape[1]))


def shard_bounds(words: int, shard: int, shards: int) -> tuple[int, int]:
    """Ranges of words with about as many pairs each, given that a word pairs only with higher ones."""
    low, high = (round(words * (1 - (1 - edge / shards) ** 0.5)) for edge in (shard, shard + 1))
    return low, high


def word_pair_counts(
    db: DuckDBPyConnection, words: sparse.csr_array, low: int, high: int
) -> sparse.csr_array:
    """Rows `low` to `high` of the word-word counts above the diagonal."""
    counts = query(
        db, "word_pair_counts", {"posts": _table(words=_columns_by_row(words))}, low=low, high=high
    )
    word, other, posts = counts.columns
    return _matrix(word.to_numpy() - low, other, posts, shape=(high - low, words.shape[1]))


def _columns_by_row(matrix: sparse.csr_array) -> pa.Array:
    return pa.LargeListArray.from_arrays(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))


def _table(**columns: pa.Array) -> pa.Table:
    table = pa.table(columns)
    return pa.Table.from_batches(table.to_batches(_BATCH_ROWS), table.schema)


def _matrix(rows: object, columns: object, counts: object, shape: tuple[int, int]) -> sparse.csr_array:
    # Converting sorts each row, so sums over it do not depend on the order that DuckDB's threads finished in.
    return sparse.coo_array(
        (np.asarray(counts), (np.asarray(rows), np.asarray(columns))), shape=shape
    ).tocsr()
