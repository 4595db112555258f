"""A user's own categories: a TOML scheme, a plain list of words, or a sheet of words and categories."""

import tomllib
from pathlib import Path

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import Emotion, Scheme, check_scheme, find_scheme
from emolex_tasks.sources.files.tables import read_rows
from emolex_tasks.sources.files.word_lists import WORD_HEADERS

SEED_HEADERS = frozenset({*WORD_HEADERS, "words", "seed", "seeds", "词"})
CATEGORY_HEADERS = frozenset({"category", "emotion", "label", "class", "类别", "情绪"})


def read_scheme(name_or_file: str, home: Path) -> Scheme:
    """A list of words is one category, named after its file."""
    path = home / name_or_file
    if not path.is_file() or _is_toml(path):
        return find_scheme(name_or_file, home)
    seeds: dict[str, list[str]] = {}
    for word, category in _pairs(read_rows(path), path):
        seeds.setdefault(category.lower(), []).append(word)
    return check_scheme(
        Scheme(path.stem, tuple(Emotion(name, seeds=words) for name, words in seeds.items())), path
    )


def _is_toml(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".toml" or bool(tomllib.loads(path.read_text("utf-8-sig")))
    except ValueError:
        return False


def _pairs(rows: list[list[str]], path: Path) -> list[tuple[str, str]]:
    headers = [i for i, row in enumerate(rows[:5]) if SEED_HEADERS.intersection(map(str.lower, row))]
    header = [cell.lower() for cell in rows[headers[0]]] if headers else []
    rows = rows[headers[0] + 1 :] if headers else rows
    filled = [[cell for cell in row if cell] for row in rows]
    if (len(filled) == 1 and not header) or all(len(row) == 1 for row in filled):
        return [(word, path.stem) for row in filled for word in row]
    if header:
        word = next(i for i, name in enumerate(header) if name in SEED_HEADERS)
        category = next((i for i, name in enumerate(header) if name in CATEGORY_HEADERS), int(word == 0))
        filled = [[cell for i in (word, category) for cell in row[i : i + 1] if cell] for row in rows]
    elif len({row[0].lower() for row in filled}) < len(
        {row[-1].lower() for row in filled}
    ):  # categories repeat, and words do not
        filled = [row[::-1] for row in filled]
    if odd := next((row for row in filled if len(row) != 2), None):
        raise UserError(f"{path}: write a word and its category in each row, not {', '.join(odd)!r}")
    return [(row[0], row[1]) for row in filled if row]
