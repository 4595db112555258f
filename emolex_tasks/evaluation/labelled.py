"""Labelled sentences, and the classes that their labels mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, NEUTRAL_LABELS, Scheme, scheme_of
from emolex_tasks.evaluation.label_files import read_columns, split
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.sources import languages

SEVERAL = "several emotions"  # a label that no scheme has, so its rows are left out and counted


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


def read_labelled(path: Path, lang: str, scheme: Scheme, **options: str | None) -> Labelled:
    """The rows that have a text and a label and, where the file has a `lang` column, are in `lang`.

    `options` are those of `read_columns`.
    """
    table = read_columns(path, scheme=scheme, **options)
    blank = [None] * len(table)
    seconds = table["label2"].to_pylist() if "label2" in table.column_names else blank
    langs = (
        languages.codes(table["lang"].combine_chunks()).to_pylist() if "lang" in table.column_names else blank
    )
    labels = table["label"].to_pylist()
    single = {label: _single(label, scheme) for label in set(labels) if label}
    rows = zip(table["text"].to_pylist(), labels, seconds, langs, strict=True)
    kept = [
        (text, single[label], second or "")
        for text, label, second, own in rows
        if text and label and own in (None, lang)
    ]
    if not kept:
        raise UserError(f"{path} has no labelled {lang} sentence")
    labelled = Labelled(*map(list, zip(*kept, strict=True)))
    if not labelled.allowed(scheme)[:, :-1].any():
        found = sorted(set(labelled.labels))[:8]
        remedy = (
            "say what the numbers mean with --label-names, as in 0=anger,1=joy"
            if any(label.lstrip("-")[:1].isdigit() for label in found)
            else "choose another column with --label-column, or another scheme with --emotions"
        )
        raise UserError(
            f"{path}: none of its labels ({', '.join(found)}) is an emotion of "
            f"{scheme.name} ({', '.join(scheme.names)}); {remedy}"
        )
    return labelled


def _single(label: str, scheme: Scheme) -> str:
    """Several labels count as one if the scheme has one class for them. Their order means nothing."""
    if _class_of(label, scheme) != NO_CLASS:
        return label
    parts = split(label) or [NEUTRAL]
    known = {_class_of(part, scheme): part for part in reversed(parts)}
    unknown = known.pop(NO_CLASS, "")
    return SEVERAL if len(known) > 1 else next(iter(known.values()), unknown)
