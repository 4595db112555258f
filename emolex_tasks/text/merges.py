"""Joins neighbouring tokens into the slang words that a build found, without segmenting again."""

from collections.abc import Iterable, Sequence

import numpy as np

from emolex_tasks.text.tokens import Kind, Tokens, Vocabulary

Merge = tuple[str, str]


def neighbours(
    tokens: Tokens, is_left: np.ndarray, is_right: np.ndarray, among: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Where a marked left entry is followed by a marked right one in its row, and each such pair's code."""
    ids = tokens.ids
    positions = tokens.positions_of(is_left) if among is None else among[is_left[ids[among]]]
    is_last = np.zeros(len(ids) + 1, bool)
    is_last[tokens.offsets - 1] = True
    positions = positions[~is_last[positions]]
    positions = positions[is_right[ids[positions + 1]]]
    return positions, ids[positions].astype(np.int64) << 32 | ids[positions + 1]


class Merger:
    def __init__(self, merges: Sequence[Merge]) -> None:
        self._words = {(left, right): left + right for left, right in merges}
        self._lefts = {left for left, _ in merges}
        self._rights = {right for _, right in merges}

    @property
    def words(self) -> list[str]:
        return sorted(set(self._words.values()))

    def __call__(self, tokens: Tokens) -> Tokens:
        """Merge, leftmost pair first, until no listed pair is left."""
        if tokens.has_blocks:
            tokens = _with_words(tokens, self.words)  # so that the blocks go on sharing a vocabulary
        return Tokens.concatenate(tokens.per_block(self._merged))

    def _merged(self, tokens: Tokens) -> Tokens:
        changed = None
        while self._words:
            positions, codes = neighbours(
                tokens, tokens.among(self._lefts), tokens.among(self._rights), changed
            )
            distinct, vocabulary = np.unique(codes).tolist(), tokens.vocabulary
            words = [
                self._words.get((vocabulary[code >> 32], vocabulary[code & 0xFFFFFFFF])) for code in distinct
            ]
            if not any(words):
                break
            tokens = _with_words(tokens, filter(None, words))
            merged = np.array([tokens.numbers[word] if word else -1 for word in words], np.int32)
            tokens, changed = _replaced(tokens, positions, merged[np.searchsorted(distinct, codes)])
        return tokens


def _with_words(tokens: Tokens, words: Iterable[str]) -> Tokens:
    new = sorted({word for word in words if word not in tokens.numbers})
    if not new:
        return tokens
    numbers = tokens.numbers | {word: len(tokens.vocabulary) + i for i, word in enumerate(new)}
    kinds = np.append(tokens.kinds, np.full(len(new), Kind.WORD, np.int8))
    return Tokens(Vocabulary.of(numbers), kinds, tokens.ids, tokens.offsets)


def _replaced(tokens: Tokens, positions: np.ndarray, merged: np.ndarray) -> tuple[Tokens, np.ndarray]:
    """Also returns where a new pair may now start."""
    positions, merged = positions[merged >= 0], merged[merged >= 0]
    # Of a run of overlapping pairs, every other one is taken, from the left.
    steps = np.arange(len(positions))
    run_starts = np.maximum.accumulate(np.where(np.diff(positions, prepend=-2) > 1, steps, 0))
    taken = (steps - run_starts) % 2 == 0
    result = tokens.without(positions[taken] + 1)
    positions = positions[taken] - np.arange(taken.sum())
    result.ids[positions] = merged[taken]
    return result, np.union1d(positions[positions > 0] - 1, positions)
