"""Finding the text and the label in a labelled set, as people publish them and as coders fill them in."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, NEUTRAL_LABELS, Scheme, load_scheme
from emolex_tasks.sources.files import layouts, opening
from emolex_tasks.sources.files.rows import as_number, fold, is_missing, listed, numbered, strings
from emolex_tasks.sources.files.tables import read_rows, read_table

Column = list[str | None]
Columns = dict[str, Column]

# In order of preference. A layout's names for the text follow these.
TEXT_NAMES = ("text", "content", "sentence", "文本", "内容", "微博正文", "utterance", "tweet")
LABEL_NAMES = (
    "label_text",
    "label_name",
    "label",
    "labels",
    "emotion",
    "emotions",
    "情绪标签",
    "标签",
    "情绪",
)
VAGUE_LABEL_NAMES = ("sentiment", "class", "category", "target", "情感", "类别")
CODER = re.compile(r"(coder|annotator|rater)[ _]?\d+")
_TICKS = {"false": 0.0, "no": 0.0, "true": 1.0, "yes": 1.0, "x": 1.0}


def read_columns(
    path: Path,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    label_names: str | None = None,
    encoding: str | None = None,
    scheme: Scheme | None = None,
) -> pa.Table:
    """A labelled file as strings: `text`, `label`, any coders' columns, and its others under lower-case names.

    `label` is null where nobody answered or the coders disagree, and has commas between several labels.
    A column is given by its name or its number. `label_names` says what numbers mean: `anger,joy` counts
    from 0, `1=anger,2=joy` is explicit, and a file has a name per line.
    """
    columns = _read(path, [name for name in (text_column, label_column) if name], encoding)
    schemes = [*filter(None, [scheme]), *map(load_scheme, resources.shipped_schemes())]

    def is_emotion(label: str) -> bool:
        return any(known.index(label) is not None for known in schemes)

    text = _given(path, columns, text_column, "--text-column") or _find_text(columns, is_emotion)
    label = _given(path, columns, label_column, "--label-column")
    others = {name: column for name, column in columns.items() if name != text}
    coders = [name for name in others if CODER.fullmatch(name)]
    labels = columns[label] if label else _find_labels(path, others, is_emotion, has_coders=bool(coders))
    if not text or labels is None:
        missing = "label" if text else "text"
        firsts = [
            (column[0] or "") if name.startswith("column") else name for name, column in columns.items()
        ]
        raise UserError(
            f"{path}: which column is the {missing} is unclear ({listed(firsts)}); give its name or number "
            f"with --{missing}-column" + (" (in a build, --label-text-column)" if missing == "text" else "")
        )
    meanings = _meanings(label_names) if label_names else {}
    columns |= {"text": columns[text], "label": labels}
    for name in columns.keys() & {"label", "label2", *coders}:
        named = {cell: _named(path, cell, meanings) for cell in dict.fromkeys(columns[name])}
        columns[name] = [named[cell] for cell in columns[name]]
    if coders and not label:
        rows = zip(columns["label"], *(columns[name] for name in coders), strict=True)
        columns["label"] = [settled or _majority(answers) for settled, *answers in rows]
    return pa.table({name: strings(column) for name, column in columns.items()})


def _read(path: Path, given: list[str], encoding: str | None) -> Columns:
    if path.suffix.lower() == ".xml":
        return _read_nlpcc(path)
    names = (*TEXT_NAMES, *layouts.layouts()["table"].text, *LABEL_NAMES, *VAGUE_LABEL_NAMES)
    # The number says that the table may have no header.
    table = read_table(path, wanted=(*given, *names, "coder1", "coder2", "id", "1"), encoding=encoding)
    if not len(table):
        raise UserError(f"{path} has no labelled sentence")
    return table.to_pydict()


def _read_nlpcc(path: Path) -> Columns:
    try:
        with opening.blaming(path):
            sentences = list(ElementTree.parse(path).iter("sentence"))
    except (ElementTree.ParseError, ValueError) as error:
        raise UserError(f"{path} is not NLPCC XML: {error}") from error
    return {
        "text": [sentence.text for sentence in sentences],
        "label": [s.get("emotion-1-type", "none" if "N" in s.attrib.values() else "") for s in sentences],
        "label2": [sentence.get("emotion-2-type") for sentence in sentences],
    }


def _first_named(columns: Columns, names: tuple[str, ...]) -> str | None:
    folded = {fold(name): name for name in reversed(columns)}
    return next((folded[fold(name)] for name in names if fold(name) in folded), None)


def _given(path: Path, columns: Columns, given: str | None, option: str) -> str | None:
    found = _first_named(columns, (numbered(list(columns), given),)) if given else None
    if given and found is None:
        raise UserError(
            f"{path} has no column {given!r} for {option}; its columns are {listed(list(columns))}"
        )
    return found


def _find_text(columns: Columns, is_emotion: Callable[[str], bool]) -> str | None:
    """The column with a usual name, or else the one with by far the most writing."""
    if name := _first_named(columns, (*TEXT_NAMES, *layouts.layouts()["table"].text)):
        return name
    sizes = Counter(
        {
            name: layouts.letters(strings(column))
            for name, column in columns.items()
            if not _holds_emotions(column, is_emotion)
        }
    ).most_common(2)
    is_clear = sizes and sizes[0][1] > 2 * sum(size for _, size in sizes[1:])
    return sizes[0][0] if is_clear else None


def _find_labels(
    path: Path, columns: Columns, is_emotion: Callable[[str], bool], *, has_coders: bool
) -> Column | None:
    """By a usual name, from a column per emotion, or from the one column that holds emotions or numbers."""
    if has_coders:  # beside their columns, `emotion` is a model's guess
        return columns.get("label", [None] * len(next(iter(columns.values()))))
    if name := _first_named(columns, LABEL_NAMES):
        return columns[name]
    if labels := _from_column_per_emotion(path, columns, is_emotion):
        return labels
    found = [name for name, column in columns.items() if _holds_emotions(column, is_emotion)]
    if not found and (name := _first_named(columns, VAGUE_LABEL_NAMES)):
        return columns[name]
    found = found or [
        name
        for name, column in columns.items()
        if "id" not in name and 2 * sum(bool(cell and _numbers(cell)) for cell in column) > len(column)
    ]
    return columns[found[0]] if len(found) == 1 else None


def _holds_emotions(column: Column, is_emotion: Callable[[str], bool]) -> bool:
    labels = [split(cell)[:1] for cell in column[:1000] if cell]
    return 2 * sum(is_emotion(label) or label in NEUTRAL_LABELS for found in labels for label in found) > len(
        labels
    )


def _from_column_per_emotion(
    path: Path, columns: Columns, is_emotion: Callable[[str], bool]
) -> Column | None:
    """Each row's strongest columns, of ticks, votes or intensities. A row of zeros is neutral."""
    strengths: dict[str, list[Any]] = {}
    for name, column in columns.items():
        values = list(map(_strength, column)) if is_emotion(name) or strengths else [None]
        if is_emotion(name) or name in NEUTRAL_LABELS:
            if 0 < values.count(None) < len(values) / 2:
                raise UserError(f"{path}: {column[values.index(None)]!r} under {name} is not a number")
            strengths |= {} if None in values else {name: values}
        elif set(values) <= {0, 1}:  # another emotion, such as pessimism, whose rows are not neutral
            strengths[name] = values
    if sum(map(is_emotion, strengths)) < 2:
        return None
    answered = map(any, zip(*(columns[name] for name in strengths), strict=True))
    return [
        ",".join(name for name, value in zip(strengths, row, strict=True) if value == max(row) > 0)
        or (NEUTRAL if is_answered else None)
        for row, is_answered in zip(zip(*strengths.values(), strict=True), answered, strict=True)
    ]


def _strength(cell: str | None) -> float | None:
    text = (cell or "").strip().lower()
    return 0 if is_missing(text) else _TICKS.get(text, as_number(text))


def _numbers(cell: str) -> list[str]:
    """The whole numbers in a cell such as `3`, `3.0` or `[3, 14]`; none if it holds anything else."""
    values = [as_number(part) for part in re.split(r"[,;\s]+", cell.strip("[] "))]
    whole = [str(int(value)) for value in values if value is not None and value.is_integer()]
    return whole if len(whole) == len(values) else []


def split(label: str) -> list[str]:
    """The labels in a cell that may hold several.

    >>> split("['Joy', 'love']"), split("no emotion")
    (['joy', 'love'], ['no emotion'])
    """
    parts = re.split(r"[,;|/+，、]|['\"] +['\"]", label.lower())
    return [name for part in parts if (name := part.strip(" :[]'\""))]


def _meanings(label_names: str) -> dict[str, str]:
    if re.search("[,=]", label_names):
        entries = [entry.split("=") for entry in label_names.split(",")]
    else:
        entries = [row[:2] for row in read_rows(Path(label_names))]
    pairs = (entry if len(entry) > 1 else [str(number), *entry] for number, entry in enumerate(entries))
    return {key.strip().lower(): name.strip().lower() for key, name, *_ in pairs}


def _named(path: Path, cell: str | None, meanings: dict[str, str]) -> str | None:
    label = (cell or "").strip().lower()
    if not (meanings and (numbers := _numbers(label))):
        return meanings.get(label, label) or None
    if unnamed := [number for number in numbers if number not in meanings]:
        raise UserError(
            f"{path} has the label {unnamed[0]}, which --label-names does not name; "
            "a plain list counts from 0, and 1=anger,2=joy gives the numbers"
        )
    return ",".join(meanings[number] for number in numbers)


def _majority(answers: list[str | None]) -> str | None:
    counts = Counter(filter(None, answers))
    return next((answer for answer, count in counts.items() if 2 * count > counts.total()), None)
