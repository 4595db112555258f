"""The baselines of Song et al. (2015) that are not a walk. The paper gives no formulas; these are ours."""

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal


def strongest_pmi(
    together: sparse.csr_array,
    word_posts: np.ndarray,
    signal_posts: np.ndarray,
    posts: int,
    signal_vectors: np.ndarray,
) -> np.ndarray:
    """Per emotion, a word's highest positive PMI with an emoticon or seed whose major emotion that is."""
    pairs = together.tocoo()
    pmi = np.log(pairs.data * float(posts) / word_posts[pairs.row] / signal_posts[pairs.col])
    scores = np.zeros((together.shape[0], signal_vectors.shape[1]))
    np.maximum.at(scores, (pairs.row, signal_vectors.argmax(axis=1)[pairs.col]), pmi)
    return normalise_rows(scores)


def depechemood(
    word_counts: sparse.csr_array, emoticons: sparse.csr_array, emoticon_vectors: np.ndarray
) -> np.ndarray:
    """(word, post) tf-idf times (post, emotion), normalised by column and then by row."""
    posts_with_word = np.bincount(word_counts.indices, minlength=word_counts.shape[1])
    idf = np.log(word_counts.shape[0] / np.maximum(posts_with_word, 1))
    post_emotions = normalise_rows(emoticons @ emoticon_vectors)
    per_post = safe_reciprocal(word_counts.sum(axis=1))[:, None]
    scores = idf[:, None] * (word_counts.T @ (per_post * post_emotions))
    return normalise_rows(scores * safe_reciprocal(scores.sum(axis=0)))
