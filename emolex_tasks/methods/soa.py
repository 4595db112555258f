"""The strength of association between hashtags and classes, from Fraisse and Paroubek (2014)."""

from itertools import compress

import numpy as np

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import Evidence, Fit, Method, Needs
from emolex_tasks.methods.inputs import Inputs

HALF_TRUST_REPEATS = 5


def association(together: np.ndarray, hashtag_posts: np.ndarray, class_posts: np.ndarray) -> np.ndarray:
    """exp(SoA) for each (hashtag, class): freq(h, e) / (freq(h) * freq(e)), and zero where they never meet."""
    return together * safe_reciprocal(np.outer(hashtag_posts, class_posts))


def strength(associations: np.ndarray, together: np.ndarray) -> np.ndarray:
    """What hashtags are ranked by: the best class's share, shrunk so that one post alone counts for nothing."""
    rows, best = np.arange(len(together)), associations.argmax(axis=1)
    repeats = together[rows, best] - 1
    return normalise_rows(associations)[rows, best] * repeats / (repeats + HALF_TRUST_REPEATS)


class Soa(Method):
    """The counted words are hashtags, and each emotion is one signal."""

    needs = Needs(counts="hashtags", scheme="ucomp")

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit:
        counts, together = evidence.counts, evidence.counts.word_signals.toarray()
        associations = association(together, counts.word_posts, counts.signal_posts)
        distributions, words = normalise_rows(associations), [hashtag[1:] for hashtag in counts.words]
        entries = entry_table(
            inputs.scheme,
            words,
            distributions,
            counts.word_posts,
            [""] * len(words),
            strength(associations, together),
            soa=np.log(associations.max(axis=1)),
        )
        # In a text, a hashtag votes with or without its `#`; but `#not` must not make every "not" vote.
        can_vote = [word not in inputs.pack.function_words for word in words]
        terms, weights = [*counts.words, *compress(words, can_vote)], (distributions, distributions[can_vote])
        return Fit(Draft(Scorer.voting(inputs.tokenizer, inputs.scheme, terms, np.vstack(weights)), entries))
