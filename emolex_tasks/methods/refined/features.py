"""The features of each term, from the corpus and the word lists."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.common import threads
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.methods import spam
from emolex_tasks.methods.base import Evidence
from emolex_tasks.methods.inputs import Inputs, Vectors
from emolex_tasks.methods.mlrw import voting_lexicon
from emolex_tasks.methods.refined import weights
from emolex_tasks.methods.refined.mix import FEATURES
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.prior import Starter
from emolex_tasks.methods.refined.terms import Terms
from emolex_tasks.resources import shipped_schemes
from emolex_tasks.text.terms import NOT


@dataclass(frozen=True)
class Features:
    inputs: Inputs
    evidence: Evidence
    terms: Terms
    days: np.ndarray  # of each post
    starter: Starter | None  # which labels the posts that have no signal
    p: Parameters

    @cached_property
    def holds(self) -> sparse.csr_array:
        posts = self.terms.posts
        return sparse.csr_array((np.ones_like(posts.data), posts.indices, posts.indptr), shape=posts.shape)

    @cached_property
    def support(self) -> np.ndarray:
        return posts_holding(self.terms.posts)

    @cached_property
    def steadiness(self) -> np.ndarray:
        is_on = self.p.uses("spam-filter")
        return spam.steadiness(self.holds, self.support, self.days) if is_on else np.ones(len(self.support))

    @cached_property
    def mixed(self) -> np.ndarray:
        """(row, the columns of each of `FEATURES`)."""
        # Cached first, since both threads below read them.
        threads.together(lambda: self.labels, lambda: self.support)
        (fitted, _), counted = threads.together(lambda: self.regression, self._counted)
        groups = counted | {
            "emoticon": self._emoticon,
            "cue": self._cue,
            "regression": fitted * self._trust[:, None],
            "prior": self._with_negations(self.inputs.prior or {}),
        }
        return np.hstack([weights.with_norm(groups[name]) for name in FEATURES])

    def for_labels(self) -> np.ndarray:
        """More features, which only labels can say how to mix in: two of the pairs, and how common a term is."""
        pairs, trust = self.terms.post_pairs, np.ones(len(self.support))
        odds = (
            weights.log_odds(pairs, labels, trust, self.p.log_odds_prior)
            for labels in (self.labels, self._emoticon_labels)
        )
        return np.column_stack(
            (*map(weights.with_norm, odds), self.terms.is_whole, np.log1p(self.support) / 10)
        ).astype(np.float32)

    def said_by_user(self) -> np.ndarray:
        """How far the user's own seeds and reference lexicon speak for each row."""
        seeds, prior = (
            self._listed(words).any(axis=1) for words in (self._own_seeds, self.inputs.prior or {})
        )
        return np.maximum(seeds, self.p.prior_share * prior)

    def cue_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the listed words; and of their negations, where those show an emotion."""
        plain = self._listed(self.inputs.cues).any(axis=1)
        return np.flatnonzero(plain), np.flatnonzero(self._cue.any(axis=1) & ~plain)

    def stated(self) -> np.ndarray:
        """The emotions that the user gave to rows: by seeds, or by a scheme, for which no mix was learned."""
        is_mixed = self.starter or self.inputs.scheme.name in shipped_schemes()
        return self._listed(self._own_seeds if is_mixed else self.inputs.cues)

    @cached_property
    def _own_seeds(self) -> Vectors:
        """Those of the user's own categories are in the adapted starter already."""
        return {
            word: row for word, row in self.inputs.own_seeds.items() if word not in self.inputs.category_seeds
        }

    @cached_property
    def _emoticon(self) -> np.ndarray:
        return self._listed(self.evidence.emoticons)

    @cached_property
    def _cue(self) -> np.ndarray:
        return self._with_negations(self.inputs.cues)

    @cached_property
    def _emoticon_labels(self) -> np.ndarray:
        return weights.soft_labels(self.holds @ self._emoticon)

    @cached_property
    def labels(self) -> np.ndarray:
        labels = weights.soft_labels(self.holds @ (self._emoticon + self._cue))
        silent = np.flatnonzero(~labels.any(axis=1))
        if self.starter:
            labels[silent] = self.starter.guess(self.terms.posts[silent])
        return labels

    def _listed(self, vectors: Vectors) -> np.ndarray:
        matrix = np.zeros((len(self.terms.names), len(self.inputs.scheme)), np.float32)
        for term, vector in vectors.items():
            if term in self.terms.numbers:
                matrix[self.terms.numbers[term]] = vector
        return matrix

    def _with_negations(self, vectors: Vectors) -> np.ndarray:
        """A listed word's negation shows what the scheme says, or nothing."""
        opposite = self.inputs.scheme.opposites
        return self._listed(vectors | {NOT + word: vector @ opposite for word, vector in vectors.items()})

    @cached_property
    def _trust(self) -> np.ndarray:
        """An emoticon is the label, and must not learn from itself."""
        return self.steadiness * ~self.terms.is_emoticon

    def _log_odds(self, labels: np.ndarray) -> np.ndarray:
        return weights.log_odds(self.holds, labels, self._trust, self.p.log_odds_prior)

    def _counted(self) -> dict[str, np.ndarray]:
        odds = self._log_odds(self.labels)
        return {
            "walk": self._walk(),
            "emoticon_odds": self._log_odds(self._emoticon_labels),
            "odds": odds,
            "echo_odds": self._log_odds(weights.relabelled(self.terms.posts, odds)),
        }

    def _walk(self) -> np.ndarray:
        if self.evidence.walk is None:
            return np.zeros_like(self._cue)
        entries = voting_lexicon(self.inputs, self.evidence, self.evidence.walk, 0).entries
        distributions = distributions_of(entries, self.inputs.scheme)
        logs = weights.shrunk_logs(distributions, entries["posts"].to_numpy(), self.p.log_odds_prior)
        return (
            self._listed(dict(zip(entries["term"].to_pylist(), logs, strict=True))) * self.steadiness[:, None]
        )

    @cached_property
    def regression(self) -> tuple[np.ndarray, bool]:
        """Each row's weights in a regression on the posts' labels, and whether it converged."""
        if not self.p.uses("regression"):
            return np.zeros_like(self._cue), True
        parts = sparse.csr_array(self.terms.made_of * ~self.terms.is_emoticon[:, None])
        parts = parts[:, np.flatnonzero(parts.T @ self.support)]
        fitted, converged = weights.distant_regression(self.terms.posts, parts, self.labels, self.p)
        return parts @ fitted, converged
