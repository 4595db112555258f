"""Means with 95% intervals, from scores alone or corrected by a few labels. Arrays in, arrays out.

The correction is prediction-powered inference with a tuned weight (PPI++; Angelopoulos, Duchi and Zrnic,
2023). Its usual normal interval is too short for a rare class or a small group, so Wilson's is used instead,
on the number of labels that the corrected estimate is worth.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

Z = float(special.ndtri(0.975))
FEW_HITS = 3
FEW_LABELS = (
    10  # a group with fewer borrows the rest from the whole sample, for its value but not its interval
)
UNEXPLAINED = 5  # squared error added to each group, so that a few lucky scores cannot narrow an interval


class Estimate(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def share(hits: np.ndarray, count: np.ndarray) -> Estimate:
    """`hits / count` with Wilson's interval; NaN where the count is 0."""
    count = np.where(count > 0, count, np.nan)
    return _wilson(hits / count, count)


def signed_mean(total: np.ndarray, squares: np.ndarray, count: np.ndarray) -> Estimate:
    """The mean of values between -1 and 1, from their sum and the sum of their squares."""
    count = np.where(count > 0, count, np.nan)
    return _student(total / count, (squares - total**2 / count).clip(0), count)


def _wilson(value: np.ndarray, count: np.ndarray) -> Estimate:
    return Estimate(value, _lower_bound(value, count), 1 - _lower_bound(1 - value, count))


def _lower_bound(value: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Wilson's bound is too high after very few hits, so there Poisson's is used (Brown, Cai, DasGupta 2001)."""
    hits = value * count
    wilson = (hits + Z**2 / 2 - Z * np.sqrt(hits * (1 - value) + Z**2 / 4)) / (count + Z**2)
    poisson = special.gammaincinv(hits.clip(1e-9, FEW_HITS + 1), 0.05) / count
    return np.where(hits < FEW_HITS + 0.5, np.minimum(wilson, poisson), wilson).clip(0, value)


def _student(value: np.ndarray, scatter: np.ndarray, count: np.ndarray) -> Estimate:
    """One more squared error of 1 keeps a few equal values from seeming certain."""
    half = special.stdtrit(count, 0.975) * np.sqrt(scatter + 1) / count
    return Estimate(value, (value - half).clip(-1, 1), (value + half).clip(-1, 1))


class Sample(NamedTuple):
    """Labels of a random sample of the texts. Each text belongs to one group."""

    groups: np.ndarray  # (labels,) group numbers
    truth: np.ndarray  # (labels, measures)
    scores: np.ndarray  # (labels, measures)


class _Correction(NamedTuple):
    value: np.ndarray  # (groups, measures), from each group's own labels; 0 where it has none
    steadied: np.ndarray  # the same, with labels borrowed where a group has few
    labels: np.ndarray  # (groups, 1)
    scatter: np.ndarray  # of the labels around their group's mean
    left: np.ndarray  # the part of that scatter which the scores do not explain


def _correct(sample: Sample, mean_scores: np.ndarray, texts: np.ndarray) -> _Correction:
    """Each group's mean label, less a weight times how far its labelled texts score above all its texts."""
    groups, truth = sample.groups, sample.truth
    count = np.bincount(groups, minlength=len(texts))[:, None]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(groups, column, len(texts)) for column in values.T])

    def scatter_of(values: np.ndarray) -> np.ndarray:
        return (sums(values**2) - sums(values) ** 2 / count.clip(1)).clip(0)

    excess = sample.scores - mean_scores[groups]
    centred = excess - excess.mean(axis=0)
    weight = ((truth * centred).sum(axis=0) / (centred**2).sum(axis=0).clip(1e-9)).clip(0, 1)
    rectified = truth - weight * excess
    whole = rectified.mean(axis=0) + weight * (mean_scores - mean_scores[groups].mean(axis=0))
    borrowed = (FEW_LABELS - count).clip(0)
    scatter, left = scatter_of(truth), scatter_of(rectified)
    return _Correction(
        sums(rectified) / count.clip(1),
        (sums(rectified) + borrowed * whole) / (count + borrowed),
        count,
        scatter,
        left + (scatter - left) * count / texts[:, None].clip(1),  # the mean score is an estimate too
    )


def corrected_shares(sample: Sample, mean_scores: np.ndarray, texts: np.ndarray) -> Estimate:
    """(groups, classes) shares. `mean_scores` are the mean probabilities of each group's `texts`."""
    found = _correct(sample, mean_scores, texts)
    worth = found.labels.clip(1) * (found.scatter + UNEXPLAINED) / (found.left + UNEXPLAINED)
    interval = _wilson(found.value.clip(0, 1), worth)
    value = found.steadied.clip(0, 1)
    return _around(value / value.sum(axis=1, keepdims=True), interval, found.labels > 0, 0)


def corrected_signed_mean(sample: Sample, mean_scores: np.ndarray, texts: np.ndarray) -> Estimate:
    """As `corrected_shares`, for values between -1 and 1."""
    found = _correct(sample, mean_scores, texts)
    interval = _student(found.value.clip(-1, 1), found.left, found.labels.clip(1))
    return _around(found.steadied.clip(-1, 1), interval, found.labels > 0, -1)


def _around(value: np.ndarray, interval: Estimate, has_labels: np.ndarray, least: int) -> Estimate:
    """A group with no labels gets the whole scale: nothing bounds the lexicon's error there."""
    low, high = np.where(has_labels, interval.low, least), np.where(has_labels, interval.high, 1)
    return Estimate(value, np.minimum(low, value), np.maximum(high, value))


def pooled(estimate: Estimate, weights: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> Estimate:
    """Weighted means of runs of independent estimates. Distances to the bounds add in squares (MOVER)."""

    def sums(values: np.ndarray) -> np.ndarray:
        running = np.append(0, np.cumsum(values))
        return running[stops] - running[starts]

    total = sums(weights)
    value = sums(weights * estimate.value) / total
    below, above = (
        np.sqrt(sums((weights * (bound - estimate.value)) ** 2).clip(0)) / total
        for bound in (estimate.low, estimate.high)
    )
    return Estimate(value, value - below, value + above)
