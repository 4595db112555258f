"""The terms of a `refined` build, and the views that the corpus and the word lists give of each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.lexicon.mix import VIEWS
from emolex_tasks.methods import refined, spam
from emolex_tasks.methods.arrays import centred
from emolex_tasks.stages.inputs import Build, Vectors, as_matrix
from emolex_tasks.text import terms as forms
from emolex_tasks.text.tokens import Kind, Tokens

FEWEST_POSTS = 5  # for a term that no label or list names
WALK_HALF_TRUST = 20


@dataclass(frozen=True)
class Terms:
    """Whole terms, then the parts that words share, as the rows of one table."""

    wholes: list[str]
    kinds: np.ndarray
    parts: list[str]
    features: sparse.csr_array  # (row, row): a whole term is itself and its parts; a part is itself
    posts: sparse.csr_array  # (post, row)
    sentences: sparse.csr_array  # (labelled sentence, row)

    @cached_property
    def names(self) -> list[str]:
        return self.wholes + self.parts

    def padded(self, values: np.ndarray) -> np.ndarray:
        """Values for the whole terms, with zeros for the parts."""
        return np.concatenate((values, np.zeros((len(self.parts), *values.shape[1:]), values.dtype)))


def gather_terms(build: Build, posts: Tokens, sentences: Tokens, listed: list[str]) -> Terms:
    """`listed` tokens are terms whether or not a post has them."""
    pack = build.pack
    negated = [word for word in build.cues if word.isalpha()]
    extra = Tokens(listed, build.tokenizer.kinds(listed), np.zeros(0, np.int32), np.zeros(1, np.int64))
    tokens = Tokens.concatenate([posts, sentences, extra])
    matrix = forms.occurrences(tokens, pack)
    in_posts, in_sentences = matrix[: len(posts)], matrix[len(posts) :]
    is_kept = (posts_holding(in_posts) >= FEWEST_POSTS) | (posts_holding(in_sentences) > 0)
    is_kept[::2] |= tokens.among(set(listed))
    is_kept[1::2] |= tokens.among(set(negated))
    slots = np.flatnonzero(is_kept)
    wholes = forms.slot_terms(tokens.vocabulary, slots)
    order = sorted(range(len(wholes)), key=wholes.__getitem__)
    slots, wholes = slots[order], [wholes[i] for i in order]
    parts, made_of = forms.shared_parts(wholes if build.uses("ngrams") else [""] * len(wholes), pack)
    features = sparse.block_array(
        [[sparse.eye_array(len(wholes)), made_of], [None, sparse.eye_array(len(parts))]],
        format="csr",
        dtype=np.float32,
    )

    def over_terms(by_slot: sparse.csr_array) -> sparse.csr_array:
        # Scaled before rare terms are dropped, as a text is when it is scored.
        scaled = (by_slot.data * np.repeat(forms.length_scale(by_slot), np.diff(by_slot.indptr))).astype(
            np.float32
        )
        result = sparse.csr_array((scaled, by_slot.indices, by_slot.indptr), shape=by_slot.shape)[:, slots]
        result.resize((result.shape[0], features.shape[0]))
        result.sort_indices()
        return result

    return Terms(
        wholes, tokens.kinds[slots >> 1], parts, features, over_terms(in_posts), over_terms(in_sentences)
    )


@dataclass(frozen=True)
class Views:
    build: Build
    terms: Terms
    pieces: Pieces
    walk: Draft
    emoticons: Vectors

    def _listed(self, vectors: Vectors) -> np.ndarray:
        return as_matrix(vectors, self.terms.names, len(self.build.scheme))

    def _with_negations(self, vectors: Vectors) -> np.ndarray:
        """A listed word's negation shows what the scheme says, or nothing."""
        opposite = self.build.scheme.folding(
            [emotion.negated or "" for emotion in self.build.scheme.emotions]
        )
        return self._listed(
            vectors | {forms.NOT + word: vector @ opposite for word, vector in vectors.items()}
        )

    @cached_property
    def holds(self) -> sparse.csr_array:
        return self.terms.posts.sign()

    @cached_property
    def support(self) -> np.ndarray:
        return posts_holding(self.holds)

    @cached_property
    def steadiness(self) -> np.ndarray:
        if not self.build.uses("spam-filter"):
            return np.ones(len(self.support))
        return spam.steadiness(self.holds, self.pieces.facts["day"].to_numpy())

    def stacked(self, guessed: np.ndarray | None) -> np.ndarray:
        """(row, all views' columns). `guessed` labels, from the starter, stand in where a post has no signal."""
        build, terms = self.build, self.terms
        emoticon, cue = self._listed(self.emoticons), self._with_negations(build.cues)
        by_emoticons, by_cues = self.holds @ emoticon, self.holds @ cue
        evidence = by_emoticons + by_cues
        labels = refined.soft_labels(evidence)
        if guessed is not None:
            labels = np.where(evidence.any(axis=1, keepdims=True), labels, guessed)
        # A signal must not learn from the label that it gave.
        trust = self.steadiness * terms.padded(terms.kinds != Kind.EMOTICON)
        views = {
            "emoticon": emoticon,
            "cue": cue,
            "walk": self._walk(),
            "emoticon_odds": refined.log_odds(self.holds, refined.soft_labels(by_emoticons), trust),
            "cue_odds": refined.log_odds(self.holds, refined.soft_labels(by_cues), trust * ~cue.any(axis=1)),
            "odds": refined.log_odds(self.holds, labels, trust),
            "regression": self._regression(labels, trust),
            "prior": self._with_negations(_vectors(build)),
        }
        return np.hstack([refined.with_strength(views[name]) for name in VIEWS])

    def said_by_user(self) -> np.ndarray:
        """How far the user's own seeds and reference lexicon speak for each row."""
        shipped = {word for words in self.build.pack.seeds.values() for word in words}
        seeds = {word: vector for word, vector in self.build.seeds.items() if word not in shipped}
        return np.maximum(
            self._listed(seeds).any(axis=1), 0.5 * self._listed(_vectors(self.build)).any(axis=1)
        )

    def _walk(self) -> np.ndarray:
        entries = self.walk.entries[: None if self.build.uses("walk") else 0]
        posts = entries["posts"].to_numpy()[:, None]
        logs = (
            centred(np.log(distributions_of(entries, self.build.scheme) + 0.02))
            * posts
            / (posts + WALK_HALF_TRUST)
        )
        return (
            self._listed(dict(zip(entries["term"].to_pylist(), logs, strict=True))) * self.steadiness[:, None]
        )

    def _regression(self, labels: np.ndarray, trust: np.ndarray) -> np.ndarray:
        if not self.build.uses("regression"):
            return np.zeros((len(trust), labels.shape[1]))
        features = sparse.csr_array(
            self.terms.features * self.terms.padded(self.terms.kinds != Kind.EMOTICON)[:, None]
        )
        seen = np.flatnonzero(features.T @ self.support)
        weights = refined.distant_regression(self.terms.posts, features[:, seen], labels)
        damping = np.where(self.support > 0, trust, 1)[:, None]
        return self.terms.features[:, seen] @ weights * damping


def _vectors(build: Build) -> Vectors:
    return dict(zip(build.prior.words, build.prior.distributions, strict=True)) if build.prior else {}
