"""What a method knows before it sees a post: the scheme, word lists, labelled sentences and the starter."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import Scheme
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.overrides import Overrides
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens

HASHTAG_SENTENCES = 12  # how many labelled sentences a pack's emotion hashtag counts for

Vectors = dict[str, np.ndarray]


@dataclass(frozen=True)
class TrainingSet:
    labelled: Labelled
    tokens: Tokens
    allowed: np.ndarray  # (sentence, emotion or neutral): the classes that its label may mean
    offered: np.ndarray  # the same, for the classes that any label in the sentence's file may mean

    @classmethod
    def of(cls, files: list[Labelled], tokenizer: Tokenizer, scheme: Scheme) -> Self:
        labelled = Labelled.concatenate(files)
        allowed = [np.zeros((0, len(scheme) + 1), bool), *(file.allowed(scheme) for file in files)]
        offered = [np.broadcast_to(own.any(axis=0), own.shape) for own in allowed]
        return cls(labelled, tokenizer(labelled.texts), np.vstack(allowed), np.vstack(offered))

    def __len__(self) -> int:
        return len(self.allowed)

    def take(self, rows: np.ndarray) -> Self:
        labelled = self.labelled.take(rows.tolist())
        return type(self)(labelled, self.tokens.take(rows), self.allowed[rows], self.offered[rows])


@dataclass(frozen=True)
class Inputs:
    tokenizer: Tokenizer
    scheme: Scheme
    training: TrainingSet
    given_seeds: Vectors | None = None  # the user's, in place of the language's
    word_lists: Iterable[str] = ()
    starter: Lexicon | None = None
    prior: Vectors | None = None
    overrides: Overrides = field(default_factory=Overrides)
    with_cues: bool = False
    pools_emoticons: bool = False  # whether the shipped emoticon counts are added to the training set's

    @property
    def pack(self) -> Pack:
        return self.tokenizer.pack

    def check_reach(self, labels: np.ndarray | int = 0) -> None:
        """Refuse an emotion that nothing shows. `labels` counts each emotion's sentences, if the method fits them."""
        totals = (
            sum([*self.cues.values(), *self.emoticon_counts.values()], np.zeros(len(self.scheme))) + labels
        )
        if missed := [name for name, total in zip(self.scheme.names, totals, strict=True) if not total]:
            raise UserError(
                f"no seed, emoticon or label reaches {', '.join(missed)}; give each emotion some seeds"
            )

    def one_hot(self, words_by_label: dict[str, list[str]]) -> Vectors:
        rows = self.scheme.folding(list(words_by_label))
        lists = map(self.tokenizer.terms, words_by_label.values())
        return {
            word: row for row, words in zip(rows, lists, strict=True) for word in words if word and row.any()
        }

    @cached_property
    def seeds(self) -> Vectors:
        own = self.one_hot(self.scheme.seeds)
        return own | self.given_seeds if self.given_seeds else self.one_hot(self.pack.seeds) | own

    @cached_property
    def own_seeds(self) -> Vectors:
        """The seeds that the language's list lacks, or gives another emotion."""
        shipped = {word: vector.argmax() for word, vector in self.one_hot(self.pack.seeds).items()}
        return {word: vector for word, vector in self.seeds.items() if shipped.get(word) != vector.argmax()}

    @cached_property
    def category_seeds(self) -> dict[str, str]:
        """The seeds of the classes that none of the starter's emotions counts as, each with its class."""
        if not self.starter:
            return {}
        is_own = self.scheme.folding(self.starter.emotions).sum(axis=0) == 0
        return {
            word: self.scheme.names[row.argmax()]
            for word, row in self.own_seeds.items()
            if is_own[row.argmax()]
        }

    @cached_property
    def cues(self) -> Vectors:
        """The seeds and, if the method needs them, the language's longer lists of emotion words."""
        return (self.one_hot(self.pack.cues) if self.with_cues else {}) | self.seeds

    @cached_property
    def listed_words(self) -> frozenset[str]:
        """Words that are candidates whatever their part of speech."""
        words = [*self.word_lists, *(word for cues in self.pack.cues.values() for word in cues)]
        return frozenset(self.tokenizer.terms(words)) | self.tokenizer.dictionary | self.pack.words

    @cached_property
    def emoticon_counts(self) -> Vectors:
        """Labelled sentences per emoticon and emotion."""
        own = count_emoticons(self.training.tokens, self.training.labelled, self.scheme)
        if own and not self.pools_emoticons:
            return own
        with (self.pack.folder / "emoticons.csv").open(encoding="utf-8", newline="") as stream:
            header, *rows = csv.reader(stream)
        counts = np.array([row[1:] for row in rows], float) @ self.scheme.folding(header[1:])
        shipped = {row[0]: vector for row, vector in zip(rows, counts, strict=True) if vector.any()}
        for word, label in self.pack.emotion_hashtags.items():
            if (vector := self.scheme.folding([label])[0]).any():
                shipped[f"#{word}"] = HASHTAG_SENTENCES * vector + shipped.get(f"#{word}", 0)
        return shipped | {name: vector + shipped.get(name, 0) for name, vector in own.items()}

    @cached_property
    def kept_emoticons(self) -> list[str]:
        """The commonest ones, from which the walk starts."""
        by_frequency = sorted(
            self.emoticon_counts, key=lambda name: (-self.emoticon_counts[name].sum(), name)
        )
        return [name for name in by_frequency if name not in self.seeds][: self.pack.kept_emoticons]


def count_emoticons(tokens: Tokens, labelled: Labelled, scheme: Scheme) -> Vectors:
    """A sentence with two labels counts once for each."""
    first, second = labelled.classes(scheme)
    second = np.where(second == first, NO_CLASS, second)
    instances = sum(classes[:, None] == np.arange(len(scheme)) for classes in (first, second))
    counts = (presence(tokens.only(tokens.kinds == Kind.EMOTICON)) > 0).T @ np.asarray(instances, float)
    return {tokens.vocabulary[i]: counts[i] for i in np.flatnonzero(counts.any(axis=1))}


def as_matrix(vectors: Vectors, names: list[str], columns: int) -> np.ndarray:
    """A row per name; zeros for a name with no vector."""
    matrix = np.zeros((len(names), columns), np.float32)
    for row, name in enumerate(names):
        if name in vectors:
            matrix[row] = vectors[name]
    return matrix
