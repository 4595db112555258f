"""The mathematics of the table of weights: a row per term, a column per emotion and a last one for neutral."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import centred, normalise_rows, softmax
from emolex_tasks.methods.refined import regression
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.regression import Problem

_BIAS_FREEDOM = 3
_RULED_OUT = 50  # in log-odds


def soft_labels(evidence: np.ndarray) -> np.ndarray:
    return normalise_rows(evidence).astype(np.float32)


def log_odds(texts: sparse.csr_array, labels: np.ndarray, trust: np.ndarray, prior: float) -> np.ndarray:
    """How much likelier each emotion is in the texts that hold a term, shrunk toward no difference."""
    counts = (texts.T @ labels) * trust[:, None]
    shares = normalise_rows(counts.sum(axis=0, keepdims=True) + 1e-9)
    return centred(np.log1p(counts / (prior * shares)))


def relabelled(texts: sparse.csr_array, odds: np.ndarray) -> np.ndarray:
    """Each text's emotions by all its terms: one round of self-training."""
    return softmax(texts @ odds.astype(np.float32))


def shrunk_logs(distributions: np.ndarray, posts: np.ndarray, prior: float) -> np.ndarray:
    return centred(np.log(distributions + 0.02)) * (posts / (posts + prior))[:, None]


def distant_regression(
    texts: sparse.csr_array, features: sparse.csr_array, labels: np.ndarray, p: Parameters
) -> tuple[np.ndarray, bool]:
    """Feature weights of a class-balanced regression on soft labels, and whether it converged."""
    rows = np.flatnonzero(labels.any(axis=1))[: p.regression_posts]
    if not len(rows):
        return np.zeros((features.shape[1], labels.shape[1])), True
    weighted = labels[rows] * regression.balanced(labels[rows], 1).astype(np.float32)
    importance = weighted.sum(axis=1)
    targets = np.asfortranarray(weighted / importance[:, None])
    constant = np.ones((len(rows), 1), np.float32)
    problem = Problem(texts[rows], features, constant, 0, targets, importance, p.regression_penalty, 1)
    weights, _, converged = regression.fit(problem, p.regression_steps)
    return weights, converged


def with_norm(features: np.ndarray) -> np.ndarray:
    """Adds each row's length as a column, which is what tells neutral terms from emotional ones."""
    return np.column_stack((features, np.linalg.norm(features, axis=1))).astype(np.float32)


@dataclass(frozen=True)
class Update:
    """What labelled sentences add to a table."""

    mix: np.ndarray  # (feature, table's column)
    parts: np.ndarray  # (part, table's column)
    bias: np.ndarray
    converged: bool


def fit_labels(
    texts: sparse.csr_array,
    allowed: np.ndarray,
    offered: np.ndarray,
    table: np.ndarray,
    bias: np.ndarray,
    features: np.ndarray,
    parts: sparse.csr_array,
    p: Parameters,
) -> Update:
    """A penalised regression on the terms' features and parts, starting from `table`.

    A sentence says nothing about a class that its file never `offered`, so labels without `neutral` leave
    the neutral column alone.
    """
    classes = np.flatnonzero(allowed.any(axis=0))
    targets = np.asfortranarray(allowed[:, classes])
    shares = normalise_rows(targets)
    importance = (shares @ regression.balanced(shares, p.class_balance)).astype(np.float32)
    terms = np.unique(texts.indices)
    used = np.unique(parts[terms].indices)
    dense = np.column_stack((texts @ features, np.full(len(targets), _BIAS_FREEDOM))).astype(np.float32)
    offsets = (texts @ table + bias - _RULED_OUT * ~offered)[:, classes].astype(np.float32)
    sparse_inputs = texts[:, terms], parts[terms][:, used]
    problem = Problem(*sparse_inputs, dense, offsets, targets, importance, p.term_penalty, p.mix_penalty)
    by_part, by_feature, converged = regression.fit(problem, p.steps)
    mix, moved = np.zeros((len(by_feature), len(bias))), np.zeros((parts.shape[1], len(bias)))
    mix[:, classes], moved[np.ix_(used, classes)] = by_feature, by_part
    return Update(mix[:-1], moved, _BIAS_FREEDOM * mix[-1], converged)


def freedom(table: np.ndarray, is_whole: np.ndarray) -> np.ndarray:
    """How far labels may move each term: further if the corpus already finds it emotional."""
    strength = np.linalg.norm(centred(table[:, :-1]), axis=1)
    return np.where(is_whole, 0.5 + np.minimum(strength / 3, 1.5), 1.2).astype(np.float32)


def logits_alone(table: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The log-odds of a text of just that term."""
    return table / np.sqrt(2) + bias


def alone(table: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a text of just that term: its distribution, and the chance of its major emotion with neutral in play."""
    logits = logits_alone(table, bias)
    return softmax(logits[:, :-1]), softmax(logits)[:, :-1].max(axis=1)


def per_usage(distributions: np.ndarray, counts: np.ndarray, prior: float) -> np.ndarray:
    """Each word's distribution times how its (word, usage, emotion) counts differ from the word's as a whole."""
    overall = normalise_rows(counts.sum(axis=1) + 1)[:, None]
    moved = distributions[:, None] * (counts + prior * overall) / overall
    return moved / moved.sum(axis=2, keepdims=True)
