"""Whether a few hundred labels help, each judged by a table that was fitted without it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from emolex_tasks.corpus.marks import wording_keys
from emolex_tasks.evaluation import metrics
from emolex_tasks.methods.base import LabelCheck
from emolex_tasks.methods.inputs import TrainingSet

FOLDS = 5
DRAWS = 1000
Table = tuple[np.ndarray, np.ndarray]  # weights and bias


def cross_validate(
    training: TrainingSet, texts: sparse.csr_array, before: Table, fit: Callable[[np.ndarray], Table]
) -> LabelCheck | None:
    """`fit` learns from these rows of the training set. Equal texts share a fold."""
    folds = wording_keys(training.tokens) % FOLDS
    if len(np.unique(folds)) < FOLDS:
        return None
    logits = np.tile(texts @ before[0] + before[1], (2, 1, 1))
    for fold in range(FOLDS):
        table, bias = fit(np.flatnonzero(folds != fold))
        logits[1, folds == fold] = texts[np.flatnonzero(folds == fold)] @ table + bias
    guesses = np.where(training.offered, logits, -np.inf).argmax(axis=2)
    rows, classes = np.arange(len(folds)), logits.shape[2]
    # A coarse label allows several emotions, and the first stands for them all.
    gold = training.allowed.argmax(axis=1)
    guesses = np.where(training.allowed[rows, guesses], gold, guesses)
    samples = [rows, *np.random.default_rng(0).integers(len(rows), size=(DRAWS, len(rows)))]
    scores = metrics.macro_f1(
        np.array([[metrics.confusion(gold[x], each[x], classes) for each in guesses] for x in samples])
    )
    low, high = np.quantile(scores[1:, 1] - scores[1:, 0], [0.025, 0.975])
    return LabelCheck(
        len(rows), *np.round([*scores[0], low, high, metrics.kappa(gold, guesses[1]) or 0], 3).tolist()
    )
