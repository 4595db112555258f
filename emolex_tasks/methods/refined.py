"""The mathematics of `refined`: several views of each term, mixed linearly into one table of weights.

A table has a row per term, a column per emotion and a last column for neutral.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import centred, normalise_rows, softmax
from emolex_tasks.methods import regression
from emolex_tasks.methods.regression import Problem

LOG_ODDS_PRIOR = 20  # posts' worth of the class shares
DISTANT_POSTS, DISTANT_PENALTY, DISTANT_STEPS = 250_000, 3.0, 10
BALANCE = 0.5  # between honest probabilities (0) and equal care for rare classes (1)
TERM_PENALTY, MIX_PENALTY, STEPS = 3.5, 10.0, 40
SHORT_TEXT_TERMS, SEED_MARGIN = 8, 1.0
LONE_WORD_TERMS = 2
_BIAS_FREEDOM = 3
_RULED_OUT = 50  # in log-odds


def soft_labels(evidence: np.ndarray) -> np.ndarray:
    return normalise_rows(evidence).astype(np.float32)


def log_odds(texts: sparse.csr_array, labels: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """How much likelier each emotion is in the texts that hold a term, shrunk toward no difference."""
    counts = (texts.T @ labels) * trust[:, None]
    shares = normalise_rows(counts.sum(axis=0, keepdims=True) + 1e-9)
    return centred(np.log1p(counts / (LOG_ODDS_PRIOR * shares)))


def relabelled(texts: sparse.csr_array, odds: np.ndarray) -> np.ndarray:
    """Each text's emotions by all its terms: one round of self-training."""
    return softmax(texts @ odds.astype(np.float32))


def trusted_logs(distributions: np.ndarray, posts: np.ndarray) -> np.ndarray:
    return centred(np.log(distributions + 0.02)) * (posts / (posts + LOG_ODDS_PRIOR))[:, None]


def distant_regression(texts: sparse.csr_array, features: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Feature weights of a class-balanced regression on soft labels."""
    rows = np.flatnonzero(labels.any(axis=1))[:DISTANT_POSTS]
    if not len(rows):
        return np.zeros((features.shape[1], labels.shape[1]))
    weighted = labels[rows] * regression.balanced(labels[rows], 1).astype(np.float32)
    importance = weighted.sum(axis=1)
    targets = np.asfortranarray(weighted / importance[:, None])
    constant = np.ones((len(rows), 1), np.float32)
    problem = Problem(texts[rows], features, constant, 0, targets, importance, DISTANT_PENALTY, 1)
    return regression.fit(problem, DISTANT_STEPS)[0]


def with_strength(view: np.ndarray) -> np.ndarray:
    """A view and how much it says at all, which is what tells neutral from emotional."""
    return np.column_stack((view, np.linalg.norm(view, axis=1))).astype(np.float32)


@dataclass(frozen=True)
class Lesson:
    """What labelled sentences add to a table."""

    mix: np.ndarray  # (views' columns, table's columns)
    features: np.ndarray  # (features, table's columns)
    bias: np.ndarray


def learn(
    texts: sparse.csr_array,
    allowed: np.ndarray,
    offered: np.ndarray,
    table: np.ndarray,
    bias: np.ndarray,
    views: np.ndarray,
    features: sparse.csr_array,
) -> Lesson:
    """Change the mix, and correct each feature, as far as the labels pay for.

    A sentence says nothing about a class that its file never `offered`, so labels without `neutral` leave
    the neutral rule alone.
    """
    taught = np.flatnonzero(allowed.any(axis=0))
    targets = np.asfortranarray(allowed[:, taught])
    shares = normalise_rows(targets)
    importance = (shares @ regression.balanced(shares, BALANCE)).astype(np.float32)
    terms = np.unique(texts.indices)
    used = np.unique(features[terms].indices)
    dense = np.column_stack((texts @ views, np.full(len(targets), _BIAS_FREEDOM))).astype(np.float32)
    offsets = (texts @ table + bias - _RULED_OUT * ~offered)[:, taught].astype(np.float32)
    problem = Problem(
        texts[:, terms],
        features[terms][:, used],
        dense,
        offsets,
        targets,
        importance,
        TERM_PENALTY,
        MIX_PENALTY,
    )
    corrections, mix = regression.fit(problem, STEPS)
    lesson = Lesson(*(np.zeros((*rows, len(bias))) for rows in (views.shape[1:], features.shape[1:], ())))
    lesson.mix[:, taught], lesson.bias[taught] = mix[:-1], _BIAS_FREEDOM * mix[-1]
    lesson.features[np.ix_(used, taught)] = corrections
    return lesson


def freedom(table: np.ndarray, is_whole: np.ndarray) -> np.ndarray:
    """How far labels may move each term: further if the corpus already finds it emotional."""
    strength = np.linalg.norm(centred(table[:, :-1]), axis=1)
    return np.where(is_whole, 0.5 + np.minimum(strength / 3, 1.5), 1.2).astype(np.float32)


def alone(table: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a text of just that term: its distribution, and the chance of its major emotion with neutral in play."""
    logits = table / np.sqrt(2) + bias
    return softmax(logits[:, :-1]), softmax(logits)[:, :-1].max(axis=1)


def with_seeds_heard(table: np.ndarray, bias: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Raise each seed's major emotion until it decides a short text, however few posts have the seed."""
    rows = np.flatnonzero(seeds.any(axis=1))
    major = seeds[rows].argmax(axis=1)
    # The longer a text, the more another column's lead in the bias counts.
    leads = np.maximum(bias - bias[major, None], 0) * np.sqrt(1 + SHORT_TEXT_TERMS)
    needed = table[rows] + leads + SEED_MARGIN * (np.arange(len(bias)) != major[:, None])
    table = table.copy()
    table[rows, major] = needed.max(axis=1)
    return table


def never_neutral(table: np.ndarray, bias: np.ndarray, rows: np.ndarray, terms: int) -> np.ndarray:
    """Lower these rows' neutral weight until each is emotional in a text of so many terms. No emotion moves."""
    logits = table[rows] + np.sqrt(1 + terms) * bias
    table = table.copy()
    table[rows, -1] -= np.maximum(logits[:, -1] - logits[:, :-1].max(axis=1), 0)
    return table


def per_usage(distributions: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each word's distribution times how its (word, usage, emotion) counts differ from the word's as a whole."""
    overall = normalise_rows(counts.sum(axis=1) + 1)[:, None]
    moved = distributions[:, None] * (counts + LOG_ODDS_PRIOR * overall) / overall
    return moved / moved.sum(axis=2, keepdims=True)
