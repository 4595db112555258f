"""Softmax regression whose terms share weight through their parts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

TOLERANCE = 0.05
_CURVATURE = 0.12  # about p(1 - p); it only scales the search, so that a few dozen steps suffice


@dataclass(frozen=True)
class Problem:
    """Logits are `offsets + texts @ (features @ W) + dense @ B`, with a penalty on W and on B."""

    texts: sparse.csr_array  # (text, term)
    features: sparse.csr_array  # (term, feature)
    dense: np.ndarray  # (text, column)
    offsets: np.ndarray | float
    targets: np.ndarray  # (text, class): distributions, or booleans for the classes that a label allows
    importance: np.ndarray  # per text
    feature_penalty: float
    dense_penalty: float


def balanced(targets: np.ndarray, power: float) -> np.ndarray:
    """Per class, a weight that evens out the classes: fully at `power` 1, not at all at 0."""
    shares = targets.sum(axis=0) / targets.sum()
    weights = np.where(shares > 0, np.maximum(shares, 1e-3) ** -power, 0)
    return weights / (weights @ shares)


def loss_and_gradient(
    problem: Problem, weights: np.ndarray, mix: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    logits = problem.texts @ (problem.features @ weights.astype(np.float32))
    logits += problem.dense @ mix.astype(np.float32) + problem.offsets
    # Classes first: numpy reduces over a short last axis many times more slowly.
    logits, targets = np.ascontiguousarray(logits.T), problem.targets.T
    logits -= logits.max(axis=0)
    probabilities = np.exp(logits)
    totals = probabilities.sum(axis=0)
    if targets.dtype == bool:
        targets = (probabilities + np.float32(1e-30)) * targets
        allowed = targets.sum(axis=0)
        targets, fit = targets / allowed, np.log(allowed)
    else:
        fit = (targets * logits).sum(axis=0)
    errors = ((probabilities / totals - targets) * problem.importance).T
    loss = np.sum(problem.importance * (np.log(totals) - fit), dtype=float)
    loss += (
        problem.feature_penalty * np.vdot(weights, weights) + problem.dense_penalty * np.vdot(mix, mix)
    ) / 2
    by_weights = problem.features.T @ (problem.texts.T @ errors) + problem.feature_penalty * weights
    return float(loss), by_weights, problem.dense.T @ errors + problem.dense_penalty * mix


def fit(problem: Problem, steps: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """W and B, by L-BFGS from zero; and whether the gradient had fallen to `TOLERANCE` of its first size."""
    from scipy import optimize  # slow to import, and the papers' methods never need it

    classes, features = problem.targets.shape[1], problem.features.shape[1]
    exposure = problem.features.power(2).T @ (problem.texts.power(2).T @ problem.importance)
    scale = (_CURVATURE * exposure + problem.feature_penalty)[:, None] ** -0.5
    gram = problem.dense.T.astype(float) @ (problem.dense * problem.importance[:, None])
    values, vectors = np.linalg.eigh(_CURVATURE * gram + problem.dense_penalty * np.eye(len(gram)))
    whitening = vectors / np.sqrt(values)

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = point.reshape(-1, classes)
        return rows[:features] * scale, whitening @ rows[features:]

    slopes = []

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        loss, by_weights, by_mix = loss_and_gradient(problem, *unpack(point))
        gradient = np.concatenate((by_weights * scale, whitening.T @ by_mix), axis=None)
        slopes.append(np.linalg.norm(gradient))
        return loss, gradient

    start = np.zeros((features + len(gram)) * classes)
    options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": 4}
    result = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return *unpack(result.x), bool(result.success or slopes[-1] <= TOLERANCE * slopes[0])
