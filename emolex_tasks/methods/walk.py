"""The multi-label random walk of Song et al. (2015), on sparse matrices."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from emolex_tasks.common import threads
from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal

DAMPING = 0.85  # the paper's `a`; the min-max scaling of each round cancels it
_BLOCK = 4_000_000


@dataclass(frozen=True)
class Graph:
    """Edge weights from each word. `words` holds each pair once, above the diagonal."""

    words: sparse.csr_array
    emoticons: sparse.csr_array
    seeds: sparse.csr_array


@dataclass(frozen=True)
class Walk:
    distributions: np.ndarray  # a row of zeros for a word with no edge
    changes: list[float]  # the norm of the change in each round
    converged: bool


def edge_weights(
    together: sparse.csr_array, row_posts: np.ndarray, column_posts: np.ndarray, posts: int
) -> sparse.csr_array:
    """c * logistic(c * M / (n(i) * n(j))). Overwrites the counts, since this matrix is the largest we hold."""
    for start in range(0, together.nnz, _BLOCK):
        block = slice(start, min(start + _BLOCK, together.nnz))
        rows = np.searchsorted(together.indptr, np.arange(block.start, block.stop), side="right") - 1
        counts = together.data[block]
        lift = counts * float(posts) / row_posts[rows] / column_posts[together.indices[block]]
        counts /= 1 + np.exp(-lift)
    return together


def walk(
    graph: Graph,
    emoticon_vectors: np.ndarray,
    seed_vectors: np.ndarray,
    *,
    b1: float,
    b2: float,
    eps: float,
    max_rounds: int,
) -> Walk:
    upper, lower = graph.words, graph.words.T
    per_word = safe_reciprocal(upper.sum(axis=1) + upper.sum(axis=0))[:, None]
    anchored = b2 * _mean_of(graph.emoticons, emoticon_vectors)
    anchored += max(1 - b1 - b2, 0) * _mean_of(graph.seeds, seed_vectors)
    current = np.full(anchored.shape, 1 / anchored.shape[1])
    # An emotion that nothing reaches would keep a trace of the uniform start, which scaling would blow up.
    reached = anchored.any(axis=0)
    changes: list[float] = []
    while len(changes) < max_rounds and (not changes or changes[-1] >= eps):
        above, below = threads.together(partial(upper.dot, current), partial(lower.dot, current))
        mixed = b1 * per_word * (above + below) + anchored
        following = normalise_rows(_scale_columns(1 - DAMPING + DAMPING * mixed) * reached)
        changes.append(float(np.linalg.norm(following - current)))
        current = following
    return Walk(current, changes, changes[-1] < eps)


def _mean_of(weights: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    return safe_reciprocal(weights.sum(axis=1))[:, None] * (weights @ vectors)


def _scale_columns(matrix: np.ndarray) -> np.ndarray:
    if not len(matrix):
        return matrix
    low = matrix.min(axis=0)
    span = matrix.max(axis=0) - low
    return (matrix - low) * safe_reciprocal(np.where(span > 1e-12, span, 0))
