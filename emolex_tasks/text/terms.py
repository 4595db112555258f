"""Tokens to terms: what `refined` keeps a weight for. A negated word is a term of its own."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from emolex_tasks.text import clauses
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points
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
    terms = list(map(vocabulary.__getitem__, (slots >> 1).tolist()))
    for i in np.flatnonzero(slots & 1).tolist():
        terms[i] = NOT + terms[i]
    return terms


def parts_of(terms: Sequence[str], pack: Pack) -> tuple[list[str], np.ndarray]:
    """Character n-grams, written like `*开心*`, which stand in for an unseen word; and whose each is."""
    parts: list[str] = []
    owners = [np.zeros(0, np.int64)]
    if pack.spaced:  # an unseen hashtag is read as its word
        hashtags = [i for i, term in enumerate(terms) if term.startswith("#")]
        parts, owners = [terms[i][1:] for i in hashtags], [np.array(hashtags, np.int64)]
    for prefix in ("", NOT):
        rows = [
            i for i, term in enumerate(terms) if term.startswith(prefix) and term[len(prefix) :].isalpha()
        ]
        rows = rows if pack.spaced else [i for i in rows if not terms[i][len(prefix) :].isascii()]
        if not rows:
            continue
        edge = "_" if pack.spaced else ""
        codes = code_points(edge + f"{edge}\n{edge}".join([terms[i][len(prefix) :] for i in rows]) + edge)
        breaks = np.append(0, np.cumsum(codes == ord("\n")))
        for n in pack.ngrams:
            starts = np.flatnonzero(breaks[n:] == breaks[:-n])
            written = np.tile(code_points(f"{prefix}*{' ' * n}*"), (len(starts), 1))
            written[:, -n - 1 : -1] = codes[starts[:, None] + np.arange(n)]
            parts += written.view(f"U{written.shape[1]}").ravel().tolist()
            owners.append(np.array(rows)[breaks[starts]])
    return parts, np.concatenate(owners)


def part_matrix(
    parts: list[str], owners: np.ndarray, terms: int, numbers: dict[str, int]
) -> sparse.csr_array:
    """(term, part) weights. `numbers` gives each part's column; parts that it lacks are passed over."""
    columns = look_up(parts, numbers)
    weights = (np.bincount(owners)[owners] ** -0.25).astype(np.float32)
    known = np.flatnonzero(columns >= 0)
    known = known[np.argsort(owners[known], kind="stable")]
    offsets = offsets_of(np.bincount(owners[known], minlength=terms))
    return sparse.csr_array((weights[known], columns[known], offsets), shape=(terms, len(numbers)))


def shared_parts(terms: Sequence[str], pack: Pack) -> tuple[list[str], sparse.csr_array]:
    """The parts that several terms have, and their (term, part) weights."""
    parts, owners = parts_of(terms, pack)
    shared = sorted(part for part, count in Counter(parts).items() if count >= FEWEST_SHARERS)
    return shared, part_matrix(parts, owners, len(terms), {part: i for i, part in enumerate(shared)})
