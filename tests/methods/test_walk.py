import numpy as np
import pytest
from scipy import sparse

from emolex_tasks.methods import baselines
from emolex_tasks.methods import walk as mlrw
from tests.support import dense

WORDS, EMOTICONS, SEEDS = range(14), range(14, 18), range(18, 21)
LIMITS = {"b1": 0.5, "b2": 0.4, "eps": 1e-5, "max_rounds": 200}


def corpus(seed):
    rng = np.random.default_rng(seed)
    holds = rng.random((60, 21)) < 0.2
    return holds.astype(float), rng.dirichlet(np.ones(3), 4), np.eye(3)


def graph_of(holds):
    together, n = holds.T @ holds, holds.sum(axis=0)

    def edges(counts, columns):
        return mlrw.edge_weights(sparse.csr_array(counts), n[WORDS], n[columns], len(holds))

    signals = (edges(together[np.ix_(WORDS, kind)], kind) for kind in (EMOTICONS, SEEDS))
    return mlrw.Graph(edges(np.triu(together[:14, :14], 1), WORDS), *signals)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("b1", "b2"), [(0.5, 0.4), (0.4, 0.6), (0.45, 0)])
def test_the_walk_equals_the_dense_one(seed, b1, b2):
    holds, p_t, p_s = corpus(seed)
    posts = [set(np.flatnonzero(row)) for row in holds]
    expected = dense.walk(
        *(dense.weights(posts, WORDS, kind) for kind in (WORDS, EMOTICONS, SEEDS)), p_t, p_s, b1, b2
    )
    result = mlrw.walk(graph_of(holds), p_t, p_s, **LIMITS | {"b1": b1, "b2": b2})
    np.testing.assert_allclose(result.distributions, expected, atol=1e-7)


def test_it_says_whether_it_converged():
    holds, p_t, p_s = corpus(1)
    assert mlrw.walk(graph_of(holds), p_t, p_s, **LIMITS).converged
    stopped = mlrw.walk(graph_of(holds), p_t, p_s, **LIMITS | {"max_rounds": 2})
    assert (stopped.converged, len(stopped.changes)) == (False, 2)


def test_an_unreached_emotion_and_a_word_with_no_edge_get_zeros():
    holds, p_t, p_s = corpus(1)
    holds[:, 0] = 0
    result = mlrw.walk(graph_of(holds), *(np.pad(p, ((0, 0), (0, 1))) for p in (p_t, p_s)), **LIMITS)
    assert not result.distributions[0].any() and not result.distributions[:, 3].any()
    np.testing.assert_allclose(result.distributions[1:].sum(axis=1), 1)


def test_pmi_takes_each_emotions_best_signal():
    together = sparse.csr_array([[4, 1, 2], [0, 0, 1]])
    vectors = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])
    scores = baselines.strongest_pmi(together, np.array([5, 50]), np.array([10, 10, 20]), 100, vectors)
    np.testing.assert_allclose(scores, [[0.75, 0.25], [0, 0]])  # log 8 against log 2; then PMI below zero


def test_depechemood_equals_its_formula():
    holds, p_t, _ = corpus(2)
    counts, emoticons = holds[:, WORDS] * np.arange(1, 15), holds[:, EMOTICONS]
    tfidf = dense.stochastic(counts) * np.log(len(holds) / (counts > 0).sum(axis=0))
    product = tfidf.T @ dense.stochastic(emoticons @ p_t)
    result = baselines.depechemood(sparse.csr_array(counts), sparse.csr_array(emoticons), p_t)
    np.testing.assert_allclose(result, dense.stochastic(product / product.sum(axis=0)))
