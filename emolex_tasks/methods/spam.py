"""Keeping one advertisement, or one day's news, from taking over an emotion."""

import numpy as np
from scipy import sparse

from emolex_tasks.methods.arrays import safe_reciprocal

SHINGLE_WORDS = 4
FEWEST_SHINGLES = 3
COPIED_SHARE = 0.4  # of a post's runs of words that recur elsewhere, for it to count as a variant
FREE_COPIES = 3
UNDATED = -(10**9)
DAILY_ALLOWANCE, DAILY_EXCESS = 3, 5


def copies(shingles: np.ndarray, per_post: np.ndarray) -> np.ndarray:
    """About how many variants of each post there are, from how often its runs of words recur.

    Overwrites `shingles`: with the post's number in the low bits, one sort in place brings equal runs together.
    """
    posts = len(per_post)
    post_bits = np.uint64(posts.bit_length())
    shingles <<= post_bits
    shingles |= np.repeat(np.arange(posts, dtype=np.uint32), per_post)
    shingles.sort()
    has_copies = (shingles[FREE_COPIES:] ^ shingles[:-FREE_COPIES]) < (1 << post_bits)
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


def steadiness(matrix: sparse.csr_array, days: np.ndarray) -> np.ndarray:
    """The share of each term's posts that is left once no day may hold far more than its share of them."""
    distinct, which, day_posts = np.unique(days, return_inverse=True, return_counts=True)
    by_day = sparse.csr_array((np.ones(len(days), np.float32), (which, np.arange(len(days)))))
    counts = (by_day @ matrix).tocoo()
    totals = np.bincount(counts.col, counts.data, matrix.shape[1])
    allowed = DAILY_ALLOWANCE + DAILY_EXCESS * totals[counts.col] * day_posts[counts.row] / len(days)
    excess = np.maximum(counts.data - allowed, 0) * (distinct[counts.row] != UNDATED)
    return 1 - np.bincount(counts.col, excess, matrix.shape[1]) * safe_reciprocal(totals)
