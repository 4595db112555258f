"""The baselines of Song et al. (2015) that are not a walk. The paper gives no formulas; these are ours."""

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.methods.base import Counts, Evidence, Fit, Method
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.mlrw import Threshold, voting_lexicon


def strongest_pmi(
    together: sparse.csr_array,
    word_posts: np.ndarray,
    signal_posts: np.ndarray,
    posts: int,
    signal_vectors: np.ndarray,
) -> np.ndarray:
    """Per emotion, a word's highest positive PMI with an emoticon or seed whose major emotion that is."""
    pairs = together.tocoo()
    pmi = np.log(pairs.data * float(posts) / word_posts[pairs.row] / signal_posts[pairs.col])
    scores = np.zeros((together.shape[0], signal_vectors.shape[1]))
    np.maximum.at(scores, (pairs.row, signal_vectors.argmax(axis=1)[pairs.col]), pmi)
    return normalise_rows(scores)


def depechemood(
    word_counts: sparse.csr_array, emoticons: sparse.csr_array, emoticon_vectors: np.ndarray
) -> np.ndarray:
    """(word, post) tf-idf times (post, emotion), normalised by column and then by row."""
    posts_with_word = np.bincount(word_counts.indices, minlength=word_counts.shape[1])
    idf = np.log(word_counts.shape[0] / np.maximum(posts_with_word, 1))
    post_emotions = normalise_rows(emoticons @ emoticon_vectors)
    per_post = safe_reciprocal(word_counts.sum(axis=1))[:, None]
    scores = idf[:, None] * (word_counts.T @ (per_post * post_emotions))
    return normalise_rows(scores * safe_reciprocal(scores.sum(axis=0)))


class PmiEmoticons(Method):
    signals = "emoticons"

    def __init__(self, settings: LexiconSettings) -> None:
        super().__init__(settings)
        self.parameters = Threshold(settings.tau)

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit:
        columns = evidence.counts.columns(self.signals)
        distributions = self.distributions(evidence.counts, columns, evidence.signal_vectors(inputs)[columns])
        return Fit(voting_lexicon(inputs, evidence, distributions, self.parameters.tau))

    def distributions(self, counts: Counts, columns: slice, vectors: np.ndarray) -> np.ndarray:
        together, posts = counts.word_signals[:, columns], counts.signal_posts[columns]
        return strongest_pmi(together, counts.word_posts, posts, counts.posts, vectors)


class PmiSeeds(PmiEmoticons):
    signals = "seeds"


class DepecheMood(PmiEmoticons):
    def distributions(self, counts: Counts, columns: slice, vectors: np.ndarray) -> np.ndarray:
        return depechemood(counts.post_words, counts.post_signals[:, columns].sign(), vectors)
