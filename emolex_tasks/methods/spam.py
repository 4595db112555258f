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


def copies(shingles: np.ndarray, rows: np.ndarray, posts: int) -> np.ndarray:
    """About how many variants of each post there are, from how often its runs of words recur."""
    # With the row in its low bits, one plain sort brings each run's posts together.
    row_bits = np.uint64(max(posts - 1, 1).bit_length())
    entries = shingles << row_bits | rows.astype(np.uint64)
    entries.sort()
    runs = entries >> row_bits
    counts = np.diff(np.flatnonzero(runs[1:] != runs[:-1]), prepend=-1, append=len(runs) - 1)
    is_copied = np.repeat(counts > FREE_COPIES, counts)
    copied_rows = (entries[is_copied] ^ runs[is_copied] << row_bits).astype(np.int64)
    counts = counts[counts > FREE_COPIES]
    total, copied = np.bincount(rows, minlength=posts), np.bincount(copied_rows, minlength=posts)
    typical = np.exp(
        np.bincount(copied_rows, np.repeat(np.log(counts), counts), posts) * safe_reciprocal(copied)
    )
    return np.where((copied >= FEWEST_SHINGLES) & (copied >= COPIED_SHARE * total), typical, 1)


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
