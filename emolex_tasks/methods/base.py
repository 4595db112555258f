"""The `Method` protocol, and the data that goes into a method and comes out of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, Protocol

import numpy as np
import pyarrow as pa
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import METHODS, LexiconSettings
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.methods.inputs import Inputs, Vectors, as_matrix
from emolex_tasks.text.merges import Merge
from emolex_tasks.text.tokens import Tokens


@dataclass(frozen=True)
class Needs:
    """Which posts and counts a method needs. The defaults are those of Song et al. (2015)."""

    counts: Literal["words", "hashtags"] = "words"
    scheme: str | None = None  # the default emotions, if not the language's
    walk: tuple[float, float] | None = None  # b1 and b2 of the random walk, if it is to be run
    posts: bool = False  # the posts' tokens beside the counts, with negated posts and every emoticon
    corpus: bool = False  # all the distinct posts, for `learn_words`
    max_posts: int | None = None
    starter: bool = False
    cues: bool = False
    slang: bool = False
    spam_filter: bool = False


@dataclass(frozen=True)
class Counts:
    """Which posts hold which candidate words and signals. The signals are the emoticons, then the seeds."""

    words: list[str]
    emoticons: list[str]
    seeds: list[str]
    tags: dict[str, str]
    merges: list[Merge]
    post_words: sparse.csr_array
    post_signals: sparse.csr_array
    word_signals: sparse.csr_array  # the posts that hold both

    @property
    def posts(self) -> int:
        return self.post_words.shape[0]

    @cached_property
    def word_posts(self) -> np.ndarray:
        return posts_holding(self.post_words)

    @cached_property
    def signal_posts(self) -> np.ndarray:
        return posts_holding(self.post_signals)

    def columns(self, kind: str) -> slice:
        """The signals' columns that are `emoticons`, or `seeds`."""
        return slice(len(self.emoticons)) if kind == "emoticons" else slice(len(self.emoticons), None)


@dataclass(frozen=True)
class Corpus:
    """All the distinct posts, a block at a time, so that they need not fit in memory together.

    A post with the key 0 is held out: it is counted, but not learned from.
    """

    vocabulary: Tokens
    blocks: int
    block: Callable[[int], tuple[Tokens, np.ndarray]]  # its posts over that vocabulary, and a key for each


@dataclass(frozen=True)
class LearnedWord:
    """A word with weights in the starter's emotions, or a word of one of the user's own categories."""

    evidence: float  # in log-odds; less for a word with few contexts
    starter_emotion: str | None = None  # if the starter gives it another one
    weights: list[float] = field(default_factory=list)
    negated: list[float] = field(default_factory=list)
    category: str = ""


@dataclass(frozen=True)
class Recovery:
    """Of the starter's clear emotion words, each hidden in turn: the shares that were found again, and rightly."""

    words: int
    polarity: float
    emotion: float


@dataclass(frozen=True)
class Learning:
    words: dict[str, LearnedWord] = field(default_factory=dict)
    posts: dict[str, int] = field(default_factory=dict)  # that hold each learned or listed word
    known_words: int = 0  # the starter's emotion words that are common enough here to learn from
    recovery: Recovery | None = None  # None if they are too few


@dataclass(frozen=True)
class LabelCheck:
    """Macro-F1 without and with the labels, by cross-validation, and a 95% interval of the gain."""

    sentences: int
    before: float
    after: float
    gain_low: float
    gain_high: float
    kappa: float  # between the labels and what was predicted for them; near 0 if they fit no text


@dataclass(frozen=True)
class Evidence:
    """What the stages have computed from the corpus so far."""

    counts: Counts
    posts: Pieces | None = None
    emoticons: Vectors = field(default_factory=dict)
    walk: np.ndarray | None = None  # (candidate word, emotion)
    learning: Learning = field(default_factory=Learning)

    def signal_vectors(self, inputs: Inputs) -> np.ndarray:
        names = self.counts.emoticons + self.counts.seeds
        return as_matrix(self.emoticons | inputs.seeds, names, len(inputs.scheme)).astype(float)


@dataclass(frozen=True)
class Emoticons:
    names: list[str]
    distributions: np.ndarray
    posts: np.ndarray


@dataclass(frozen=True)
class Fit:
    lexicon: Draft
    converged: bool | None = None  # None for a method that optimises nothing
    files: dict[str, pa.Table | dict[str, Any]] = field(default_factory=dict)  # further files of the release
    label_check: LabelCheck | None = None


class Method(Protocol):
    """Turns counts into a lexicon. A subclass sets `needs` and `parameters`, and writes `fit`."""

    needs: Needs = Needs()
    parameters: Any = None  # a dataclass, which the manifest records

    def __init__(self, settings: LexiconSettings) -> None:
        """Refuses the settings that only `refined` obeys."""
        if settings.by_pos:
            raise UserError("by_pos needs the method refined")
        if settings.prior:
            raise UserError(
                "only the method refined learns from a prior; to measure against it, use --reference"
            )

    def check(self, inputs: Inputs) -> None:
        """Raise `UserError` if these inputs cannot give a lexicon."""
        inputs.check_reach()

    def infer_emoticons(self, inputs: Inputs, evidence: Evidence) -> Emoticons:
        """P(emotion | emoticon) by Bayes' rule, in which the totals cancel."""
        counts = evidence.counts
        labelled = as_matrix(inputs.emoticon_counts, counts.emoticons, len(inputs.scheme)).astype(float)
        return Emoticons(
            counts.emoticons, normalise_rows(labelled), counts.signal_posts[counts.columns("emoticons")]
        )

    def learn_words(self, inputs: Inputs, corpus: Corpus, counts: Counts) -> Learning:
        """Called only if `needs.corpus`."""
        return Learning()

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit: ...


def create_method(settings: LexiconSettings) -> Method:
    module, name = METHODS[settings.method].split(":")
    return getattr(import_module(module), name)(settings)
