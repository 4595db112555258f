"""Stable 64-bit keys for runs of tokens. They depend on the spelling alone, never on ids."""

import numpy as np
from xxhash import xxh3_64_intdigest

from emolex_tasks.text.tokens import Tokens

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _entry_keys(tokens: Tokens) -> np.ndarray:
    encoded = map(str.encode, tokens.vocabulary)
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(tokens.vocabulary))


def scramble(keys: np.ndarray) -> np.ndarray:
    mixed = keys >> np.uint64(31)
    mixed ^= keys
    mixed *= _GOLDEN
    mixed ^= mixed >> np.uint64(29)
    return mixed


def row_keys(tokens: Tokens) -> np.ndarray:
    """Equal for rows with the same tokens in the same order; zero for an empty row."""
    entry_keys, keys = _entry_keys(tokens), []
    for block in tokens.blocks():
        positions = np.arange(len(block.ids)) - np.repeat(block.offsets[:-1], block.lengths)
        keys.append(block.row_sums(scramble(entry_keys[block.ids] + positions.view(np.uint64) * _GOLDEN)))
    return np.concatenate(keys)


def shingle_keys(tokens: Tokens, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The key of every run of `width` tokens that lies within a row, and how many each row has."""
    per_row = np.maximum(tokens.lengths - width + 1, 0)
    entry_keys, result, filled = _entry_keys(tokens), np.empty(per_row.sum(), np.uint64), 0
    for block in tokens.blocks():
        keys = entry_keys[block.ids]
        count = max(len(keys) - width + 1, 0)
        combined = keys[:count].copy()
        for shift in range(1, width):
            combined *= _GOLDEN
            combined += keys[shift : shift + count]
        combined = combined[block.rows[:count] == block.rows[width - 1 : width - 1 + count]]
        result[filled : filled + len(combined)] = combined
        filled += len(combined)
    return result, per_row
