"""Reads `sets.toml` and the labelled sets that it names, split the same way every time."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self
from zlib import crc32

import numpy as np
import pyarrow.parquet as pq

from emolex_tasks.config.emotions import NEUTRAL, NEUTRAL_LABELS, Scheme, load_scheme
from emolex_tasks.evaluation.labelled import Labelled

TRAIN, DEV, TEST = "train", "dev", "test"
RULED_OUT = 20  # in log-odds, for a class that a label or a whole set excludes
_BY_HASH = (TEST, DEV, TRAIN, TRAIN, TRAIN)
# Plutchik's other two emotions, which are none of Ekman's.
_UNUSED_LABELS = {"trust": "", "anticipation": ""}


@dataclass(frozen=True)
class Example:
    text: str
    classes: tuple[str, ...]  # in its set's scheme, or neutral
    is_single: bool  # whether it was given one label only
    lang: str
    part: str


@dataclass(frozen=True)
class Source:
    """A table of `sets.toml`, which says what each field means."""

    name: str
    file: str
    credit: str
    terms: str
    test: str | None = None
    scheme: str = "ekman6"
    rename: dict[str, str] = field(default_factory=dict)
    also_means: dict[str, str] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    weight: float = 1
    neutral_weight: float = 1
    neutral_share: float = 0.22
    hides_neutral: bool = False
    teacher_texts: int = 900
    held_out: Sequence[str] = ()
    projected: Sequence[str] = ()
    broken: Sequence[str] = ()

    def read(self, data: Path) -> list[Example]:
        rows = pq.read_table(data / self.file).to_pylist()
        if self.test:
            rows += [row | {"split": TEST} for row in pq.read_table(data / self.test).to_pylist()]
        splits = [self.splits.get(split := row.get("split", TRAIN), split) for row in rows]
        known, class_of, examples = set(splits), cache(self._class_of), []
        for row, split in zip(rows, splits, strict=True):
            labels = [row["label"]] if row["label"] else row["labels"]
            classes = tuple(dict.fromkeys(filter(None, map(class_of, labels))))
            lang, part = row.get("lang", "zh"), _part(row["text"], split, known)
            if classes and f"{lang}#{part}" not in self.broken:
                examples.append(Example(row["text"], classes, len(labels) == 1, lang, part))
        return examples

    def _class_of(self, label: str) -> str | None:
        if label in NEUTRAL_LABELS:
            return NEUTRAL
        scheme = load_scheme(self.scheme)
        number = scheme.index((_UNUSED_LABELS | self.rename).get(label, label))
        return None if number is None else scheme.names[number]


def _part(text: str, split: str, splits: set[str]) -> str:
    """A set's own three splits; else its one held-out split and a fifth of the rest are the test."""
    if splits == set(_BY_HASH):
        return split
    if split in (DEV, TEST):
        return TEST
    by_hash = _BY_HASH[crc32(text.encode()) % len(_BY_HASH)]
    return TRAIN if by_hash == TEST and TEST in splits else by_hash


@dataclass(frozen=True)
class LabelledSet:
    """A source's examples in one language."""

    source: Source
    lang: str
    examples: list[Example]

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @property
    def is_held_out(self) -> bool:
        return self.lang in self.source.held_out

    @property
    def is_projected(self) -> bool:
        return self.lang in self.source.projected

    def _with(self, examples: Iterable[Example]) -> Self:
        return type(self)(self.source, self.lang, list(examples))

    def part(self, *parts: str) -> Self:
        return self._with(x for x in self.examples if x.part in parts)

    def without(self, texts: set[str]) -> Self:
        return self._with(x for x in self.examples if x.text not in texts)

    def per_class(self, most: int) -> Self:
        """At most so many examples of each class."""
        seen: Counter[str] = Counter()

        def has_room(example: Example) -> bool:
            seen[example.classes[0]] += 1
            return seen[example.classes[0]] <= most

        return self._with(filter(has_room, self.examples))

    def single_labelled(self, most: int | None = None) -> Labelled:
        """The examples with one label."""
        single = [x for x in self.examples if x.is_single][:most]
        return Labelled([x.text for x in single], [x.classes[0] for x in single], [""] * len(single))

    def targets(self, scheme: Scheme) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row per label: its example's number, the columns of `scheme` and neutral that it may mean, and its weight.

        A label can mean several: Ekman's joy is happiness or like, and SMP's anger is anger or disgust.
        """
        own = load_scheme(self.source.scheme)
        meanings = np.pad(own.folding(scheme.names).T > 0, (0, 1))
        meanings[-1, -1] = True
        names = [*own.names, NEUTRAL]
        for name, other in self.source.also_means.items():
            meanings[names.index(name)] |= meanings[names.index(other)]
        cells = [(i, names.index(name)) for i, x in enumerate(self.examples) for name in x.classes]
        rows, classes = np.array(cells, int).reshape(-1, 2).T
        weights = np.where(classes == len(own), self.source.neutral_weight, 1) * self.source.weight
        return rows, meanings[classes], weights / np.sqrt(np.bincount(rows)[rows])


def shuffle_key(text: str) -> int:
    """An order that looks random, never changes, and has nothing to do with the splits."""
    return crc32(text.encode()[::-1])


@cache
def load_sets(data: Path) -> list[LabelledSet]:
    tables: dict[str, Any] = tomllib.loads(Path(__file__).with_name("sets.toml").read_text("utf-8"))
    sets = []
    for name, values in tables.items():
        source = Source(name, **values)
        examples = sorted(source.read(data), key=lambda x: shuffle_key(x.text))
        for lang in sorted({x.lang for x in examples}):
            sets.append(LabelledSet(source, lang, [x for x in examples if x.lang == lang]))
    return sets
