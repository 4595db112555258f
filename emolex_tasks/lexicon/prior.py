"""The starter lexicon as a prior: a user's posts add their own words and usage to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.emotions import Scheme
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.methods.arrays import normalise_rows, softmax

# The starter also learned from labels, so even a larger corpus replaces no more of a weight than this.
LARGEST_SHARE = 0.25
HALF_SHARE_POSTS = 300


@dataclass(frozen=True)
class Starter:
    lexicon: Lexicon
    scheme: Scheme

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

    def _weights(self, terms: list[str]) -> np.ndarray:
        return self.lexicon.scorer.vectors(terms) @ self._projection

    def guess(self, posts: sparse.csr_array, terms: list[str]) -> np.ndarray | None:
        """Each post's emotions by the starter, adding up to less the likelier it is neutral."""
        if not self._covered.all():
            return None
        logits = posts @ self._weights(terms) + self.lexicon.scorer.bias @ self._projection
        return softmax(logits)[:, :-1].astype(np.float32)

    def blend(
        self, terms: list[str], table: np.ndarray, bias: np.ndarray, posts: np.ndarray, own_words: np.ndarray
    ) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """Our terms, then the starter's other ones. `own_words` are those that the user's lists speak for."""
        scorer = self.lexicon.scorer
        is_known = np.array([term in scorer.numbers for term in terms], bool)
        share = np.where(is_known, LARGEST_SHARE * posts / (posts + HALF_SHARE_POSTS), posts / (posts + 10))
        share = np.maximum(share, own_words)[:, None]
        table = np.where(self._covered, share * table + (1 - share) * self._weights(terms), table)
        others = sorted(set(scorer.terms).difference(terms))
        bias = np.where(self._covered, scorer.bias @ self._projection, bias)
        return terms + others, np.vstack((table, self._weights(others))), bias, posts

    def with_entries(
        self, own: dict[str, tuple[int, str]], posts: dict[str, int]
    ) -> dict[str, tuple[int, str]]:
        """Both lexicons' words, with their tags and the posts behind them in both corpora."""
        columns = (self.lexicon.table[name].to_pylist() for name in ("term", "posts", "pos"))
        return own | {
            word: (count + posts.get(word, 0), tag) for word, count, tag in zip(*columns, strict=True)
        }
