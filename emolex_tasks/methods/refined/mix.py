"""How the features of a term add up to its weights. One mix, learned once per language, ships as the default."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from emolex_tasks.common import storage

FEATURES = ("emoticon", "cue", "walk", "emoticon_odds", "odds", "echo_odds", "regression", "prior")
# For a language that has no mix of its own yet. A reference lexicon always starts from its figure here.
_PLAIN = {"emoticon": 4, "cue": 3, "odds": 0.5, "regression": 0.5, "prior": 1.5}


@dataclass(frozen=True)
class Mix:
    """Per group of features, a matrix from its columns (emotions, norm) to the table's (emotions, neutral)."""

    emotions: list[str]
    matrices: dict[str, np.ndarray]
    bias: np.ndarray

    @classmethod
    def plain(cls, emotions: list[str]) -> Self:
        """Every emotion treated alike; a text is neutral until its terms say something."""
        same = np.diag([*np.ones(len(emotions)), 0])
        return cls(
            emotions,
            {name: _PLAIN.get(name, 0) * same for name in FEATURES},
            np.append(np.zeros(len(emotions)), 1),
        )

    @classmethod
    def default(cls, pack_folder: Path, emotions: list[str]) -> Self:
        path = pack_folder / "mix.json"
        return cls.load(path).adapted(emotions) if path.exists() else cls.plain(emotions)

    @property
    def stacked(self) -> np.ndarray:
        return np.vstack([self.matrices[name] for name in FEATURES])

    def plus(self, stacked: np.ndarray, bias: np.ndarray) -> Self:
        matrices = np.split(self.stacked + stacked, len(FEATURES))
        return type(self)(self.emotions, dict(zip(FEATURES, matrices, strict=True)), self.bias + bias)

    def adapted(self, emotions: list[str]) -> Self:
        """For other classes, what is left when every emotion is treated alike."""
        if emotions == self.emotions:
            return self
        size = len(emotions)
        matrices = {}
        for name, matrix in self.matrices.items():
            relative = matrix - matrix[:, :-1].mean(axis=1, keepdims=True)
            gain = np.trace(relative[:-1, :-1]) / (len(matrix) - 2)
            matrices[name] = np.zeros((size + 1, size + 1))
            matrices[name][:-1, :-1] = gain * (np.eye(size) - 1 / size)
            matrices[name][:, -1] = [*[relative[:-1, -1].mean()] * size, relative[-1, -1]]
        return type(self)(
            emotions, matrices, np.append(np.zeros(size), self.bias[-1] - self.bias[:-1].mean())
        )

    def to_json(self) -> dict[str, Any]:
        rows = {name: [_line(row) for row in matrix] for name, matrix in self.matrices.items()}
        return {"emotions": self.emotions, "bias": _line(self.bias), "views": rows}

    @classmethod
    def load(cls, path: Path) -> Self:
        values = storage.read_json(path)
        matrices = {
            name: np.array([row.split() for row in rows], float) for name, rows in values["views"].items()
        }
        return cls(values["emotions"], matrices, np.array(values["bias"].split(), float))


def _line(row: np.ndarray) -> str:
    return " ".join(f"{value:7.3f}" for value in row)
