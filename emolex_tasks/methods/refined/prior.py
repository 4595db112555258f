"""The starter as a build sees it: with the words that were learned, and in the build's emotions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import softmax
from emolex_tasks.config.emotions import Scheme
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import LearnedWord
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.weights import alone
from emolex_tasks.text.terms import NOT

_TYPICAL_SCALE = 2.5  # what the weights of a text of five terms are divided by


def adapted_starter(inputs: Inputs, learned: Mapping[str, LearnedWord], p: Parameters) -> Scorer:
    assert inputs.starter
    rows = {word: x.weights for word, x in learned.items() if not x.category}
    rows |= {NOT + word: x.negated for word, x in learned.items() if not x.category}
    scorer = in_scheme(with_rows(inputs.starter.scorer, rows), inputs.scheme, p)
    members = inputs.category_seeds | {word: x.category for word, x in learned.items() if x.category}
    weights = scorer.vectors(list(members))
    columns = [inputs.scheme.names.index(name) for name in members.values()]
    weights[np.arange(len(members)), columns] = weights.max(axis=1) + p.category_weight
    scorer = with_rows(scorer, dict(zip(members, weights.tolist(), strict=True)))
    # A segmenter would cut up a new word, and a phrase is one term only if the dictionary has it.
    uncut = [] if inputs.pack.spaced else [word for word in learned if not word.isascii()]
    phrases = [word for word in members if " " in word]
    return replace(scorer, words=sorted({*scorer.words, *uncut}), dictionary=[*scorer.dictionary, *phrases])


def with_rows(scorer: Scorer, rows: Mapping[str, list[float]]) -> Scorer:
    if not rows:
        return scorer
    places = scorer.rows_of(list(rows))
    added = [term for term, place in zip(rows, places, strict=True) if place < 0]
    places[places < 0] = len(scorer.terms) + np.arange(len(added))
    weights = np.pad(scorer.weights, ((0, len(added)), (0, 0)))
    weights[places] = list(rows.values())
    return replace(scorer, terms=[*scorer.terms, *added], weights=weights)


def in_scheme(scorer: Scorer, scheme: Scheme, p: Parameters) -> Scorer:
    """Emotions that count as one class add up their probabilities. Those that count as none join neutral.

    A class that no emotion counts as trails neutral in every text, until its own words raise it.
    """
    if scheme.names == scorer.scheme.names:
        return replace(scorer, scheme=scheme)
    folding = np.pad(scheme.folding(scorer.scheme.names), ((0, 1), (0, 1))).astype(np.float32)
    folding[:, -1] = ~folding.any(axis=1)
    is_own = ~folding.any(axis=0)
    folding[:, is_own] = folding[:, -1:]
    bias = np.log(np.exp(scorer.bias) @ folding)
    weights = _TYPICAL_SCALE * (
        np.log(np.exp(scorer.weights / _TYPICAL_SCALE + scorer.bias) @ folding) - bias
    )
    weights -= weights[:, -1:] * is_own.any()
    return replace(
        scorer, scheme=scheme, weights=weights.astype(np.float32), bias=bias - p.category_lag * is_own
    )


@dataclass(frozen=True)
class Starter:
    """The adapted starter, seen from the terms of a build."""

    scorer: Scorer
    terms: list[str]

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.scorer.rows_of(self.terms)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.scorer.vectors(self.terms)

    def guess(self, posts: sparse.csr_array) -> np.ndarray:
        """Each post's emotions, adding up to less the likelier it is neutral."""
        return softmax(posts @ self._weights + self.scorer.bias.astype(np.float32))[:, :-1]

    def shares(self, emoticon_posts: np.ndarray, named: np.ndarray, p: Parameters) -> np.ndarray:
        """How much of each row comes from the build: of a new emoticon, or a word that the user's lists name."""
        return np.maximum((self._rows < 0) * emoticon_posts / (emoticon_posts + p.new_emoticon_posts), named)

    def blend(self, table: np.ndarray, bias: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The build's table mixed with the starter's, and what the starter's stricter bias costs each clear row."""
        stricter = (self.scorer.bias[-1] - self.scorer.bias[:-1].max()) - (bias[-1] - bias[:-1].max())
        excess = shares * (alone(table, bias)[1] >= 0.5) * np.sqrt(2) * max(stricter, 0)
        return shares[:, None] * table + (1 - shares[:, None]) * self._weights, excess

    def other_terms(self) -> tuple[list[str], np.ndarray]:
        """The starter's terms that the build lacks, and their weights."""
        rows = np.delete(np.arange(len(self.scorer.terms)), self._rows[self._rows >= 0])
        return list(map(self.scorer.terms.__getitem__, rows.tolist())), self.scorer.weights[rows]
