import numpy as np
import pytest
from scipy import optimize, sparse

from emolex_tasks.common.arrays import rounded_shares, softmax
from emolex_tasks.methods import spam
from emolex_tasks.methods.refined import regression, weights
from emolex_tasks.methods.refined.parameters import Parameters


def problem(partial):
    rng = np.random.default_rng(0)
    texts, features = (
        sparse.random_array(shape, density=0.4, rng=rng, format="csr") for shape in ((40, 6), (6, 5))
    )
    targets = rng.dirichlet(np.ones(3), 40)
    targets = targets >= 0.33 if partial else targets
    return regression.Problem(
        texts, features, rng.random((40, 2)), rng.random((40, 3)), targets, rng.random(40), 0.7, 2
    )


@pytest.mark.parametrize("partial", [False, True])
def test_the_fit_finds_the_minimum_of_the_stated_loss(partial):
    p = problem(partial)

    def loss(point):
        by_part, mix = point[:15].reshape(5, 3), point[15:].reshape(2, 3)
        chances = softmax(p.texts @ p.features @ by_part + p.dense @ mix + p.offsets)
        fit = (
            np.log((chances * p.targets).sum(axis=1))
            if partial
            else (p.targets * np.log(chances)).sum(axis=1)
        )
        return -p.importance @ fit + 0.35 * (by_part**2).sum() + (mix**2).sum()

    expected = optimize.minimize(loss, np.zeros(21), tol=1e-9).x
    np.testing.assert_allclose(np.concatenate(regression.fit(p, 100)[:2], axis=None), expected, atol=3e-3)


def test_log_odds_shrink_with_few_posts_and_with_low_trust():
    holds = sparse.csr_array(np.array([[1, 1, 1, 0]] * 2 + [[0, 1, 1, 0]] * 98 + [[0, 0, 0, 1]] * 100, float))
    labels = np.repeat(np.eye(2), 100, axis=0)
    odds = weights.log_odds(holds, labels, np.array([1, 1, 0.02, 1]), 20)
    share = 104 / 204
    assert odds[1, 0] - odds[1, 1] == pytest.approx(np.log(1 + 100 / (20 * share)))
    assert odds[0] == pytest.approx(odds[2]) and 0 < odds[0, 0] < odds[1, 0] and odds[3, 1] > 0


def test_labels_with_no_neutral_leave_that_column_alone():
    texts = sparse.csr_array(np.tile(np.eye(2, dtype=np.float32), (20, 1)))
    allowed = np.tile(np.eye(2, 3, dtype=bool), (20, 1))
    update = weights.fit_labels(
        texts,
        allowed,
        np.tile([True, True, False], (40, 1)),
        np.zeros((2, 3)),
        np.zeros(3),
        np.zeros((2, 1)),
        sparse.eye_array(2).tocsr(),
        Parameters(),
    )
    assert update.parts[0, 0] > 0 > update.parts[0, 1]
    assert not update.parts[:, 2].any() and update.bias[2] == 0


def test_a_burst_loses_its_weight_but_a_one_day_corpus_does_not():
    days = np.repeat(np.arange(100), 100)
    holds = sparse.csr_array(np.column_stack((np.arange(10_000) % 100 == 0, days == 7)).astype(float))
    assert spam.steadiness(holds, holds.sum(axis=0), days) == pytest.approx([1, 0.08])
    assert spam.steadiness(holds, holds.sum(axis=0), np.zeros_like(days)) == pytest.approx([1, 1])
    assert spam.steadiness(
        holds, holds.sum(axis=0), np.where(days == 7, spam.UNDATED, days)
    ) == pytest.approx([1, 1])


def test_rounded_shares_still_sum_to_one():
    shares = np.random.default_rng(0).dirichlet(np.ones(7), 50)
    rounded = rounded_shares(shares, 2)
    np.testing.assert_allclose(rounded.sum(axis=1), 1)
    np.testing.assert_allclose(rounded, shares, atol=0.035)
