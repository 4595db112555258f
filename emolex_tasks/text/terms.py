"""Tokens to terms: what `refined` keeps a weight for. A negated word is a term of its own."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from emolex_tasks.text import clauses
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import BLOCK_ROWS, Tokens, look_up, offsets_of

NOT = "¬"
ASIDE_WEIGHT = 0.5
FEWEST_SHARERS = 3


def presence(tokens: Tokens) -> sparse.csr_array:
    """(row, vocabulary entry) counts."""
    parts = (np.ones(len(tokens.ids), np.float32), tokens.ids.copy(), tokens.offsets.copy())
    counts = sparse.csr_array(parts, shape=(len(tokens), len(tokens.vocabulary)))
    counts.sum_duplicates()
    return counts


def occurrences(tokens: Tokens, pack: Pack) -> sparse.csr_array:
    """(row, slot) weights, where entry `i` has slot `2i`, or `2i + 1` when negated. A repeat counts once."""
    if len(tokens) > BLOCK_ROWS:
        return sparse.vstack([occurrences(block, pack) for block in tokens.blocks()], format="csr")
    keys = tokens.rows.astype(np.int64) << 32
    keys |= tokens.ids << 2 | clauses.negated(tokens, pack).view(np.int8) << 1 | ~clauses.aside(tokens, pack)
    keys.sort()
    # Of a slot's repeats in a row the last is kept, which is one in the main clause if there is any.
    is_last = np.ones(len(keys), bool)
    is_last[:-1] = (keys[1:] ^ keys[:-1]) > 1
    low = keys[is_last].astype(np.int32)
    weights = np.where(low & 1, np.float32(1), np.float32(ASIDE_WEIGHT))
    offsets = (tokens.offsets - np.searchsorted(np.flatnonzero(~is_last), tokens.offsets)).astype(np.int32)
    return sparse.csr_array((weights, low >> 1, offsets), shape=(len(tokens), 2 * len(tokens.vocabulary)))


def length_scale(matrix: sparse.csr_array) -> np.ndarray:
    """What each row's sum is multiplied by, so that a long text is not surer merely for being long."""
    return 1 / np.sqrt(1 + matrix @ np.ones(matrix.shape[1], np.float32))


def slot_terms(vocabulary: Sequence[str], slots: np.ndarray) -> list[str]:
    return [NOT + vocabulary[slot >> 1] if slot & 1 else vocabulary[slot >> 1] for slot in slots.tolist()]


def parts_of(term: str, pack: Pack) -> list[str]:
    """The character n-grams of a word, written like `*开心*`; they stand in for it when it is unseen."""
    word = term.removeprefix(NOT)
    if pack.spaced and word.startswith("#"):
        return [word[1:]]  # an unseen hashtag is read as its word
    if not word.isalpha() or (word.isascii() and not pack.spaced):
        return []
    mark = "*" if word == term else NOT + "*"
    if pack.spaced:
        word = f"_{word}_"
    return [f"{mark}{word[i : i + n]}*" for n in pack.ngrams for i in range(len(word) - n + 1)]


def part_matrix(terms: Sequence[str], pack: Pack, numbers: dict[str, int]) -> sparse.csr_array:
    """(term, part) weights. `numbers` gives each part's column; parts that it lacks are passed over."""
    return _part_matrix([parts_of(term, pack) for term in terms], numbers)


def _part_matrix(parts: list[list[str]], numbers: dict[str, int]) -> sparse.csr_array:
    lengths = np.fromiter(map(len, parts), np.int64, len(parts))
    columns = look_up(list(chain.from_iterable(parts)), numbers)
    weights = np.repeat(np.maximum(lengths, 1) ** -0.25, lengths) * (columns >= 0)
    shape = (len(parts), max(len(numbers), 1))
    matrix = sparse.csr_array(
        (weights.astype(np.float32), np.maximum(columns, 0), offsets_of(lengths)), shape=shape
    )
    matrix.eliminate_zeros()
    return matrix


def shared_parts(terms: Sequence[str], pack: Pack) -> tuple[list[str], sparse.csr_array]:
    """The parts that several terms have, and their (term, part) weights."""
    parts = [parts_of(term, pack) for term in terms]
    counts = Counter(chain.from_iterable(parts))
    shared = sorted(part for part, count in counts.items() if count >= FEWEST_SHARERS)
    return shared, _part_matrix(parts, {part: i for i, part in enumerate(shared)})[:, : len(shared)]
