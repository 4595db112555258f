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
from emolex_tasks.text import clauses
from emolex_tasks.text import terms as term_forms
from emolex_tasks.text.constructions import Feelings
from emolex_tasks.text.emphasis import worded_stress
from emolex_tasks.text.hashing import Index
from emolex_tasks.text.merges import Merge, Merger
from emolex_tasks.text.pairs import PairFinder
from emolex_tasks.text.sentences import sentences
from emolex_tasks.text.tokenizer import Texts, Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens, offsets_of

FORMAT_VERSION = 1
BIAS = "(bias)"
CLEAR_LEAD = 0.5  # in log-odds, over neutral
STRESS_SCALE = 3  # this many signs of stress use three quarters of the room that intensity has
LARGEST_ODDS = 20  # about the most that one sentence of a long text can weigh; an even one weighs about 1


@dataclass(frozen=True)
class Evidence:
    """What the terms of many texts add to their scores: term `t` adds `amounts[i, t] * vectors[t]` to text `i`."""

    amounts: sparse.csr_array  # (texts, terms)
    terms: list[str]  # words, negated words, emoticons, punctuation and pairs
    vectors: np.ndarray  # (terms, emotions and neutral)
    is_telling: np.ndarray  # per term: a known word or emoticon, which punctuation and pairs are not
    stress: np.ndarray  # per text: its degree words, capitals, repeats and exclamation marks
    has_text: np.ndarray  # per text: whether cleaning left anything of the author's own

    @property
    def sums(self) -> np.ndarray:
        return self.amounts @ self.vectors


@dataclass(frozen=True)
class Scores:
    probabilities: np.ndarray  # (texts, emotions), given that a text has an emotion
    is_neutral: np.ndarray
    has_evidence: np.ndarray  # whether the table knows any term of the text
    neutral: np.ndarray  # the probability that the text has no emotion
    valence: np.ndarray  # the probability of a positive emotion less that of a negative one
    intensity: np.ndarray  # half the probability of an emotion; stress raises it, to at most all of it
    has_text: np.ndarray

    def top_two(self, *, neutral: bool) -> np.ndarray:
        """Each text's major and secondary emotion, as positions in `[*emotions, "neutral", None]`."""
        count, emotions = self.probabilities.shape
        top = np.full((count, 2), emotions + 1)
        top[:, :emotions] = ranking(self.probabilities)[:, :2]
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
    words: Sequence[str] = ()  # learned by a build; cut whole, but never at the cost of a dictionary word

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
        cutting = dictionary, merges, tokenizer.engine, sorted(tokenizer.words)
        return cls(tokenizer.pack.lang, scheme, "vote", terms, weights, bias, *cutting)

    def __getstate__(self) -> dict[str, object]:
        """For a worker process: without the caches, which it makes again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.lang, self.dictionary, self.engine, self.words)

    @cached_property
    def rows_of(self) -> Index:
        return Index(self.terms)

    @cached_property
    def _merger(self) -> Merger:
        return Merger(self.merges)

    @cached_property
    def _pairs(self) -> PairFinder:
        return PairFinder(self.terms, self.tokenizer.pack)

    @cached_property
    def _feelings(self) -> Feelings:
        """The terms that are clearly negative, and clearly positive, as a whole text."""
        leads = (self.weights[:, :-1] - self.weights[:, -1:]) / np.float32(np.sqrt(2))
        is_clear = leads > (CLEAR_LEAD + self.bias[-1] - self.bias[:-1]).astype(np.float32)
        rows = np.unique(np.flatnonzero(is_clear) // len(self.scheme))
        signs = self.signs[(leads[rows] + self.bias[:-1]).argmax(axis=1)]
        negative, positive = (
            frozenset(self.terms[i] for i in rows[signs == sign].tolist()) for sign in (-1, 1)
        )
        return negative, positive

    def prepare(self) -> None:
        """Build the look-up tables now, so that forked workers share them."""
        self.score(["ready"])

    def score(self, texts: Texts) -> Scores:
        return self.scores_of(self.evidence(texts))

    def score_with_evidence(self, texts: Texts) -> tuple[Scores, Evidence]:
        evidence = self.evidence(texts)
        return self.scores_of(evidence), evidence

    def score_tokens(self, tokens: Tokens) -> Scores:
        return self.scores_of(self.evidence_of(tokens))

    def evidence(self, texts: Texts) -> Evidence:
        """Each term's contribution to each text. With the bias, a text's contributions sum to its log-odds."""
        return self.evidence_of(*self.tokenizer.with_stress(texts))

    def evidence_of(self, tokens: Tokens, typed_stress: np.ndarray | int = 0) -> Evidence:
        tokens, roles = self.read(tokens)
        stress = typed_stress + worded_stress(tokens, self.tokenizer.pack, roles)
        has_text = clauses.has_own_text(tokens)
        if self.rule == "softmax":
            return Evidence(*self._look_up(tokens, roles), stress, has_text)
        vectors = self.vectors(tokens.vocabulary)
        is_telling = vectors.any(axis=1) & (tokens.kinds != Kind.PUNCTUATION)
        return Evidence(term_forms.presence(tokens), tokens.vocabulary, vectors, is_telling, stress, has_text)

    def read(self, tokens: Tokens) -> tuple[Tokens, np.ndarray]:
        """The tokens with this lexicon's slang joined, and their roles. The papers' vote knows no roles."""
        tokens = self._merger(tokens)
        if self.rule == "vote":
            return tokens, np.zeros(len(tokens.ids), np.int8)
        return tokens, clauses.roles(tokens, self.tokenizer.pack, self._feelings)

    def scores_of(self, evidence: Evidence) -> Scores:
        has_evidence = evidence.amounts @ evidence.is_telling.astype(np.float32) > 0
        sums = np.asfortranarray(evidence.sums)  # numpy reduces over a short last axis many times more slowly
        if self.rule == "vote":
            probabilities = normalise_rows(np.where(has_evidence[:, None], sums, self.bias)[:, :-1])
            is_neutral, neutral = ~has_evidence, 1.0 - has_evidence
        else:
            logits = sums + self.bias
            probabilities, lead = softmax(logits[:, :-1]), logits[:, -1] - logits[:, :-1].max(axis=1)
            is_neutral = (lead > 0) | ~has_evidence
            odds = np.exp(np.minimum(lead, 100)) * probabilities.max(axis=1)
            neutral = np.where(has_evidence, odds / (1 + odds), 1)
        valence = (1 - neutral) * (probabilities * self.signs).sum(axis=1) + 0.0  # no negative zero
        intensity = (1 - neutral) * (1 + np.tanh(evidence.stress / STRESS_SCALE)) / 2
        return Scores(probabilities, is_neutral, has_evidence, neutral, valence, intensity, evidence.has_text)

    @cached_property
    def signs(self) -> np.ndarray:
        """Each emotion's part in valence. Surprise can be good or bad, so it has none."""
        return self.scheme.polarities * (np.array(self.scheme.names) != "surprise")

    def contributions(self, text: str) -> tuple[list[str], np.ndarray]:
        """A text's terms in order, then its pairs and the bias, with what each adds to each column."""
        tokens = self._merger(self.tokenizer([text]))
        evidence = self.evidence_of(tokens)
        place = {token: i for i, token in reversed(list(enumerate(tokens.to_lists()[0])))}
        places = [place.get(term.removeprefix(term_forms.NOT), len(tokens.ids)) for term in evidence.terms]
        columns = sorted(evidence.amounts.indices.tolist(), key=lambda column: (places[column], column))
        shown = [evidence.terms[column] for column in columns]
        rows = evidence.amounts.toarray()[0, columns, None] * evidence.vectors[columns].astype(float)
        return (shown, rows) if self.rule == "vote" else ([*shown, BIAS], np.vstack((rows, self.bias)))

    def _look_up(
        self, tokens: Tokens, roles: np.ndarray
    ) -> tuple[sparse.csr_array, list[str], np.ndarray, np.ndarray]:
        """The first four fields of `Evidence`, by the rule `softmax`."""
        tokens, rows_per_text = sentences(tokens)
        words, slots = used_columns(term_forms.occurrences(tokens, self.tokenizer.pack, roles))
        pairs, rows = used_columns(self._pairs(tokens, roles))
        terms = term_forms.slot_terms(tokens.vocabulary, slots)
        vectors = self.vectors(terms)
        is_telling = vectors.any(axis=1) & (tokens.kinds[slots >> 1] != Kind.PUNCTUATION)
        amounts = sparse.hstack((words, pairs), format="csr")
        amounts.data *= np.repeat(term_forms.length_scale(words), np.diff(amounts.indptr))
        vectors = np.vstack((vectors, self.weights[rows]))
        if len(tokens) > len(rows_per_text):
            amounts = self._pooled(amounts, vectors, rows_per_text)
        terms += map(self.terms.__getitem__, rows.tolist())
        return amounts, terms, vectors, np.pad(is_telling, (0, len(rows)))

    def _pooled(
        self, amounts: sparse.csr_array, vectors: np.ndarray, rows_per_text: np.ndarray
    ) -> sparse.csr_array:
        """Each long text as the mean of its sentences, weighted by their odds of showing an emotion.

        So any number of neutral sentences make a neutral text, and one heartfelt sentence outweighs several.
        """
        offsets, odds = offsets_of(rows_per_text), np.ones(amounts.shape[0])
        rows = np.flatnonzero(np.repeat(rows_per_text > 1, rows_per_text))
        neutral = softmax(amounts[rows] @ vectors + self.bias)[:, -1]
        odds[rows] = (1 - neutral + 1e-9) / (neutral + 1 / LARGEST_ODDS)
        shares = (odds / np.repeat(np.add.reduceat(odds, offsets[:-1]), rows_per_text)).astype(np.float32)
        cells = (
            amounts.data * np.repeat(shares, np.diff(amounts.indptr)),
            amounts.indices,
            amounts.indptr[offsets],
        )
        pooled = sparse.csr_array(cells, shape=(len(rows_per_text), amounts.shape[1]))
        pooled.sum_duplicates()
        return pooled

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
                "words": sorted(self.words),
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
                values.get("words", ()),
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
