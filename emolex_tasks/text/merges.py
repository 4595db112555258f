"""Joins neighbouring tokens into the slang words that a build found, without segmenting again."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from emolex_tasks.text.tokens import Kind, Tokens

Merge = tuple[str, str]


def neighbours(tokens: Tokens, is_left: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a marked left entry is followed by a marked right one in its row, and each such pair's code."""
    starts = np.append(is_left[tokens.ids[:-1]] & is_right[tokens.ids[1:]], False)
    starts[tokens.offsets - 1] = False
    positions = np.flatnonzero(starts)
    return positions, tokens.ids[positions].astype(np.int64) * len(tokens.vocabulary) + tokens.ids[
        positions + 1
    ]


class Merger:
    def __init__(self, merges: Sequence[Merge]) -> None:
        self._pairs = {(left, right) for left, right in merges}
        self._lefts = {left for left, _ in merges}
        self._rights = {right for _, right in merges}

    def __call__(self, tokens: Tokens) -> Tokens:
        """Merge, leftmost pair first, until no listed pair is left."""
        if not self._pairs or not len(tokens.ids):
            return tokens
        words = list(tokens.vocabulary)
        numbers = dict(zip(words, range(len(words)), strict=True))
        is_left, is_right = tokens.among(self._lefts), tokens.among(self._rights)
        while True:
            positions, codes = neighbours(tokens, is_left, is_right)
            distinct, which = np.unique(codes, return_inverse=True)
            pairs = ((words[code // len(words)], words[code % len(words)]) for code in distinct.tolist())
            merged = [
                numbers.setdefault(a + b, len(numbers)) if (a, b) in self._pairs else -1 for a, b in pairs
            ]
            if max(merged, default=-1) < 0:
                return tokens
            new = list(islice(numbers, len(words), None))
            words += new
            is_left = np.append(is_left, [word in self._lefts for word in new]).astype(bool)
            is_right = np.append(is_right, [word in self._rights for word in new]).astype(bool)
            kinds = np.append(tokens.kinds, np.full(len(new), Kind.WORD, np.int8))
            grown = Tokens(words, kinds, tokens.ids.copy(), tokens.offsets)
            tokens = _replaced(grown, positions, np.array(merged, np.int32)[which])


def _replaced(tokens: Tokens, positions: np.ndarray, merged: np.ndarray) -> Tokens:
    positions, merged = positions[merged >= 0], merged[merged >= 0]
    # Of a run of overlapping pairs, every other one is taken, from the left.
    steps = np.arange(len(positions))
    run_starts = np.maximum.accumulate(np.where(np.diff(positions, prepend=-2) > 1, steps, 0))
    taken = (steps - run_starts) % 2 == 0
    tokens.ids[positions[taken]] = merged[taken]
    return tokens.without(positions[taken] + 1)
