"""All that a planned build reads beside the corpus: the user's files and the shipped data, each read once."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from emolex_tasks.common import threads
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.emotions import Scheme, find_scheme
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.marks import Quarantine, wording_keys
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.evaluation.references import Reference, read_reference
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.lexicon.overrides import Overrides, read_overrides
from emolex_tasks.sources.files.word_lists import read_words
from emolex_tasks.stages.build.plan import Plan, digest
from emolex_tasks.stages.cache import Summary, run_step
from emolex_tasks.stages.ingest.segment import Segmentation
from emolex_tasks.text.packs import Pack, load_pack
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens

HASHTAG_SENTENCES = 12  # how many labelled sentences a pack's emotion hashtag counts for
HELD_OUT_LABELS = 10  # one in so many, when there is no test file
FEWEST_LABELS_TO_HOLD_OUT = 500

Vectors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Lessons:
    """The labelled sentences that a build may learn from."""

    labelled: Labelled
    tokens: Tokens
    allowed: np.ndarray  # (sentence, class or neutral)
    offered: np.ndarray  # the same, for the classes that any label of the sentence's file allows


@dataclass(frozen=True)
class Build:
    workspace: Workspace
    plan: Plan

    @property
    def settings(self) -> LexiconSettings:
        return self.plan.settings

    @property
    def is_refined(self) -> bool:
        return self.settings.method == "refined"

    @property
    def is_soa(self) -> bool:
        return self.settings.method == "soa"

    def uses(self, ingredient: str) -> bool:
        return self.is_refined and ingredient not in self.settings.without

    def folder(self, stage: str) -> Path:
        return self.workspace.work / stage / f"{self.plan.lang}-{self.plan.fingerprints[stage]}"

    def run(self, stage: str, make: Callable[[Self, Path], Summary]) -> Summary:
        def make_in_threads(folder: Path) -> Summary:
            with threads.allowing(self.workspace.settings.workers):
                summary = make(self, folder)
            pa.default_memory_pool().release_unused()  # or the next stage's arrays would come on top of it
            return summary

        return run_step(self.folder(stage), make_in_threads)

    def check(self) -> None:
        """Read every input now, so that a bad one fails before any work is done."""
        for name in (
            "segmentation",
            "seeds",
            "listed_words",
            "overrides",
            "prior",
            "reference",
            "test",
            "_files",
        ):
            getattr(self, name)
        if self.settings.by_pos and not (self.is_refined and self.pack.pos_after):
            raise UserError("by_pos needs the method refined and a language with part-of-speech tags (zh)")
        if self.settings.prior and not self.is_refined:
            raise UserError(
                "only the method refined learns from a prior; to measure against it, use --reference"
            )
        if self.settings.tune and not self.lessons.allowed[:, :-1].any():
            raise UserError(
                "tuning needs emotional sentences that are not in the test; give them with --labels"
            )
        reached = sum([*self.seeds.values(), *self.emoticon_counts.values(), *self.cues.values()])
        reached = reached + self.lessons.allowed[:, :-1].sum(axis=0) * self.is_refined
        if missed := [name for name, total in zip(self.scheme.names, reached, strict=True) if not total]:
            raise UserError(
                f"no seed, emoticon or label reaches {', '.join(missed)}; give each emotion some seeds"
            )

    def _unchanged(self, path: Path) -> Path:
        if not path.exists() or digest(path) != self.plan.digests[str(path)]:
            raise UserError(f"{path} changed while the build was running; start the build again")
        return path

    def _lexicon_at(self, path: Path | None) -> Reference | None:
        return read_reference(self._unchanged(path), self.scheme, self.tokenizer) if path else None

    @property
    def pack(self) -> Pack:
        return load_pack(self.plan.lang)

    @cached_property
    def scheme(self) -> Scheme:
        default = "ucomp" if self.is_soa else self.pack.emotions
        return find_scheme(self.settings.emotions or default, self.workspace.home)

    @cached_property
    def segmentation(self) -> Segmentation:
        if self.settings.dictionary:
            self._unchanged(self.settings.dictionary)
        return Segmentation.of(self.workspace, self.plan.lang, self.settings)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.segmentation.tokenizer

    @cached_property
    def starter(self) -> Lexicon | None:
        is_wanted = self.is_refined and self.settings.starter
        return Lexicon.load(self.plan.lang) if is_wanted and (STARTERS / self.plan.lang).is_dir() else None

    @cached_property
    def prior(self) -> Reference | None:
        return self._lexicon_at(self.settings.prior)

    @cached_property
    def reference(self) -> Reference | None:
        return self._lexicon_at(self.settings.reference)

    @cached_property
    def overrides(self) -> Overrides:
        path = self.settings.overrides
        return (
            read_overrides(self._unchanged(path), self.scheme, self.tokenizer)
            if path
            else Overrides({}, frozenset())
        )

    @cached_property
    def listed_words(self) -> frozenset[str]:
        """Words that are candidates whatever their tag."""
        words = [word for path in self.settings.word_lists for word in read_words(self._unchanged(path))]
        words += [word for cues in self.pack.cues.values() for word in cues]
        return frozenset(self.tokenizer.terms(words)) | self.tokenizer.dictionary | self.pack.words

    @cached_property
    def seeds(self) -> Vectors:
        own = self.one_hot({emotion.name: list(emotion.seeds) for emotion in self.scheme.emotions})
        if given := self._lexicon_at(self.settings.seeds):
            return own | dict(zip(given.words, given.distributions, strict=True))
        return self.one_hot(self.pack.seeds) | own

    @cached_property
    def own_seeds(self) -> Vectors:
        """The seeds that the language's list lacks, or gives another emotion."""
        shipped = {word: vector.argmax() for word, vector in self.one_hot(self.pack.seeds).items()}
        return {word: vector for word, vector in self.seeds.items() if shipped.get(word) != vector.argmax()}

    @cached_property
    def cues(self) -> Vectors:
        """The seeds and, for `refined`, the language's longer lists."""
        return (self.one_hot(self.pack.cues) if self.uses("cues") else {}) | self.seeds

    def one_hot(self, words_by_label: dict[str, list[str]]) -> Vectors:
        rows = self.scheme.folding(list(words_by_label))
        lists = map(self.tokenizer.terms, words_by_label.values())
        return {
            word: row for row, words in zip(rows, lists, strict=True) for word in words if word and row.any()
        }

    def _read_labelled(self, path: Path) -> Labelled:
        return read_labelled(self._unchanged(path), self.plan.lang, self.scheme)

    @cached_property
    def _files(self) -> Lessons:
        files = [self._read_labelled(path) for path in self.settings.labels]
        labelled = Labelled.concatenate(files)
        allowed = [np.zeros((0, len(self.scheme) + 1), bool), *(f.allowed(self.scheme) for f in files)]
        offered = [np.broadcast_to(own.any(axis=0), own.shape) for own in allowed]
        return Lessons(labelled, self.tokenizer(labelled.texts), np.vstack(allowed), np.vstack(offered))

    @cached_property
    def test(self) -> Labelled | None:
        """The test file; else a share of the labels, picked by wording so that every build picks the same."""
        if self.settings.test:
            return self._read_labelled(self.settings.test)
        if self._files.allowed[:, :-1].any(axis=1).sum() < FEWEST_LABELS_TO_HOLD_OUT:
            return None
        keys = wording_keys(self._files.tokens)
        return self._files.labelled.take(np.flatnonzero((keys % HELD_OUT_LABELS == 0) & (keys > 0)).tolist())

    @property
    def ignored_labels(self) -> dict[str, int]:
        seeds = self._lexicon_at(self.settings.seeds)
        return (seeds.ignored if seeds else {}) | self._files.labelled.ignored(self.scheme)

    @cached_property
    def quarantine(self) -> Quarantine:
        return Quarantine(self.tokenizer(self.test.texts if self.test else []))

    @cached_property
    def lessons(self) -> Lessons:
        files = self._files
        rows = np.flatnonzero(files.allowed.any(axis=1) & ~self.quarantine(files.tokens))
        labelled = files.labelled.take(rows.tolist())
        return Lessons(labelled, files.tokens.take(rows), files.allowed[rows], files.offered[rows])

    @cached_property
    def emoticon_counts(self) -> Vectors:
        """Labelled sentences per emoticon and emotion. The paper's method takes the user's alone, if any."""
        own = count_emoticons(self.lessons.tokens, self.lessons.labelled, self.scheme)
        if own and not self.is_refined:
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
