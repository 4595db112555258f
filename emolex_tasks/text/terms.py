"""Tokens to terms: what `refined` keeps a weight for. A negated word is a term of its own."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import numpy as np
from scipy import sparse

from emolex_tasks.text import clauses
from emolex_tasks.text.constructions import ASIDE, NEGATED, SILENT
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points
from emolex_tasks.text.tokens import Tokens, look_up, numbering, offsets_of

NOT = "¬"
ASIDE_WEIGHT = 0.5
FEWEST_SHARERS = 3


def presence(tokens: Tokens) -> sparse.csr_array:
    """(row, vocabulary entry) counts."""
    parts = (np.ones(len(tokens.ids), np.float32), tokens.ids.copy(), tokens.offsets.copy())
    counts = sparse.csr_array(parts, shape=(len(tokens), len(tokens.vocabulary)))
    counts.sum_duplicates()
    return counts


def occurrences(tokens: Tokens, pack: Pack, roles: np.ndarray | None = None) -> sparse.csr_array:
    """(row, slot) weights, where entry `i` has slot `2i`, or `2i + 1` when negated. A repeat counts once.

    `roles` are those of `clauses.roles`, if the caller has them already.
    """
    roles = clauses.roles(tokens, pack) if roles is None else roles
    keys = tokens.rows.astype(np.int64) << 32
    keys |= tokens.ids << 2 | (roles & NEGATED) << 1 | (roles & ASIDE == 0)
    silent = np.flatnonzero(roles & SILENT)
    keys, offsets = np.delete(keys, silent), tokens.offsets - np.searchsorted(silent, tokens.offsets)
    keys.sort()
    # Of a slot's repeats in a row the last is kept, which is one in the main clause if there is any.
    is_last = np.ones(len(keys), bool)
    is_last[:-1] = (keys[1:] ^ keys[:-1]) > 1
    low = keys[is_last].astype(np.int32)
    weights = np.where(low & 1, np.float32(1), np.float32(ASIDE_WEIGHT))
    offsets = (offsets - np.searchsorted(np.flatnonzero(~is_last), offsets)).astype(np.int32)
    return sparse.csr_array((weights, low >> 1, offsets), shape=(len(tokens), 2 * len(tokens.vocabulary)))


def length_scale(matrix: sparse.csr_array) -> np.ndarray:
    """What each row's sum is multiplied by, so that a long text is not surer merely for being long."""
    return 1 / np.sqrt(1 + matrix @ np.ones(matrix.shape[1], np.float32))


def slot_terms(vocabulary: Sequence[str], slots: np.ndarray) -> list[str]:
    terms = list(map(vocabulary.__getitem__, (slots >> 1).tolist()))
    for i in np.flatnonzero(slots & 1).tolist():
        terms[i] = NOT + terms[i]
    return terms


def parts_of(terms: Sequence[str], pack: Pack) -> tuple[list[str], np.ndarray]:
    """Character n-grams, written like `*开心*`, which stand in for an unseen word; and whose each is."""
    parts: list[str] = []
    owners = [np.zeros(0, np.int64)]
    firsts = np.array(terms, "U1")
    if pack.spaced:  # an unseen hashtag is read as its word
        owners = [np.flatnonzero(firsts == "#")]
        parts = [terms[i][1:] for i in owners[0].tolist()]
    words = list(map(str.removeprefix, terms, repeat(NOT)))
    has_parts = np.fromiter(map(str.isalpha, words), bool, len(words))
    if not pack.spaced:
        has_parts &= ~np.fromiter(map(str.isascii, words), bool, len(words))
    for prefix, has_prefix in (("", firsts != NOT), (NOT, firsts == NOT)):
        if not len(rows := np.flatnonzero(has_parts & has_prefix)):
            continue
        edge = "_" if pack.spaced else ""
        codes = code_points(edge + f"{edge}\n{edge}".join(map(words.__getitem__, rows.tolist())) + edge)
        breaks = np.append(0, np.cumsum(codes == ord("\n")))
        for n in pack.ngrams:
            starts = np.flatnonzero(breaks[n:] == breaks[:-n])
            written = np.tile(code_points(f"{prefix}*{' ' * n}*"), (len(starts), 1))
            written[:, -n - 1 : -1] = codes[starts[:, None] + np.arange(n)]
            parts += written.view(f"U{written.shape[1]}").ravel().tolist()
            owners.append(rows[breaks[starts]])
    return parts, np.concatenate(owners)


def part_matrix(columns: np.ndarray, owners: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """(term, part) weights, from each part's column and owner. Parts in column -1 are passed over."""
    weights = (np.bincount(owners)[owners] ** -0.25).astype(np.float32)
    known = np.flatnonzero(columns >= 0)
    known = known[np.argsort(owners[known], kind="stable")]
    offsets = offsets_of(np.bincount(owners[known], minlength=shape[0]))
    return sparse.csr_array((weights[known], columns[known], offsets), shape=shape)


def shared_parts(terms: Sequence[str], pack: Pack) -> tuple[list[str], sparse.csr_array]:
    """The parts that several terms have, and their (term, part) weights."""
    parts, owners = parts_of(terms, pack)
    shared = sorted(part for part, count in Counter(parts).items() if count >= FEWEST_SHARERS)
    return shared, part_matrix(look_up(parts, numbering(shared)), owners, (len(terms), len(shared)))
