"""What stands between two spaces has mostly stood there before, so each such chunk is worked on once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.text.tokens import Tokens

TEXTS_WORTH_CHUNKS = 100  # among fewer, too little repeats


def chunks_of(texts: pa.Array) -> Tokens:
    """Rows of chunks over the distinct ones. Every text has at least one, though it may be empty."""
    lists = pc.split_pattern(texts, " ")
    encoded = lists.values.dictionary_encode()
    ids, offsets = np.from_dlpack(encoded.indices), np.from_dlpack(lists.offsets)
    return Tokens(encoded.dictionary.to_pylist(), np.zeros(0, np.int8), ids, offsets)


def with_whole_rows(chunks: Tokens, rows: np.ndarray, texts: list[str]) -> Tokens:
    """Each of these rows becomes a single chunk: its text."""
    is_whole = np.zeros(len(chunks), bool)
    is_whole[rows] = True
    is_surplus, ids, firsts = np.repeat(is_whole, chunks.lengths), chunks.ids.copy(), chunks.offsets[rows]
    is_surplus[firsts] = False
    ids[firsts] = len(chunks.vocabulary) + np.arange(len(rows))
    whole = Tokens(chunks.vocabulary + texts, chunks.kinds, ids, chunks.offsets)
    return whole.without(np.flatnonzero(is_surplus))


def expanded(chunks: Tokens, of_each: Tokens) -> Tokens:
    """The rows' tokens, given a row of tokens for each distinct chunk."""
    met = of_each.take(chunks.ids)
    return Tokens(met.vocabulary, met.kinds, met.ids, met.offsets[chunks.offsets])
