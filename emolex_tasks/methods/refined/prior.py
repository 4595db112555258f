"""The starter lexicon as a prior: a user's posts add their own words and usage to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows, softmax
from emolex_tasks.config.emotions import Scheme
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.weights import alone


@dataclass(frozen=True)
class Starter:
    lexicon: Lexicon
    scheme: Scheme
    terms: list[str]  # of the build

    @cached_property
    def _projection(self) -> np.ndarray:
        """From the starter's columns to ours: the mean of the emotions that fold into one; neutral stays."""
        folding = self.scheme.folding(self.lexicon.emotions)
        projection = np.zeros((len(folding) + 1, len(self.scheme) + 1), np.float32)
        projection[:-1, :-1], projection[-1, -1] = normalise_rows(folding.T).T, 1
        return projection

    @property
    def _covered(self) -> np.ndarray:
        """Our columns that the starter knows anything about."""
        return self._projection.sum(axis=0) > 0

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.lexicon.scorer.rows_of(self.terms)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.lexicon.scorer.vectors(self.terms) @ self._projection

    @property
    def _bias(self) -> np.ndarray:
        return self.lexicon.scorer.bias @ self._projection

    def guess(self, posts: sparse.csr_array) -> np.ndarray | None:
        """Each post's emotions by the starter, adding up to less the likelier it is neutral."""
        if not self._covered.all():
            return None
        return softmax(posts @ self._weights + self._bias.astype(np.float32))[:, :-1]

    def blend(
        self, table: np.ndarray, bias: np.ndarray, posts: np.ndarray, own_words: np.ndarray, p: Parameters
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The build's table and bias mixed with the starter's, and each row's `neutral_excess`.

        `own_words` is the least share of each row that the build keeps, since the user's lists name the word.
        """
        known = p.max_corpus_share * posts / (posts + p.known_term_posts)
        share = np.maximum(np.where(self._rows >= 0, known, posts / (posts + p.new_term_posts)), own_words)
        stricter = (self._bias[-1] - self._bias[:-1].max()) - (bias[-1] - bias[:-1].max())
        excess = share * (alone(table, bias)[1] >= 0.5) * np.sqrt(2) * max(stricter, 0)
        table = np.where(self._covered, share[:, None] * table + (1 - share[:, None]) * self._weights, table)
        return table, np.where(self._covered, self._bias, bias), excess

    def other_terms(self) -> tuple[list[str], np.ndarray]:
        """The starter's terms that the build lacks, and their weights."""
        scorer = self.lexicon.scorer
        rows = np.delete(np.arange(len(scorer.terms)), self._rows[self._rows >= 0])
        return list(map(scorer.terms.__getitem__, rows.tolist())), scorer.weights[rows] @ self._projection

    def entries(self, posts: dict[str, int]) -> dict[str, tuple[int, str]]:
        """The starter's words, with the posts behind them in both corpora, and their tags."""
        columns = (self.lexicon.table[name].to_pylist() for name in ("term", "posts", "pos"))
        return {word: (count + posts.get(word, 0), tag) for word, count, tag in zip(*columns, strict=True)}
