"""Other people's lexicons, read into one form: words, and a distribution over a scheme's emotions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emolex_tasks import storage
from emolex_tasks.emotions import Scheme, load_scheme
from emolex_tasks.errors import UserError
from emolex_tasks.methods.arrays import normalise_rows
from emolex_tasks.sources.tables import read_rows
from emolex_tasks.text.tokenizer import Tokenizer

Rows = list[list[str]]
Association = tuple[str, str, float]  # word, label, strength

# The authors' header names happiness twice; the third column is anger.
_SONG_COLUMNS = ("disgust", "sadness", "anger", "happiness", "like", "fear", "surprise")
_WORD_COLUMNS = ("term", "word", "词语", "词", "palabra", "emoji")
_SEL_LABELS = {
    "alegría": "joy",
    "enojo": "anger",
    "miedo": "fear",
    "repulsión": "disgust",
    "sorpresa": "surprise",
    "tristeza": "sadness",
}


@dataclass(frozen=True)
class Reference:
    words: list[str]
    strengths: np.ndarray  # (words, emotions), on the lexicon's own scale

    @property
    def distributions(self) -> np.ndarray:
        return normalise_rows(self.strengths)


def read_reference(path: Path, scheme: Scheme, tokenizer: Tokenizer) -> Reference:
    """DUTIR, NRC, DepecheMood, FEEL, SEL, the MLRW authors' file, a release, or a table of word and emotion."""
    if path.is_dir():
        path = path / "lexicon.parquet"
    found = list(_associations(path, scheme))
    columns = {label: scheme.index(label) for label in {label for _, label, _ in found}}
    found = [(word, label, value) for word, label, value in found if value > 0 and columns[label] is not None]
    if not found:
        raise UserError(
            f"{path} gives no word an emotion of {scheme.name} ({', '.join(scheme.names)}); "
            "write a word and its emotion on each line"
        )
    spellings = list({word for word, _, _ in found})
    terms = dict(zip(spellings, tokenizer.terms(spellings), strict=True))
    words = sorted(set(terms.values()) - {""})
    rows = {word: row for row, word in enumerate(words)}
    strengths = np.zeros((len(words), len(scheme)))
    for word, label, value in found:
        if terms[word]:
            strengths[rows[terms[word]], columns[label]] += value
    return Reference(words, strengths)


def _associations(path: Path, scheme: Scheme) -> Iterator[Association]:
    if path.suffix.lower() == ".json" and isinstance(mapping := storage.read_json(path), dict):
        return (
            (word, str(x), 1) for word, labels in mapping.items() if isinstance(labels, list) for x in labels
        )
    rows = read_rows(path)
    for start, header in enumerate([cell.lower() for cell in row] for row in rows[:10]):
        body = rows[start + 1 :]
        if "情感分类" in header:
            return _dutir(body)
        if header[0].startswith("entry="):
            return _song(header, body)
        if "pfa" in header:
            return (
                (row[0], _SEL_LABELS.get(row[-1].lower(), ""), _number(row[-2]))
                for row in body
                if len(row) > 2
            )
        if sum(scheme.index(name) is not None for name in header[1:]) > 1:
            return _wide(header, body)
    return _long(rows, scheme)


def _dutir(rows: Rows) -> Iterator[Association]:
    codes = load_scheme("dutir7")
    for row in rows:
        # By the codes, not by position: an idiom with a comma shifts its row in the CSV copy.
        tag = next((i for i, cell in enumerate(row) if i and cell.isascii() and cell.isalpha()), 1)
        for i in range(tag + 1, len(row) - 1):
            if codes.index(row[i]) is not None:
                yield "，".join(row[:tag]), row[i], _number(row[i + 1])


def _song(header: list[str], rows: Rows) -> Iterator[Association]:
    named = " ".join(header).removeprefix("entry=").split()
    names = named if len(set(named)) == len(named) else _SONG_COLUMNS
    for row in rows:
        word, _, values = " ".join(row).rpartition("=")
        yield from ((word, name, _number(x)) for name, x in zip(names, values.split(), strict=False))


def _wide(header: list[str], rows: Rows) -> Iterator[Association]:
    position = next((header.index(name) for name in _WORD_COLUMNS if name in header), 0)
    for row in rows:
        word = re.sub(r"(?<=.)#[nvar]$", "", "".join(row[position : position + 1]))
        yield from ((word, name, _number(cell)) for name, cell in zip(header, row, strict=False))


def _long(rows: Rows, scheme: Scheme) -> Iterator[Association]:
    rows = [row if len(row) > 1 else row[0].split() for row in rows]
    rows = [row for row in rows if len(row) > 1]
    # NRC's hashtag lexicon has the emotion first.
    hits = [sum(scheme.index(row[column]) is not None for row in rows) for column in (0, 1)]
    word, label = (1, 0) if hits[0] > hits[1] else (0, 1)
    return ((row[word], row[label], _number(row[2]) if len(row) > 2 and row[2] else 1) for row in rows)


def _number(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return 0
    return value if np.isfinite(value) else 0
