"""Stable 64-bit keys for tokens and runs of them. They depend on the spelling alone, never on ids."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from emolex_tasks.text.tokens import Tokens

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def string_keys(strings: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, strings)), np.uint64, len(strings))


class Index:
    """Finds strings in a long list. Forked workers share it, where each would copy the pages of a dict."""

    def __init__(self, strings: Sequence[str]) -> None:
        keys = string_keys(strings)
        order = np.argsort(keys)
        # A last entry that stands for "not found" takes whatever is beyond every key.
        self._keys, self._numbers = (
            np.append(keys[order], ~np.uint64(0)),
            np.append(order, -1).astype(np.int32),
        )

    def __call__(self, strings: Sequence[str]) -> np.ndarray:
        """Each string's number, or -1."""
        keys, places = string_keys(strings), np.empty(len(strings), np.int64)
        order = np.argsort(keys)  # searching in order is several times faster
        places[order] = np.searchsorted(self._keys, keys[order])
        return np.where(self._keys[places] == keys, self._numbers[places], -1)


def scramble(keys: np.ndarray) -> np.ndarray:
    mixed = keys >> np.uint64(31)
    mixed ^= keys
    mixed *= _GOLDEN
    mixed ^= mixed >> np.uint64(29)
    return mixed


def row_keys(tokens: Tokens) -> np.ndarray:
    """Equal for rows with the same tokens in the same order; zero for an empty row."""
    entry_keys, keys = string_keys(tokens.vocabulary), []
    for block in tokens.blocks():
        positions = np.arange(len(block.ids)) - np.repeat(block.offsets[:-1], block.lengths)
        keys.append(block.row_sums(scramble(entry_keys[block.ids] + positions.view(np.uint64) * _GOLDEN)))
    return np.concatenate(keys)


def shingle_keys(tokens: Tokens, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The key of every run of `width` tokens that lies within a row, and how many each row has."""
    per_row = np.maximum(tokens.lengths - width + 1, 0)
    entry_keys, result, filled = string_keys(tokens.vocabulary), np.empty(per_row.sum(), np.uint64), 0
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
