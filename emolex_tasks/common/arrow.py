"""Arrow arrays from numpy arrays and strings, without `pyarrow.array`.

That call imports pandas, which alone would take a third of the second that scoring one text may take.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def numbers(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def strings(values: Sequence[str | None], *, large: bool = False) -> pa.Array:
    """Only a `large` array can hold over 2 GB."""
    kind, offset_type = (pa.large_string(), np.int64) if large else (pa.string(), np.int32)
    encoded = [(value or "").encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=offset_type)
    is_valid = np.packbits([value is not None for value in values], bitorder="little") if len(values) else b""
    return pa.Array.from_buffers(
        kind, len(values), list(map(pa.py_buffer, (is_valid, offsets, b"".join(encoded))))
    )
