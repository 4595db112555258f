"""The metrics of Song et al. (2015), and the usual macro-F1 with its bootstrap interval."""

from typing import Any, TypedDict

import numpy as np

from emolex_tasks.common.arrays import ranking, safe_reciprocal

NO_CLASS = -1


# Typed dictionaries, since manifests and `--json` hold them as they are.
class ClassScores(TypedDict):
    precision: float
    recall: float
    f1: float
    sentences: int


class Classification(TypedDict):
    sentences: int
    macro_f1: float
    macro_f1_interval: list[float]
    MaP: float
    MaR: float
    MaF: float
    accuracy: float
    coverage: float
    classes: dict[str, ClassScores]
    confusion: list[list[int]]


class ReferenceAgreement(TypedDict):
    shared_words: int
    precision: float
    recall: float
    f: float
    kl: float
    classes: dict[str, dict[str, int]]


def confusion(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Gold classes down, predicted across; the extra last column counts texts that got no class."""
    cells = gold * (classes + 1) + np.where(predicted == NO_CLASS, classes, predicted)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)


def _harmonic(a: Any, b: Any) -> Any:
    return 2 * a * b * safe_reciprocal(a + b)


def _per_class(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hits = np.diagonal(matrix, axis1=-2, axis2=-1)
    precision = hits * safe_reciprocal(matrix.sum(axis=-2)[..., :-1])
    recall = hits * safe_reciprocal(matrix.sum(axis=-1))
    return precision, recall, _harmonic(precision, recall)


def macro_f1(matrix: np.ndarray) -> Any:
    """The mean F1 over the classes that have a gold example; of one confusion matrix or a stack."""
    present = matrix.sum(axis=-1) > 0
    return (_per_class(matrix)[2] * present).sum(axis=-1) / present.sum(axis=-1)


def bootstrap_interval(matrix: np.ndarray, draws: int = 2000) -> list[float]:
    """95% interval of macro-F1. Resampling texts is the same as resampling the matrix's cells."""
    samples = np.random.default_rng(0).multinomial(matrix.sum(), (matrix / matrix.sum()).ravel(), draws)
    return np.quantile(macro_f1(samples.reshape(draws, *matrix.shape)), [0.025, 0.975]).tolist()


def predictions(scores: np.ndarray) -> np.ndarray:
    return np.where(scores.any(axis=1), scores.argmax(axis=1), NO_CLASS)


def average_precision(scores: np.ndarray, gold: np.ndarray, gold2: np.ndarray) -> float:
    """Multi-label ranking precision over one or two gold labels. A text with no score counts as zero."""
    ranks = np.argsort(ranking(scores), axis=1) + 1
    rows = np.arange(len(gold))
    first, second = ranks[rows, gold], ranks[rows, gold2]
    both = (1 / np.minimum(first, second) + 2 / np.maximum(first, second)) / 2
    per_text = np.where((gold2 == NO_CLASS) | (gold2 == gold), 1 / first, both)
    return float(np.mean(per_text * scores.any(axis=1)))


def classification(gold: np.ndarray, predicted: np.ndarray, names: list[str]) -> Classification:
    matrix = confusion(gold, predicted, len(names))
    precision, recall, f1 = _per_class(matrix)
    support = matrix.sum(axis=1)
    macro_precision, macro_recall = precision[support > 0].mean(), recall[support > 0].mean()
    return {
        "sentences": len(gold),
        "macro_f1": float(macro_f1(matrix)),
        "macro_f1_interval": bootstrap_interval(matrix),
        "MaP": float(macro_precision),
        "MaR": float(macro_recall),
        "MaF": float(_harmonic(macro_precision, macro_recall)),
        "accuracy": float(np.mean(gold == predicted)),
        "coverage": float(np.mean(predicted != NO_CLASS)),
        "classes": {
            name: {"precision": float(p), "recall": float(r), "f1": float(f), "sentences": int(n)}
            for name, p, r, f, n in zip(names, precision, recall, f1, support, strict=True)
        },
        "confusion": matrix.tolist(),
    }


def kappa(first: np.ndarray, second: np.ndarray) -> float | None:
    """Cohen's kappa: agreement beyond chance. None if both give one and the same answer throughout."""
    chance = sum(np.mean(first == answer) * np.mean(second == answer) for answer in np.unique(first))
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else None


def calibration_error(probabilities: np.ndarray, gold: np.ndarray, bins: int = 10) -> float:
    """The mean gap between the top probability and how often it is right (ECE)."""
    confidence = probabilities.max(axis=1)
    gaps = confidence - (probabilities.argmax(axis=1) == gold)
    return float(
        np.abs(np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), gaps)).sum() / len(gold)
    )


def agreement(
    built: np.ndarray, reference: np.ndarray, shared: np.ndarray, names: list[str]
) -> ReferenceAgreement:
    """Two lexicons' (words, emotions) tables, compared by major emotion on the `shared` pairs of rows.

    A reference that ties several emotions for a word, as NRC's does, agrees with any of them.
    """
    major = built.argmax(axis=1)
    is_top = reference == reference.max(axis=1, keepdims=True)
    shared_major = major[shared[:, 0]]
    agrees = is_top[shared[:, 1], shared_major]
    precision, recall = agrees.sum() / max(len(shared), 1), agrees.sum() / max(len(reference), 1)
    # Half a word in each class keeps the divergence finite when a class is empty.
    ours = np.bincount(major, minlength=len(names)) + 0.5
    theirs = (is_top / is_top.sum(axis=1, keepdims=True)).sum(axis=0) + 0.5
    ours, theirs = ours / ours.sum(), theirs / theirs.sum()
    return {
        "shared_words": len(shared),
        "precision": float(precision),
        "recall": float(recall),
        "f": float(_harmonic(precision, recall)),
        "kl": float(np.sum(ours * np.log(ours / theirs))),
        "classes": {
            name: {"words": int((shared_major == i).sum()), "agree": int(agrees[shared_major == i].sum())}
            for i, name in enumerate(names)
        },
    }
