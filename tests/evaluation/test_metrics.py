import numpy as np
import pytest

from emolex_tasks.evaluation import metrics
from emolex_tasks.evaluation.metrics import NO_CLASS


def test_both_macro_averages_by_hand():
    gold, predicted = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 1, NO_CLASS, 1, 1])
    result = metrics.classification(gold, predicted, ["a", "b", "absent"])
    precision, recall = (1 + 2 / 3) / 2, (0.5 + 1) / 2
    assert (result["MaP"], result["MaR"]) == pytest.approx((precision, recall))
    assert result["MaF"] == pytest.approx(2 * precision * recall / (precision + recall))
    assert result["macro_f1"] == pytest.approx((2 / 3 + 0.8) / 2)
    assert (result["accuracy"], result["coverage"]) == pytest.approx((4 / 6, 5 / 6))
    assert result["confusion"] == [[2, 1, 0, 1], [0, 2, 0, 0], [0, 0, 0, 0]]


def test_the_interval_matches_resampling_the_sentences():
    rng = np.random.default_rng(1)
    gold = rng.integers(3, size=400)
    predicted = np.where(rng.random(400) < 0.6, gold, rng.integers(3, size=400))
    draws = [
        metrics.macro_f1(metrics.confusion(gold[i], predicted[i], 3))
        for i in rng.integers(400, size=(2000, 400))
    ]
    interval = metrics.bootstrap_interval(metrics.confusion(gold, predicted, 3))
    assert interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.006)


def test_average_precision_over_one_or_two_labels():
    scores = np.array([[0.5, 0.3, 0.2]] * 3 + [[0, 0, 0]])
    result = metrics.average_precision(scores, np.array([1, 2, 0, 0]), np.array([NO_CLASS, 0, 1, NO_CLASS]))
    assert result == pytest.approx((1 / 2 + (1 + 2 / 3) / 2 + 1 + 0) / 4)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert metrics.calibration_error(np.array([[0.95, 0.05]] * 4), np.array([0, 0, 0, 1])) == pytest.approx(
        0.2
    )


def test_precision_is_over_shared_words_and_recall_over_the_reference():
    built = np.array([[0.9, 0.1], [0.2, 0.8], [0.3, 0.7], [1, 0]])
    reference = np.array([[5, 0], [7, 1], [1, 1], [0, 3], [0, 9]])
    result = metrics.agreement(built, reference, np.array([[0, 0], [1, 1], [2, 2]]), ["a", "b"])
    assert (result["shared_words"], result["precision"], result["recall"]) == pytest.approx((3, 2 / 3, 2 / 5))
    assert (result["f"], result["kl"]) == pytest.approx((0.5, 0))
