"""Many short stretches of one text, without a Python step for each."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from emolex_tasks.text.tokens import offsets_of


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def lines_at(codes: np.ndarray, positions: Sequence[int] | np.ndarray, end: str = "\n") -> np.ndarray:
    """Which lines of a text hold one of these positions. Every line must have its `end`."""
    ends = np.flatnonzero(codes == ord(end))
    holds = np.zeros(len(ends), bool)
    holds[np.searchsorted(ends, positions)] = True
    return holds


def distinct_spans(text: str, lengths: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """For a text cut into spans of these lengths: each span's number, and the distinct spans in that order."""
    buffers = [None, pa.py_buffer(offsets_of(lengths) * 4), pa.py_buffer(code_points(text))]
    encoded = pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers).dictionary_encode()
    _, offsets, data = encoded.dictionary.buffers()
    bounds = (np.frombuffer(offsets, np.int64, len(encoded.dictionary) + 1) // 4).tolist()
    joined = data.to_pybytes().decode("utf-32-le")
    return np.from_dlpack(encoded.indices), [joined[a:b] for a, b in pairwise(bounds)]
