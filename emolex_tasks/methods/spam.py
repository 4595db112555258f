"""Keeping one advertisement, or one day's news, from taking over an emotion."""

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import safe_reciprocal

SHINGLE_WORDS = 4
FEWEST_SHINGLES = 3
COPIED_SHARE = 0.4  # of a post's runs of words that recur elsewhere, for it to count as a variant
FREE_COPIES = 3
UNDATED = -(10**9)
DAILY_ALLOWANCE, DAILY_EXCESS = 3, 5
_BLOCK = 2**17


def copies(shingles: np.ndarray, per_post: np.ndarray) -> np.ndarray:
    """About how many variants of each post there are, from how often its runs of words recur.

    Overwrites `shingles`: with the post's number in the low bits, one sort in place brings equal runs together.
    """
    posts = len(per_post)
    post_bits = np.uint64(posts.bit_length())
    shingles <<= post_bits
    shingles |= np.repeat(np.arange(posts, dtype=np.uint32), per_post)
    shingles.sort()
    later, earlier = shingles[FREE_COPIES:], shingles[:-FREE_COPIES]
    has_copies = np.empty(len(later), bool)
    for block in (slice(start, start + _BLOCK) for start in range(0, len(later), _BLOCK)):
        has_copies[block] = (later[block] ^ earlier[block]) < (1 << post_bits)
    is_copied = np.zeros(len(shingles), bool)
    for shift in range(FREE_COPIES + 1):
        is_copied[shift : shift + len(has_copies)] |= has_copies
    runs, rows = np.divmod(shingles[is_copied], 1 << post_bits)
    counts = np.diff(np.flatnonzero(runs[1:] != runs[:-1]), prepend=-1, append=len(runs) - 1)
    counts, rows = counts[counts > 0], rows.astype(np.int64)
    copied = np.bincount(rows, minlength=posts)
    typical = np.exp(np.bincount(rows, np.repeat(np.log(counts), counts), posts) * safe_reciprocal(copied))
    return np.where((copied >= FEWEST_SHINGLES) & (copied >= COPIED_SHARE * per_post), typical, 1)


def survives(variants: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Keep about `FREE_COPIES` of each family. `draws` are uniform in [0, 1) and fixed per post."""
    return draws * variants < FREE_COPIES


def steadiness(matrix: sparse.csr_array, totals: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The share of each term's `totals` posts that is left once no day may hold far more than its share."""
    distinct, which, day_posts = np.unique(days, return_inverse=True, return_counts=True)
    # With wider indices than the large matrix has, scipy would copy it.
    cells = which.astype(np.int32), np.arange(len(days), dtype=np.int32)
    by_day = sparse.csr_array((np.ones(len(days), np.float32), cells))
    counts = by_day @ matrix
    busy = np.flatnonzero(counts.data > DAILY_ALLOWANCE)
    day, term = np.searchsorted(counts.indptr, busy, side="right") - 1, counts.indices[busy]
    allowed = DAILY_ALLOWANCE + DAILY_EXCESS * totals[term].astype(float) * day_posts[day] / len(days)
    excess = np.maximum(counts.data[busy] - allowed, 0) * (distinct[day] != UNDATED)
    return 1 - np.bincount(term, excess, matrix.shape[1]) * safe_reciprocal(totals)
