"""Other people's lexicons, read into one form: words, and a distribution over a scheme's emotions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from emolex_tasks.common import storage
from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import Scheme, load_scheme
from emolex_tasks.sources.files.rows import as_number, is_missing
from emolex_tasks.sources.files.tables import read_rows
from emolex_tasks.sources.files.word_lists import WORD_HEADERS
from emolex_tasks.text.tokenizer import Tokenizer

Rows = list[list[str]]
Association = tuple[str, str, str]  # word, label, and strength as it is written

# The authors' header names happiness twice; the third column is anger.
_SONG_COLUMNS = ("disgust", "sadness", "anger", "happiness", "like", "fear", "surprise")
_WORD_COLUMNS = (*WORD_HEADERS, "词", "palabra", "emoji")
_WEIGHT_COLUMNS = ("weight", "score", "intensity", "strength", "强度", "权重")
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
    ignored: dict[str, int] = field(default_factory=dict)  # rows by label that is no emotion of the scheme

    @property
    def distributions(self) -> np.ndarray:
        return normalise_rows(self.strengths)


def read_reference(path: Path, scheme: Scheme, tokenizer: Tokenizer) -> Reference:
    """DUTIR, NRC, DepecheMood, FEEL, SEL, the MLRW authors' file, a release, or a table of word and emotion."""
    if path.is_dir():
        path = path / "lexicon.parquet"
    cells = list(_associations(path, scheme))
    columns = {
        label: scheme.index(unicodedata.normalize("NFKC", label).rstrip(".。"))
        for label in {label for _, label, _ in cells}
    }
    values = {cell: 0 if is_missing(cell) else as_number(cell) for cell in {cell for *_, cell in cells}}
    for word, label, cell in cells:
        if values[cell] is None and columns[label] is not None:
            raise UserError(f"{path}: {cell!r}, the {label} of {word!r}, is not a number")
    found = [(word, label, values[cell] or 0) for word, label, cell in cells]
    ignored = Counter(label for _, label, value in found if value > 0 and columns[label] is None)
    found = [(word, label, value) for word, label, value in found if value > 0 and columns[label] is not None]
    if all(not word or as_number(word) is not None for word, _, _ in found):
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
    return Reference(words, strengths, ignored)


def _associations(path: Path, scheme: Scheme) -> Iterator[Association]:
    if path.suffix.lower() == ".json" and isinstance(mapping := storage.read_json(path), dict):
        pairs = [(key, str(x)) for key, items in mapping.items() if isinstance(items, list) for x in items]
        keys, items = (sum(scheme.index(pair[n]) is not None for pair in pairs) for n in (0, 1))
        return ((b, a, "1") if keys > items else (a, b, "1") for a, b in pairs)
    rows = read_rows(path)
    for start, header in enumerate([cell.lower() for cell in row] for row in rows[:10]):
        body = rows[start + 1 :]
        if "情感分类" in header:
            return _dutir(body)
        if header[0].startswith("entry="):
            return _song(header, body)
        if "pfa" in header:
            return ((row[0], _SEL_LABELS.get(row[-1].lower(), ""), row[-2]) for row in body if len(row) > 2)
        # A row such as `1,joy,happy` also names two emotions, but has no numbers under them.
        emotions = [n for n, name in enumerate(header) if n and scheme.index(name) is not None]
        under = (row[n] for row in body[:100] for n in emotions if n < len(row))
        if len(emotions) > 1 and any(as_number(cell) is not None for cell in under):
            return _wide(header, [row for row in body if row != rows[start]], scheme)
    return _long(rows, scheme)


def _dutir(rows: Rows) -> Iterator[Association]:
    codes = load_scheme("dutir7")
    for row in rows:
        # By the codes, not by position: an idiom with a comma shifts its row in the CSV copy.
        tag = next((i for i, cell in enumerate(row) if i and cell.isascii() and cell.isalpha()), 1)
        for i in range(tag + 1, len(row) - 1):
            if codes.index(row[i]) is not None:
                yield "，".join(row[:tag]), row[i], row[i + 1]


def _song(header: list[str], rows: Rows) -> Iterator[Association]:
    named = " ".join(header).removeprefix("entry=").split()
    names = named if len(set(named)) == len(named) else _SONG_COLUMNS
    for row in rows:
        word, _, values = " ".join(row).rpartition("=")
        yield from ((word, name, x) for name, x in zip(names, values.split(), strict=False))


def _wide(header: list[str], rows: Rows, scheme: Scheme) -> Iterator[Association]:
    emotions = {name for name in header if scheme.index(name) is not None}
    position = next((header.index(name) for name in _WORD_COLUMNS if name in header), 0)
    for row in rows:
        word = re.sub(r"(?<=.)#[nvar]$", "", "".join(row[position : position + 1]))
        yield from ((word, name, cell) for name, cell in zip(header, row, strict=False) if name in emotions)


def _long(rows: Rows, scheme: Scheme) -> Iterator[Association]:
    """A word, its emotion and perhaps a weight, in any order: NRC's hashtag lexicon has the emotion first."""
    rows = [cells for row in rows if len(cells := row if len(row) > 1 else row[0].split()) > 1]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    columns = list(zip(*rows[:1000], strict=True))
    if not columns:
        return iter(())
    # From the right, since a word such as 悲伤 is also an emotion's name.
    label = max(
        reversed(range(width)), key=lambda i: sum(scheme.index(cell) is not None for cell in columns[i])
    )
    numeric = [
        i
        for i in range(width)
        if 2 * sum(as_number(cell) is not None for cell in columns[i]) >= len(columns[i])
    ]
    headers = [
        (n, i)
        for n, row in enumerate(rows[:10])
        for i, cell in enumerate(row)
        if cell.lower() in _WORD_COLUMNS
    ]
    header, word = next(
        (found for found in headers if scheme.index(rows[found[0]][label]) is None), (-1, None)
    )
    if word is None:
        word = next((i for i in range(width) if i != label and i not in numeric), int(label == 0))
    # A column of numbers in front is an id, unless its name says otherwise.
    names = [cell.lower() for cell in rows[header]] if header >= 0 else []
    weights = [names.index(name) for name in _WEIGHT_COLUMNS if name in names]
    weight = next(iter(weights or [i for i in numeric if i > max(word, label)]), None)
    return (
        (row[word], row[label], "1" if weight is None or is_missing(row[weight]) else row[weight])
        for row in rows[header + 1 :]
    )
