"""Many short stretches of one text, without a Python step for each."""

from collections.abc import Sequence

import numpy as np


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def lines_at(codes: np.ndarray, positions: Sequence[int] | np.ndarray, end: str = "\n") -> np.ndarray:
    """Which lines of a text hold one of these positions. Every line must have its `end`."""
    ends = np.flatnonzero(codes == ord(end))
    holds = np.zeros(len(ends), bool)
    holds[np.searchsorted(ends, positions)] = True
    return holds
