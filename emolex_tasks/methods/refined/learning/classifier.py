"""From words' features to whether each is emotional, and to which emotion. No known word sees its own label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from emolex_tasks.common import threads
from emolex_tasks.common.arrays import centred, softmax, standardised
from emolex_tasks.methods.refined import regression

NEAREST = 5
_NEUTRAL_SAMPLE = 1500
_BLOCK = 512


@dataclass(frozen=True)
class Judgement:
    log_odds: np.ndarray  # of being an emotion word
    emotions: np.ndarray  # (word, emotion), if it is one
    by_neighbours: np.ndarray  # (word, emotion or neutral): scores from each kind of feature alone
    by_posts: np.ndarray


def judge(neighbours: np.ndarray, posts: np.ndarray, others: np.ndarray, labels: np.ndarray) -> Judgement:
    """`labels` is (word, emotion or neutral), with zeros for a word that is not in the training set.

    The many neighbour features are first reduced to a few leave-one-out scores, on which two small models are fitted.
    """
    known, emotional = np.flatnonzero(labels.any(axis=1)), np.flatnonzero(labels[:, :-1].any(axis=1))
    weights = labels[known] @ regression.balanced(labels[known], 0.6)
    near, far = (ridge(x, labels, known, weights, penalty) for x, penalty in ((neighbours, 2), (posts, 20)))
    to_emotional, votes = nearest(neighbours, emotional, labels[:, :-1])
    neutral = np.flatnonzero(labels[:, -1])
    to_neutral, _ = nearest(neighbours, neutral[:: 1 + len(neutral) // _NEUTRAL_SAMPLE], labels[:, :-1])
    which = np.hstack((0.3 * posts, 0.5 * standardised(np.hstack((near, votes)))))
    emotions = softmax(_logistic(which, emotional, labels[emotional, :-1], 5))

    near_lean, far_lean = centred(near[:, :-1]), centred(far[:, :-1])
    derived = (
        *(near, to_emotional, to_neutral, emotions.max(axis=1), near_lean.max(axis=1), far_lean.max(axis=1)),
        *(
            (near_lean * far_lean).sum(axis=1),
            np.minimum(near, far)[:, :-1].max(axis=1),
            near[:, -1] * far[:, -1],
        ),
        *(near[:, -1] * posts[:, -1], far[:, -1] * posts[:, -1]),  # a frequent word's scores are surer
    )
    whether = np.hstack((standardised(np.column_stack(derived)), posts, others))
    logits = _logistic(whether, known, np.column_stack((1 - labels[known, -1], labels[known, -1])), 2)
    return Judgement(logits[:, 0] - logits[:, 1], emotions, near, far)


def ridge(
    features: np.ndarray, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    """Every word's prediction by weighted ridge regression on `rows`; for those rows, the leave-one-out one."""
    features = np.column_stack((features, np.full(len(features), 10, np.float32)))
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    design = features[rows] * root
    inverse = np.linalg.inv(design.T @ design + penalty * np.eye(design.shape[1])).astype(np.float32)
    predictions = features @ (inverse @ (design.T @ (labels[rows] * root).astype(np.float32)))
    leverage = ((design @ inverse) * design).sum(axis=1, keepdims=True)
    predictions[rows] = (predictions[rows] - leverage * labels[rows]) / (1 - leverage)
    return predictions


def nearest(vectors: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's mean cosine with its nearest others among `rows`, and their labels weighted by it."""
    targets = np.ascontiguousarray(vectors[rows].T)

    def of_block(start: int) -> tuple[np.ndarray, np.ndarray]:
        cosines = vectors[start : start + _BLOCK] @ targets
        own, every = np.flatnonzero((rows >= start) & (rows < start + _BLOCK)), np.arange(len(cosines))
        cosines[rows[own] - start, own] = -1
        mean, votes = np.zeros(len(cosines)), np.zeros((len(cosines), labels.shape[1]))
        for _ in range(NEAREST):  # a few passes of argmax are far faster than argpartition
            best = cosines.argmax(axis=1)
            mean += cosines[every, best] / NEAREST
            votes += cosines[every, best, None] * labels[rows[best]]
            cosines[every, best] = -1
        return mean, votes

    means, votes = zip(*threads.each(of_block, range(0, len(vectors), _BLOCK)), strict=True)
    return np.concatenate(means), np.vstack(votes)


def _logistic(features: np.ndarray, rows: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    features = np.column_stack((features, np.full(len(features), 10))).astype(np.float32)
    no_terms, no_parts = (
        sparse.csr_array((len(rows), 0), dtype=np.float32),
        sparse.csr_array((0, 0), dtype=np.float32),
    )
    importance = (targets @ regression.balanced(targets, 0.5)).astype(np.float32)
    targets = np.asfortranarray(targets, np.float32)
    problem = regression.Problem(no_terms, no_parts, features[rows], 0, targets, importance, 1, penalty)
    return features @ regression.fit(problem, 40)[1]
