"""The views that the corpus and the word lists give of each term of a `refined` build."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.common import threads
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.methods import refined, spam
from emolex_tasks.methods.mix import VIEWS
from emolex_tasks.methods.prior import Starter
from emolex_tasks.resources import shipped_schemes
from emolex_tasks.stages.build.inputs import Build, Vectors
from emolex_tasks.stages.build.term_table import Terms
from emolex_tasks.text.terms import NOT

PRIOR_SHARE = 0.5  # how far a reference lexicon's word moves away from the starter


@dataclass(frozen=True)
class Views:
    build: Build
    terms: Terms
    days: np.ndarray  # of each post
    walk: Draft
    emoticons: Vectors
    starter: Starter | None  # which labels the posts that have no signal

    @cached_property
    def holds(self) -> sparse.csr_array:
        posts = self.terms.posts
        return sparse.csr_array((np.ones_like(posts.data), posts.indices, posts.indptr), shape=posts.shape)

    @cached_property
    def support(self) -> np.ndarray:
        return posts_holding(self.terms.posts)

    @cached_property
    def steadiness(self) -> np.ndarray:
        is_on = self.build.uses("spam-filter")
        return spam.steadiness(self.holds, self.support, self.days) if is_on else np.ones(len(self.support))

    @cached_property
    def mixed(self) -> np.ndarray:
        """(row, the columns of each of `VIEWS`)."""
        # Cached first, since both threads below read them.
        threads.together(lambda: self.labels, lambda: self.support)
        fitted, counted = threads.together(self._regression, self._counted)
        views = counted | {
            "emoticon": self._emoticon,
            "cue": self._cue,
            "regression": fitted * self._trust[:, None],
            "prior": self._with_negations(self._prior),
        }
        return np.hstack([refined.with_strength(views[name]) for name in VIEWS])

    def for_labels(self) -> np.ndarray:
        """More views, which only labels can say how to mix in: two of the pairs, and how common a term is."""
        pairs, trust = self.terms.post_pairs, np.ones(len(self.support))
        odds = (refined.log_odds(pairs, labels, trust) for labels in (self.labels, self._emoticon_labels))
        return np.column_stack(
            (*map(refined.with_strength, odds), self.terms.is_whole, np.log1p(self.support) / 10)
        ).astype(np.float32)

    def said_by_user(self) -> np.ndarray:
        """How far the user's own seeds and reference lexicon speak for each row."""
        seeds, prior = (self._listed(words).any(axis=1) for words in (self.build.own_seeds, self._prior))
        return np.maximum(seeds, PRIOR_SHARE * prior)

    def cue_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the listed words; and of their negations, where those show an emotion."""
        plain = self._listed(self.build.cues).any(axis=1)
        return np.flatnonzero(plain), np.flatnonzero(self._cue.any(axis=1) & ~plain)

    def stated(self) -> np.ndarray:
        """The emotions that the user gave to rows: by seeds, or by a scheme, for which no mix was learned."""
        is_shipped = self.build.scheme.name in shipped_schemes()
        return self._listed(self.build.own_seeds if is_shipped else self.build.cues)

    @cached_property
    def _emoticon(self) -> np.ndarray:
        return self._listed(self.emoticons)

    @cached_property
    def _cue(self) -> np.ndarray:
        return self._with_negations(self.build.cues)

    @property
    def _prior(self) -> Vectors:
        prior = self.build.prior
        return dict(zip(prior.words, prior.distributions, strict=True)) if prior else {}

    @cached_property
    def _emoticon_labels(self) -> np.ndarray:
        return refined.soft_labels(self.holds @ self._emoticon)

    @cached_property
    def labels(self) -> np.ndarray:
        labels = refined.soft_labels(self.holds @ (self._emoticon + self._cue))
        silent = np.flatnonzero(~labels.any(axis=1))
        if self.starter and (guessed := self.starter.guess(self.terms.posts[silent])) is not None:
            labels[silent] = guessed
        return labels

    def _listed(self, vectors: Vectors) -> np.ndarray:
        matrix = np.zeros((len(self.terms.names), len(self.build.scheme)), np.float32)
        for term, vector in vectors.items():
            if term in self.terms.numbers:
                matrix[self.terms.numbers[term]] = vector
        return matrix

    def _with_negations(self, vectors: Vectors) -> np.ndarray:
        """A listed word's negation shows what the scheme says, or nothing."""
        opposite = self.build.scheme.opposites
        return self._listed(vectors | {NOT + word: vector @ opposite for word, vector in vectors.items()})

    @cached_property
    def _trust(self) -> np.ndarray:
        """An emoticon is the label, and must not learn from itself."""
        return self.steadiness * ~self.terms.is_emoticon

    def _counted(self) -> dict[str, np.ndarray]:
        odds = refined.log_odds(self.holds, self.labels, self._trust)
        return {
            "walk": self._walk(),
            "emoticon_odds": refined.log_odds(self.holds, self._emoticon_labels, self._trust),
            "odds": odds,
            "echo_odds": refined.log_odds(
                self.holds, refined.relabelled(self.terms.posts, odds), self._trust
            ),
        }

    def _walk(self) -> np.ndarray:
        entries = self.walk.entries[: None if self.build.uses("walk") else 0]
        logs = refined.trusted_logs(distributions_of(entries, self.build.scheme), entries["posts"].to_numpy())
        return (
            self._listed(dict(zip(entries["term"].to_pylist(), logs, strict=True))) * self.steadiness[:, None]
        )

    def _regression(self) -> np.ndarray:
        if not self.build.uses("regression"):
            return np.zeros_like(self._cue)
        features = sparse.csr_array(self.terms.features * ~self.terms.is_emoticon[:, None])
        features = features[:, np.flatnonzero(features.T @ self.support)]
        return features @ refined.distant_regression(self.terms.posts, features, self.labels)
