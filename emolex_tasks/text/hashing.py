"""Stable 64-bit keys for runs of tokens. They depend on the spelling alone, never on ids."""

import numpy as np
from xxhash import xxh3_64_intdigest

from emolex_tasks.text.tokens import Tokens

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def token_keys(tokens: Tokens) -> np.ndarray:
    encoded = map(str.encode, tokens.vocabulary)
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(tokens.vocabulary)).take(tokens.ids)


def scramble(keys: np.ndarray) -> np.ndarray:
    mixed = keys >> np.uint64(31)
    mixed ^= keys
    mixed *= _GOLDEN
    mixed ^= mixed >> np.uint64(29)
    return mixed


def row_keys(tokens: Tokens) -> np.ndarray:
    """Equal for rows with the same tokens in the same order; zero for an empty row."""
    positions = np.arange(len(tokens.ids)) - np.repeat(tokens.offsets[:-1], tokens.lengths)
    return tokens.row_sums(scramble(token_keys(tokens) + positions.view(np.uint64) * _GOLDEN))


def shingle_keys(tokens: Tokens, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The key and the row of every run of `width` tokens that lies within one row."""
    keys = token_keys(tokens)
    count = max(len(keys) - width + 1, 0)
    combined = keys[:count].copy()
    for shift in range(1, width):
        combined *= _GOLDEN
        combined += keys[shift : shift + count]
    rows = tokens.rows[:count]
    within = rows == tokens.rows[width - 1 : width - 1 + count]
    return scramble(combined[within]), rows[within]
