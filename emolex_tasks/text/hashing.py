"""Stable 64-bit keys for tokens and runs of them. They depend on the spelling alone, never on ids."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from emolex_tasks.common import threads
from emolex_tasks.text.tokens import Kind, Tokens

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def string_keys(strings: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, strings)), np.uint64, len(strings))


class Index:
    """Finds strings in a long list. Forked workers share it, where each would copy the pages of a dict."""

    def __init__(self, strings: Sequence[str]) -> None:
        keys = string_keys(strings)
        order = np.argsort(keys)
        # A last entry that stands for "not found" takes whatever is beyond every key.
        self._keys = np.append(keys[order], ~np.uint64(0))
        self._numbers = np.append(order, -1).astype(np.int32)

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
    entry_keys = string_keys(tokens.vocabulary)

    def keys_of(block: Tokens) -> np.ndarray:
        positions = np.arange(len(block.ids)) - np.repeat(block.offsets[:-1], block.lengths)
        return block.row_sums(scramble(entry_keys[block.ids] + positions.view(np.uint64) * _GOLDEN))

    return np.concatenate(tokens.per_block(keys_of))


def shingle_keys(tokens: Tokens, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The key of every run of `width` words that lies within a row, and how many each row has."""
    entry_keys, is_word = string_keys(tokens.vocabulary), tokens.kinds == Kind.WORD

    def keys_of(block: Tokens) -> tuple[np.ndarray, np.ndarray]:
        words = block.only(is_word)
        keys, rows = entry_keys.take(words.ids), words.rows
        count = max(len(keys) - width + 1, 0)
        combined = keys[:count].copy()
        for shift in range(1, width):
            combined *= _GOLDEN
            combined += keys[shift : shift + count]
        return combined[rows[:count] == rows[width - 1 : width - 1 + count]], words.lengths

    keys, lengths = zip(*tokens.per_block(keys_of), strict=True)
    return threads.joined(keys), np.maximum(np.concatenate(lengths) - width + 1, 0)
