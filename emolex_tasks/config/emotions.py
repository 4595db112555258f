"""Emotion schemes: the classes of a lexicon, and which other labels count as each."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError

NEUTRAL = "neutral"
NEUTRAL_LABELS = frozenset({NEUTRAL, "none", "null", "others", "no emotion", "中性", "无", "无情绪"})
# Names of the other columns in a lexicon or a scored file.
RESERVED = NEUTRAL_LABELS | {
    *("term", "emotion", "emotion2", "polarity", "strength", "posts", "pos", "kind", "weight", "soa"),
    *("origin", "evidence", "starter_posts", "starter_emotion", "emoticon", "labelled"),
    *("text", "texts", "lang", "valence", "intensity", "words", "matched"),
}


@dataclass(frozen=True)
class Emotion:
    name: str
    polarity: int = 0
    also: Sequence[str] = ()
    negated: str | None = None  # what "not <this emotion>" shows
    seeds: Sequence[str] = ()  # words or emoticons, beside the language's own


@dataclass(frozen=True)
class Scheme:
    name: str
    emotions: tuple[Emotion, ...]

    @classmethod
    def from_tables(cls, name: str, tables: dict[str, Any]) -> Self:
        return cls(name, tuple(Emotion(emotion, **values) for emotion, values in tables.items()))

    def to_tables(self) -> dict[str, Any]:
        return {values.pop("name"): values for values in map(asdict, self.emotions)}

    def __len__(self) -> int:
        return len(self.emotions)

    @cached_property
    def names(self) -> list[str]:
        return [emotion.name for emotion in self.emotions]

    @property
    def seeds(self) -> dict[str, list[str]]:
        return {emotion.name: list(emotion.seeds) for emotion in self.emotions}

    @cached_property
    def polarities(self) -> np.ndarray:
        return np.array([emotion.polarity for emotion in self.emotions], float)

    @cached_property
    def opposites(self) -> np.ndarray:
        """A row per class: the class that its negation shows, or zeros."""
        return self.folding([emotion.negated or "" for emotion in self.emotions])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        aliases = {alias.lower(): i for i, emotion in enumerate(self.emotions) for alias in emotion.also}
        return aliases | {name.lower(): i for i, name in enumerate(self.names)}

    @cached_property
    def _by_dutir_class(self) -> dict[int, int]:
        """The class that each of DUTIR's counts as: by its own name, else by another, as `joy` is happiness."""
        dutir = load_scheme("dutir7")
        by_alias = {dutir._numbers[label]: i for label, i in self._numbers.items() if label in dutir._numbers}
        by_name = {n: self._numbers[name] for n, name in enumerate(dutir.names) if name in self._numbers}
        return by_alias | by_name

    def index(self, label: str) -> int | None:
        """The class that a label counts as. DUTIR's codes and the Chinese names work in every scheme."""
        label = label.strip().lower()
        if label in self._numbers:
            return self._numbers[label]
        return self._by_dutir_class.get(load_scheme("dutir7")._numbers.get(label, -1))

    def folding(self, labels: Sequence[str]) -> np.ndarray:
        """A (labels, classes) matrix that adds each label's column to the class it counts as."""
        matrix = np.zeros((len(labels), len(self)))
        for row, label in enumerate(labels):
            if (column := self.index(label)) is not None:
                matrix[row, column] = 1
        return matrix


@cache
def load_scheme(name: str) -> Scheme:
    path = resources.DATA / "schemes" / f"{name}.toml"
    return Scheme.from_tables(name, tomllib.loads(path.read_text("utf-8")))


def find_scheme(name_or_file: str, home: Path) -> Scheme:
    """A shipped scheme by its name, or the user's own from a TOML file."""
    from pydantic import TypeAdapter, ValidationError

    from emolex_tasks.config.settings import read_toml

    if name_or_file.lower() in resources.shipped_schemes():
        return load_scheme(name_or_file.lower())
    path = home / name_or_file
    if not path.is_file():
        raise UserError(
            f"no emotion scheme {name_or_file!r}; "
            f"give a TOML file, a list of words, or {', '.join(resources.shipped_schemes())}"
        )
    try:
        scheme = Scheme.from_tables(path.stem, read_toml(path))
        TypeAdapter(list[Emotion]).validate_python([asdict(emotion) for emotion in scheme.emotions])
    except (TypeError, ValidationError) as error:
        raise UserError(
            f"{path}: write one [table] per emotion, with polarity (a whole number), "
            "seeds and also (lists of text), and negated (an emotion)"
        ) from error
    return check_scheme(scheme, path)


def check_scheme(scheme: Scheme, path: Path) -> Scheme:
    if not scheme.emotions:
        raise UserError(f"{path} names no emotion")
    if taken := RESERVED.intersection(map(str.lower, scheme.names)):
        raise UserError(
            f"{path}: {min(taken)!r} is the name of another column; call that emotion something else"
        )
    for emotion in scheme.emotions:
        if emotion.polarity not in (1, -1, 0):
            raise UserError(f"{path}: the polarity of {emotion.name} must be 1, -1 or 0")
        if emotion.negated and scheme.index(emotion.negated) is None:
            raise UserError(f"{path}: {emotion.name} is negated to {emotion.negated!r}, which is not in it")
    return scheme


def scheme_of(labels: Iterable[str]) -> Scheme | None:
    """The smallest shipped scheme that has all these labels as its own names, but for those that none knows."""
    schemes = list(map(load_scheme, resources.shipped_schemes()))
    wanted = {x.lower() for x in set(labels) if any(scheme.index(x) is not None for scheme in schemes)}
    fitting = [scheme for scheme in schemes if wanted <= set(scheme.names)]
    return min(fitting, key=len) if len(wanted) > 3 and fitting else None
