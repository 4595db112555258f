"""Each word's features: its neighbours, which tell an emotion word from a topic, and the emotions of its posts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import softmax, standardised, unit_rows
from emolex_tasks.methods.refined.learning.runs import EDGE
from emolex_tasks.methods.refined.learning.uses import REACH, Scanner, Uses, groups
from emolex_tasks.methods.refined.weights import logits_alone
from emolex_tasks.text.tokens import Kind, offsets_of

_PRIOR_USES = 4  # how many uses the corpus's mean counts for in a word's mean
_EXTRA_DIMENSIONS = 20  # for the randomised SVD


@dataclass(frozen=True)
class WordFeatures:
    scanner: Scanner
    uses: Uses  # sorted by word

    @cached_property
    def contexts(self) -> np.ndarray:
        """How many distinct contexts were sampled."""
        return groups(self.uses.word)[1]

    @cached_property
    def first(self) -> Uses:
        """One use of each word."""
        return self.uses.take(offsets_of(self.contexts)[:-1])

    @cached_property
    def words(self) -> list[str]:
        tokens = self.scanner.vocabulary.vocabulary
        return ["".join(map(tokens.__getitem__, run)) for run in self.first.tokens.tolist()]

    @cached_property
    def around(self) -> np.ndarray:
        """A known word that is its own neighbour would give its label away."""
        return np.where(self.uses.around == self.uses.tokens[:, :1], EDGE, self.uses.around)

    def _counts(self, columns: np.ndarray, width: int) -> sparse.csr_array:
        """(word, column) counts, from a few columns per use. Column -1 is not counted."""
        is_counted = columns >= 0
        offsets = offsets_of(is_counted.sum(axis=1))[offsets_of(self.contexts)]
        cells = np.ones(offsets[-1], np.float32), columns[is_counted], offsets.astype(np.int32)
        counts = sparse.csr_array(cells, shape=(len(self.contexts), width))
        counts.sum_duplicates()
        return counts

    def neighbours(self) -> np.ndarray:
        """Unit vectors: positive PMI with the two tokens on each side, kept apart by position, reduced by SVD."""
        p, counts = self.scanner.p, self.scanner.counts[0]
        common = np.lexsort((self.scanner.keys, -counts))[: p.context_tokens]
        common = common[counts[common] > 1]
        column = np.full(len(counts), -4 * len(common) - 1, np.int32)
        column[common] = np.arange(len(common))
        columns = column.take(self.around[:, REACH - 2 : REACH + 2]) + np.arange(4, dtype=np.int32) * len(
            common
        )
        matrix = positive_pmi(self._counts(columns, 4 * len(common)))
        return reduced(matrix, np.argsort(-self.contexts, kind="stable")[: p.svd_words], p.dimensions)

    def posts(self) -> np.ndarray:
        """What the starter finds in the rest of a word's posts, in their emoticons and near the word."""
        uses, scanner, rows = self.uses, self.scanner, offsets_of(self.contexts).astype(np.int32)
        by_word = sparse.csr_array((np.ones(rows[-1], np.float32), np.arange(rows[-1], dtype=np.int32), rows))

        def log_lift(sums: np.ndarray) -> np.ndarray:
            usual = (sums.sum(axis=0) + 1) / (sums.sum() + 1)
            return np.log((sums / usual + _PRIOR_USES) / (sums.sum(axis=1, keepdims=True) + _PRIOR_USES))

        rest, emoticons = uses.rest.astype(np.float32), by_word @ uses.emoticons.astype(np.float32)
        alone = softmax(logits_alone(scanner.vectors, scanner.starter.bias)).astype(np.float32)
        alone[:, -1] /= 5  # or the many neutral neighbours would drown the rest
        cells = np.ones(self.around.size, np.float32), self.around.ravel(), rows * 2 * REACH
        near = sparse.csr_array(cells, shape=(len(self.contexts), len(alone))) @ alone
        shape = np.column_stack(
            (np.log1p(uses.length, dtype=np.float32), self.around[:, REACH - 1 : REACH + 1] == EDGE)
        )
        sums = np.column_stack((by_word @ shape, emoticons.sum(axis=1)))
        means = (sums + _PRIOR_USES * sums.sum(axis=0) / rows[-1]) / (self.contexts + _PRIOR_USES)[:, None]
        lifts = map(log_lift, (by_word @ rest, by_word @ rest**2, emoticons, near / REACH))
        return standardised(np.column_stack((*lifts, means, np.log(self.first.uses))))

    def commonest_neighbour(self) -> np.ndarray:
        """The share of a word's contexts that have one same content word or emoticon on one side."""
        vocabulary = self.scanner.vocabulary
        is_content = (vocabulary.kinds <= Kind.HASHTAG) & ~vocabulary.among(self.scanner.pack.function_words)
        ids = np.where(is_content, np.arange(len(is_content), dtype=np.int32), -1)
        sides = (self._counts(ids.take(self.around[:, [side]]), len(ids)) for side in (REACH - 1, REACH))
        return np.maximum(*(side.max(axis=1).toarray() for side in sides)) / self.contexts


def positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Rows of unit length. Each cell is weighted by the log of its count, since a single meeting is mostly chance."""
    smoothed = counts.sum(axis=0) ** 0.75  # as in Levy, Goldberg and Dagan (2015)
    expected = (
        np.repeat(counts.sum(axis=1), np.diff(counts.indptr)) * (smoothed / smoothed.sum())[counts.indices]
    )
    counts.data = np.maximum(np.log(counts.data / expected), 0) * np.log1p(counts.data)
    counts.eliminate_zeros()
    counts.data /= np.repeat(np.sqrt((counts * counts).sum(axis=1)), np.diff(counts.indptr))
    return counts


def reduced(matrix: sparse.csr_array, rows: np.ndarray, dimensions: int) -> np.ndarray:
    """Every row on the leading singular vectors of these `rows`, by a randomised SVD."""
    sample = matrix[rows]
    basis = np.random.default_rng(0).standard_normal(
        (matrix.shape[1], dimensions + _EXTRA_DIMENSIONS), np.float32
    )
    for _ in range(2):
        basis = sample.T @ (sample @ basis)
        basis = basis @ _rotation(basis, -0.5)
    return unit_rows(matrix @ (basis @ _rotation(sample @ basis, -0.25)[:, -dimensions:]))


def _rotation(matrix: np.ndarray, power: float) -> np.ndarray:
    """The Gram matrix's eigenvectors, smallest first, each scaled by its eigenvalue to this power."""
    values, vectors = np.linalg.eigh((matrix.T @ matrix).astype(float))
    return (vectors * values.clip(1e-6 * values[-1] + 1e-12) ** power).astype(np.float32)
