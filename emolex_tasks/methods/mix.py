"""How the views of a term add up to its weights. One mix, learned once per language, ships as the default."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from emolex_tasks.common import storage

VIEWS = ("emoticon", "cue", "walk", "emoticon_odds", "odds", "echo_odds", "regression", "prior")
# For a language that has no mix of its own yet. A reference lexicon always starts from its figure here.
_PLAIN = {"emoticon": 4, "cue": 3, "odds": 0.5, "regression": 0.5, "prior": 1.5}


@dataclass(frozen=True)
class Mix:
    """Per view, a matrix from its columns (emotions, then strength) to the table's (emotions, then neutral)."""

    emotions: list[str]
    matrices: dict[str, np.ndarray]
    bias: np.ndarray

    @classmethod
    def plain(cls, emotions: list[str]) -> Self:
        """Every emotion treated alike; a text is neutral until its terms say something."""
        same = np.diag([*np.ones(len(emotions)), 0])
        return cls(
            emotions,
            {view: _PLAIN.get(view, 0) * same for view in VIEWS},
            np.append(np.zeros(len(emotions)), 1),
        )

    @classmethod
    def default(cls, pack_folder: Path, emotions: list[str]) -> Self:
        path = pack_folder / "mix.json"
        return cls.load(path).adapted(emotions) if path.exists() else cls.plain(emotions)

    @property
    def stacked(self) -> np.ndarray:
        return np.vstack([self.matrices[view] for view in VIEWS])

    def plus(self, stacked: np.ndarray, bias: np.ndarray) -> Self:
        matrices = np.split(self.stacked + stacked, len(VIEWS))
        return type(self)(self.emotions, dict(zip(VIEWS, matrices, strict=True)), self.bias + bias)

    def adapted(self, emotions: list[str]) -> Self:
        """For other classes, what is left when every emotion is treated alike."""
        if emotions == self.emotions:
            return self
        size = len(emotions)
        matrices = {}
        for view, matrix in self.matrices.items():
            relative = matrix - matrix[:, :-1].mean(axis=1, keepdims=True)
            gain = np.trace(relative[:-1, :-1]) / (len(matrix) - 2)
            matrices[view] = np.zeros((size + 1, size + 1))
            matrices[view][:-1, :-1] = gain * (np.eye(size) - 1 / size)
            matrices[view][:, -1] = [*[relative[:-1, -1].mean()] * size, relative[-1, -1]]
        return type(self)(
            emotions, matrices, np.append(np.zeros(size), self.bias[-1] - self.bias[:-1].mean())
        )

    def save(self, path: Path) -> None:
        rows = {view: [_line(row) for row in matrix] for view, matrix in self.matrices.items()}
        storage.write_json(path, {"emotions": self.emotions, "bias": _line(self.bias), "views": rows})

    @classmethod
    def load(cls, path: Path) -> Self:
        values = storage.read_json(path)
        matrices = {
            view: np.array([row.split() for row in rows], float) for view, rows in values["views"].items()
        }
        return cls(values["emotions"], matrices, np.array(values["bias"].split(), float))


def _line(row: np.ndarray) -> str:
    return " ".join(f"{value:7.3f}" for value in row)
