"""The strength of association between hashtags and classes, from Fraisse and Paroubek (2014)."""

import numpy as np

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal

HALF_TRUST_REPEATS = 5


def association(together: np.ndarray, hashtag_posts: np.ndarray, class_posts: np.ndarray) -> np.ndarray:
    """exp(SoA) for each (hashtag, class): freq(h, e) / (freq(h) * freq(e)), and zero where they never meet."""
    return together * safe_reciprocal(np.outer(hashtag_posts, class_posts))


def strength(associations: np.ndarray, together: np.ndarray) -> np.ndarray:
    """What hashtags are ranked by: the best class's share, shrunk so that one post alone counts for nothing."""
    rows, best = np.arange(len(together)), associations.argmax(axis=1)
    repeats = together[rows, best] - 1
    return normalise_rows(associations)[rows, best] * repeats / (repeats + HALF_TRUST_REPEATS)
