"""Finds words that the segmenter cuts apart: pairs that stick together, and are used freely as a whole."""

from itertools import compress

import numpy as np

from emolex_tasks.text.merges import Merge, Merger, neighbours
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens

FEWEST_USES = 15
LONGEST = 4
COHESION = 0.25  # the share of its rarer part's uses that the pair must take
LIFT = 100  # how many times more often than by chance
MOST_BOUND = 0.5  # a pair that mostly has one same neighbour is a fragment of something longer


def discover(tokens: Tokens, pack: Pack, protected: frozenset[str]) -> list[Merge]:
    """A `protected` word never becomes part of another."""
    protected |= pack.function_words
    found: list[tuple[Merge, bool]] = []
    for _ in range(2):
        pairs, is_free = _sticky_pairs(tokens, protected)
        found += zip(pairs, is_free, strict=True)
        tokens = Merger(pairs)(tokens)
    return _without_fragments(found)


def _without_fragments(found: list[tuple[Merge, bool]]) -> list[Merge]:
    """A bound pair stays only as a step toward a free word."""
    steps = {part for pair, is_free in found if is_free for part in pair}
    return sorted({pair for pair, is_free in found if is_free or "".join(pair) in steps})


def _sticky_pairs(tokens: Tokens, protected: frozenset[str]) -> tuple[list[Merge], list[bool]]:
    words, size = tokens.vocabulary, len(tokens.vocabulary)
    uses = np.bincount(tokens.ids, minlength=size)
    lengths = np.fromiter(map(len, words), np.int32, size)
    usable = (tokens.kinds == Kind.WORD) & (uses >= FEWEST_USES) & (lengths < LONGEST)
    usable &= ~tokens.among(protected)
    usable[usable] = ["一" <= words[i][0] <= "鿿" for i in np.flatnonzero(usable)]
    positions, codes = neighbours(tokens, usable, usable)
    distinct, together = np.unique(codes, return_counts=True)
    left, right = distinct >> 32, distinct & 0xFFFFFFFF
    sticks = (
        (together >= FEWEST_USES)
        & (together >= COHESION * np.minimum(uses[left], uses[right]))
        & (together * float(len(tokens.ids)) >= LIFT * uses[left] * uses[right].astype(float))
        & (lengths[left] + lengths[right] <= LONGEST)
        # Two words of two characters are a phrase, which scores well enough word by word.
        & (np.minimum(lengths[left], lengths[right]) == 1)
        & (left != right)
    )
    sticky = distinct[sticks]
    is_sticky = np.isin(codes >> 32, left[sticks], kind="table")
    is_sticky[is_sticky] = np.isin(codes[is_sticky], sticky)
    positions, which = positions[is_sticky], np.searchsorted(sticky, codes[is_sticky])
    bound = np.maximum(*(_commonest_word(tokens, positions + step, which, len(sticky)) for step in (-1, 2)))
    pairs = [(words[a], words[b]) for a, b in zip(left[sticks], right[sticks], strict=True)]
    return pairs, (bound <= MOST_BOUND * together[sticks]).tolist()


def _commonest_word(tokens: Tokens, positions: np.ndarray, which: np.ndarray, pairs: int) -> np.ndarray:
    ids = tokens.ids[positions.clip(0, len(tokens.ids) - 1)]
    is_word = tokens.kinds[ids] == Kind.WORD
    codes, counts = np.unique(which[is_word].astype(np.int64) << 32 | ids[is_word], return_counts=True)
    most = np.zeros(pairs, np.int64)
    np.maximum.at(most, codes >> 32, counts)
    return most


def merges_for(words: list[str], tokenizer: Tokenizer) -> list[Merge]:
    """The merges that put each of these words together again where the segmenter cuts it."""
    merges = set()
    for word, parts in zip(words, tokenizer(words).to_lists(), strict=True):
        if "".join(parts) == word and word.isalnum():
            merges |= {("".join(parts[:i]), parts[i]) for i in range(1, len(parts))}
    return sorted(merges)


def is_han(characters: np.ndarray) -> np.ndarray:
    return (characters >= "一") & (characters <= "鿿")


def is_guessed(words: list[str]) -> np.ndarray:
    """Which of these Chinese tokens the segmenter's dictionary lacks, so that it made them from characters."""
    import rjieba

    guessed = is_han(np.array(words, "U1"))
    guessed[guessed] = [
        len(word) > 1 and len(rjieba.cut(word, False)) > 1 for word in compress(words, guessed)
    ]
    return guessed
