"""One table of term weights, and the look-up and sum that scores text with it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.arrays import normalise_rows, ranking, softmax
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, Scheme
from emolex_tasks.text import terms as term_forms
from emolex_tasks.text.hashing import Index
from emolex_tasks.text.merges import Merge, Merger
from emolex_tasks.text.pairs import PairFinder
from emolex_tasks.text.tokenizer import Texts, Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens

FORMAT_VERSION = 1
BIAS = "(bias)"


@dataclass(frozen=True)
class Scores:
    probabilities: np.ndarray  # (texts, emotions), given that a text has an emotion
    is_neutral: np.ndarray
    has_evidence: np.ndarray  # whether the table knows any term of the text

    def top_two(self, *, neutral: bool) -> np.ndarray:
        """Each text's major and secondary emotion, as positions in `[*emotions, "neutral", None]`."""
        top, emotions = ranking(self.probabilities)[:, :2], self.probabilities.shape[1]
        if neutral:
            top[self.is_neutral] = emotions, emotions + 1
        return top


@dataclass(frozen=True)
class Scorer:
    """`weights` has a column per emotion and a last one for neutral.

    By the rule `vote`, the papers', a text's words add up their distributions. By the rule `softmax`, its
    terms add up log-odds, and the text is neutral when that column beats every emotion.
    """

    lang: str
    scheme: Scheme
    rule: Literal["vote", "softmax"]
    terms: list[str]
    weights: np.ndarray
    bias: np.ndarray
    dictionary: Sequence[str] = ()
    merges: Sequence[Merge] = ()
    engine: str = "rjieba"

    @classmethod
    def voting(
        cls,
        tokenizer: Tokenizer,
        scheme: Scheme,
        terms: list[str],
        distributions: np.ndarray,
        merges: Sequence[Merge] = (),
    ) -> Self:
        weights = np.pad(distributions, ((0, 0), (0, 1))).astype(np.float32)
        bias = np.append(normalise_rows(distributions.sum(axis=0, keepdims=True) + 1), 0)
        dictionary = sorted(tokenizer.dictionary)
        return cls(
            tokenizer.pack.lang, scheme, "vote", terms, weights, bias, dictionary, merges, tokenizer.engine
        )

    def __getstate__(self) -> dict[str, object]:
        """For a worker process: without the caches, which it makes again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.lang, self.dictionary, self.engine)

    @cached_property
    def rows_of(self) -> Index:
        return Index(self.terms)

    @cached_property
    def _merger(self) -> Merger:
        return Merger(self.merges)

    @cached_property
    def _pairs(self) -> PairFinder:
        return PairFinder(self.terms, self.tokenizer.pack)

    def score(self, texts: Texts) -> Scores:
        return self.score_tokens(self.tokenizer(texts))

    def score_tokens(self, tokens: Tokens) -> Scores:
        tokens = self._merger(tokens)
        matrix, _, vectors, is_evidence = self._look_up(tokens)
        sums = matrix @ vectors
        has_evidence = matrix @ is_evidence.astype(np.float32) > 0
        if self.rule == "vote":
            votes = np.where(has_evidence[:, None], sums, self.bias)[:, :-1]
            return Scores(normalise_rows(votes), ~has_evidence, has_evidence)
        sums += self._pairs(tokens) @ self.weights
        logits = sums * term_forms.length_scale(matrix)[:, None] + self.bias
        is_neutral = (logits.argmax(axis=1) == len(self.scheme)) | ~has_evidence
        return Scores(softmax(logits[:, :-1]), is_neutral, has_evidence)

    def contributions(self, text: str) -> tuple[list[str], np.ndarray]:
        """A text's terms in order, then its pairs and the bias, with what each adds to each column."""
        tokens = self._merger(self.tokenizer([text]))
        matrix, terms, vectors, _ = self._look_up(tokens)
        place = {token: i for i, token in reversed(list(enumerate(tokens.to_lists()[0])))}
        cells = sorted(
            zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True),
            key=lambda cell: place.get(terms[cell[0]].removeprefix(term_forms.NOT), 0),
        )
        shown = [terms[column] for column, _ in cells]
        rows = np.array([weight * vectors[column] for column, weight in cells], float).reshape(
            -1, len(self.bias)
        )
        if self.rule == "vote":
            return shown, rows
        pairs = self._pairs(tokens).indices.tolist()
        rows = np.vstack((rows, self.weights[pairs])) * term_forms.length_scale(matrix)
        return [*shown, *(self.terms[row] for row in pairs), BIAS], np.vstack((rows, self.bias))

    def _look_up(self, tokens: Tokens) -> tuple[sparse.csr_array, list[str], np.ndarray, np.ndarray]:
        """The (text, term) matrix, its terms, their weights, and which of them say anything."""
        if self.rule == "vote":
            matrix, terms, kinds = term_forms.presence(tokens), tokens.vocabulary, tokens.kinds
        else:
            matrix, slots = used_columns(term_forms.occurrences(tokens, self.tokenizer.pack))
            terms, kinds = term_forms.slot_terms(tokens.vocabulary, slots), tokens.kinds[slots >> 1]
        vectors = self.vectors(terms)
        return matrix, terms, vectors, vectors.any(axis=1) & (kinds != Kind.PUNCTUATION)

    def vectors(self, terms: Sequence[str]) -> np.ndarray:
        """Each term's row of the table; for a word that it lacks, the sum of its parts' rows."""
        rows = self.rows_of(terms)
        if not self.terms:
            return np.zeros((len(terms), len(self.bias)), np.float32)
        vectors, unseen = self.weights.take(rows, axis=0), np.flatnonzero(rows < 0)
        vectors[unseen] = 0
        if self.rule == "softmax" and len(unseen):
            parts, owners = term_forms.parts_of([terms[i] for i in unseen.tolist()], self.tokenizer.pack)
            shape = len(unseen), len(self.terms)
            vectors[unseen] = term_forms.part_matrix(self.rows_of(parts), owners, shape) @ self.weights
        return vectors

    def save(self, folder: Path) -> None:
        columns = dict(zip([*self.scheme.names, NEUTRAL], self.weights.T, strict=True))
        table = pa.table({"term": pa.array(self.terms, pa.string()), **columns})
        pq.write_table(
            table,
            folder / "weights.parquet",
            compression="zstd",
            use_dictionary=list(columns),
            column_encoding={"term": "DELTA_BYTE_ARRAY"},
        )
        storage.write_json(
            folder / "scoring.json",
            {
                "format_version": FORMAT_VERSION,
                "lang": self.lang,
                "scheme": self.scheme.name,
                "emotions": self.scheme.to_tables(),
                "rule": self.rule,
                "bias": np.round(self.bias, 6).tolist(),
                "engine": self.engine,
                "dictionary": sorted(self.dictionary),
                "merges": [" ".join(pair) for pair in self.merges],
            },
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            values = storage.read_json(folder / "scoring.json")
            storage.check_format(values.get("format_version"), FORMAT_VERSION, folder)
            if values["lang"] not in resources.languages():
                raise UserError(
                    f"{folder} is in {values['lang']!r}, for which this emolex has no language pack"
                )
            scheme = Scheme.from_tables(values["scheme"], values["emotions"])
            table = pq.ParquetFile(folder / "weights.parquet").read()
            # Through DLPack, because pyarrow's own conversion imports pandas, which takes longer than all else.
            columns = [np.from_dlpack(table[name].combine_chunks()) for name in (*scheme.names, NEUTRAL)]
            return cls(
                values["lang"],
                scheme,
                values["rule"],
                table["term"].to_pylist(),
                np.column_stack(columns),
                np.array(values["bias"], float).reshape(len(columns)),
                values["dictionary"],
                [(left, right) for left, right in map(str.split, values["merges"])],
                values["engine"],
            )
        except (KeyError, TypeError, ValueError, AttributeError, FileNotFoundError) as error:
            raise UserError(
                f"{folder} is not a whole emolex release ({error}); copy or build it again"
            ) from error


def used_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The matrix without its empty columns, and the numbers that the others had."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    used = np.flatnonzero(is_used)
    columns = (np.cumsum(is_used, dtype=np.int32) - 1)[matrix.indices]
    return sparse.csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], len(used))), used
