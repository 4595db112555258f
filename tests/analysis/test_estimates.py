"""The estimators against their definitions, and their intervals against repeated sampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from emolex_tasks.analysis import estimates
from emolex_tasks.analysis.estimates import Sample


def population(rng, shares, size, skill=2.0):
    """One-hot truth, and the probabilities of a classifier that favours the first class."""
    truth = np.eye(len(shares))[rng.choice(len(shares), size, p=shares)]
    return truth, special.softmax(
        skill * truth + rng.normal(size=truth.shape) + np.eye(len(shares))[0], axis=1
    )


def corrected(truth, scores, groups, rows):
    means = np.array([scores[groups == group].mean(axis=0) for group in np.unique(groups)])
    return estimates.corrected_shares(
        Sample(groups[rows], truth[rows], scores[rows]), means, np.bincount(groups)
    )


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (4, 30), (500, 1908), (12, 12)])
def test_a_share_has_wilsons_interval(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert estimates.share(np.array(hits), np.array(count)) == pytest.approx(
        (hits / count, *expected), abs=1e-9
    )


@pytest.mark.parametrize("count", [10, 30, 300])
def test_the_exact_coverage_of_a_share_has_no_dip_near_zero(count):
    hits = np.arange(count + 1)
    _, low, high = estimates.share(hits, np.array(count))
    truths = np.linspace(0.0002, 0.5, 2500)[:, None]
    coverage = (stats.binom.pmf(hits, count, truths) * ((low <= truths) & (truths <= high))).sum(axis=1)
    assert coverage.min() > 0.91 and 0.95 < coverage.mean() < 0.975  # Wilson's alone falls to 0.84


def test_valence_has_a_t_interval_that_a_single_text_cannot_narrow():
    values = np.random.default_rng(0).uniform(-1, 1, 2000)
    found = estimates.signed_mean(values.sum(), (values**2).sum(), np.array(len(values)))
    assert found[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-4)
    assert estimates.signed_mean(np.array(0.9), np.array(0.81), np.array(1)) == (0.9, -1, 1)


def test_the_correction_is_the_regression_estimator():
    truth, scores = population(np.random.default_rng(0), [0.3, 0.7], 5000, skill=1)
    slope, intercept = np.polyfit(scores[:300, 0], truth[:300, 0], 1)
    assert 0 < slope < 1
    found = corrected(truth, scores, np.zeros(5000, int), np.arange(300))
    assert found.value[0, 0] == pytest.approx(intercept + slope * scores[:, 0].mean())


def test_labels_of_every_text_give_the_labels_own_share():
    truth, scores = population(np.random.default_rng(0), [0.3, 0.7], 200)
    found = corrected(truth, scores, np.zeros(200, int), np.arange(200))
    assert np.allclose(np.vstack(found), estimates.share(truth.sum(axis=0), np.array(200)))


@pytest.mark.slow
@pytest.mark.parametrize(("skill", "most_width"), [(3, 0.85), (0, 1.005)])
def test_intervals_hold_rare_classes_and_small_groups_whose_errors_differ(skill, most_width):
    rng = np.random.default_rng(0)
    parts = [
        population(rng, [0.1, 0.58, 0.3, 0.02], 8000, skill),
        population(rng, [0.6, 0.1, 0.295, 0.005], 1700, skill),
        population(rng, [0.05, 0.05, 0.2, 0.7], 300, 0),
    ]
    truth, scores = map(np.concatenate, zip(*parts, strict=True))
    groups = np.repeat(range(3), [8000, 1700, 300])
    true = np.array([part[0].mean(axis=0) for part in parts])
    held, widths = [], []
    for _ in range(500):
        rows = rng.choice(len(groups), 300, replace=False)
        _, low, high = corrected(truth, scores, groups, rows)
        own = truth[rows[groups[rows] == 0]]
        alone = estimates.share(own.sum(axis=0), np.array(len(own)))
        held.append((low <= true) & (true <= high))
        widths.append([(high - low)[0].mean(), (alone.high - alone.low).mean()])
    assert np.mean(held, axis=0).min() >= 0.93
    assert np.divide(*np.mean(widths, axis=0)) < most_width


@given(st.integers(0, 1000), st.integers(1, 60), st.integers(1, 8))
def test_corrected_shares_sum_to_one_inside_their_intervals(seed, labels, groups):
    truth, scores = population(np.random.default_rng(seed), [0.7, 0.29, 0.01], 80)
    value, low, high = corrected(truth, scores, np.arange(80) % groups, np.arange(labels))
    assert np.allclose(value.sum(axis=1), 1)
    assert ((low >= 0) & (low <= value) & (value <= high) & (high <= 1)).all()
    assert ((high - low)[labels:] == 1).all()  # the groups with no labels


def test_pooling_weights_by_texts_and_adds_variances():
    parts = estimates.Estimate(np.array([0.2, 0.6]), np.array([0.12, 0.56]), np.array([0.28, 0.64]))
    found = estimates.pooled(parts, np.array([1.0, 3.0]), np.array([0]), np.array([2]))
    half = np.hypot(0.08 / 4, 0.04 * 3 / 4)
    assert np.concatenate(found) == pytest.approx([0.5, 0.5 - half, 0.5 + half])
