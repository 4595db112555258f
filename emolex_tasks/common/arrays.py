"""Small array operations that the methods share."""

import numpy as np


def safe_reciprocal(values: np.ndarray) -> np.ndarray:
    values = np.asarray(values, float)
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def normalise_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to sum to 1; a row of zeros stays zero."""
    return matrix * safe_reciprocal(matrix.sum(axis=1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def centred(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=1, keepdims=True)


def ranking(scores: np.ndarray) -> np.ndarray:
    """Each row's columns from the largest score down; ties go to the earlier column."""
    return np.argsort(-scores, axis=1, kind="stable")


def rounded_shares(distributions: np.ndarray, decimals: int) -> np.ndarray:
    """Rounded so that each row still sums to 1; its largest share takes up the difference."""
    rounded = np.round(distributions, decimals)
    rounded[np.arange(len(rounded)), distributions.argmax(axis=1)] += 1 - rounded.sum(axis=1)
    return rounded


def standardised(matrix: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and standard deviation 1."""
    return ((matrix - matrix.mean(axis=0)) / matrix.std(axis=0).clip(1e-6)).astype(np.float32)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9)
