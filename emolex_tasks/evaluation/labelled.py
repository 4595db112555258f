"""Labelled sentences: any table with `text`, `label` and perhaps `label2`, or an NLPCC or SMP file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL_LABELS, Scheme, scheme_of
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.sources.files.tables import read_table

TEXT_NAMES = ("text", "content", "sentence", "文本", "内容", "微博正文")
LABEL_NAMES = ("label", "emotion", "情绪标签", "标签", "情绪")


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    labels: list[str]
    second_labels: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *([value for part in parts for value in getattr(part, field.name)] for field in fields(cls))
        )

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(*([column[i] for i in rows] for column in vars(self).values()))

    def classes(self, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
        """Both labels as class numbers: `len(scheme)` for neutral, `NO_CLASS` for none of the scheme's."""
        numbers = {label: _class_of(label, scheme) for label in {*self.labels, *self.second_labels}}
        first, second = (
            np.array([numbers[x] for x in column], int) for column in (self.labels, self.second_labels)
        )
        return first, np.where(second == len(scheme), NO_CLASS, second)

    def allowed(self, scheme: Scheme) -> np.ndarray:
        """(sentence, class or neutral): what each label may mean. SMP's `angry` is anger or disgust."""
        first, _ = self.classes(scheme)
        allowed = first[:, None] == np.arange(len(scheme) + 1)
        if (own := scheme_of(self.labels)) and len(own) < len(scheme):
            own_first, _ = self.classes(own)
            allowed[:, :-1] |= (own_first[:, None] == np.arange(len(own))) @ own.folding(scheme.names).T > 0
        return allowed

    def ignored(self, scheme: Scheme) -> dict[str, int]:
        """How many sentences have each label that the scheme lacks."""
        return {label: n for label, n in Counter(self.labels).items() if _class_of(label, scheme) == NO_CLASS}


def _class_of(label: str, scheme: Scheme) -> int:
    if label in NEUTRAL_LABELS:
        return len(scheme)
    return NO_CLASS if (number := scheme.index(label)) is None else number


def read_labelled(path: Path, lang: str, scheme: Scheme) -> Labelled:
    """The rows that have a text and a label and, where the file has a `lang` column, are in `lang`."""
    rows = _nlpcc_rows(path) if path.suffix.lower() == ".xml" else _table_rows(path, lang)
    cleaned = [(text, *((x or "").strip().lower() for x in labels)) for text, *labels in rows if text]
    kept = [row for row in cleaned if row[1]]
    if not kept:
        raise UserError(f"{path} has no labelled {lang} sentence")
    labelled = Labelled(*map(list, zip(*kept, strict=True)))
    if not labelled.allowed(scheme)[:, :-1].any():
        raise UserError(
            f"{path}: none of its labels ({', '.join(sorted(set(labelled.labels))[:8])}) is an emotion of "
            f"{scheme.name} ({', '.join(scheme.names)}); choose another scheme with --emotions"
        )
    return labelled


def _table_rows(path: Path, lang: str) -> list[tuple]:
    table = read_table(path, wanted=(*TEXT_NAMES, *LABEL_NAMES))
    text, label = (
        next((n for n in names if n in table.column_names), None) for names in (TEXT_NAMES, LABEL_NAMES)
    )
    if not text or not label:
        raise UserError(f"{path} needs the columns text and label; it has {', '.join(table.column_names)}")
    columns = [
        table[name].to_pylist() if name in table.column_names else [None] * len(table)
        for name in (text, label, "label2", "lang")
    ]
    return [row[:3] for row in zip(*columns, strict=True) if (row[3] or lang).lower().startswith(lang)]


def _nlpcc_rows(path: Path) -> list[tuple]:
    try:
        sentences = ElementTree.parse(path).iter("sentence")
    except (ElementTree.ParseError, ValueError) as error:
        raise UserError(f"{path} is not NLPCC XML: {error}") from error
    return [
        (
            sentence.text,
            sentence.get("emotion-1-type", "none" if "N" in sentence.attrib.values() else ""),
            sentence.get("emotion-2-type"),
        )
        for sentence in sentences
    ]
