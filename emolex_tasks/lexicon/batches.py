"""Whatever holds a user's texts, as batches that worker processes can score."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from emolex_tasks.common import arrow, parallel

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")

BATCH = 64_000  # the larger, the less often each distinct word is looked at
WORTH_CORES = 20_000


def even_batches(count: int) -> list[slice]:
    """At least one. A large count gives each core as many, of equal sizes, so that none waits for another."""
    cores = parallel.available_workers() if count > WORTH_CORES else 1
    size = math.ceil(count / (cores * math.ceil(count / (cores * BATCH)))) if count else 1
    return [slice(start, start + size) for start in range(0, count or 1, size)]


def sendable(texts: pa.Array) -> pa.Array:
    """Nulls made empty, in a copy: sending a mere slice to a worker would send all that it was cut from."""
    filled = texts.fill_null(arrow.strings([""])[0].cast(texts.type)) if texts.null_count else texts
    return pa.concat_arrays([filled])


def on_all_cores(
    function: Callable[..., Result], jobs: Iterable[tuple], prepare: Callable[[], object]
) -> Iterator[Result]:
    """The results in order. If there are several jobs, `prepare` first loads what the workers will share."""
    rest = iter(jobs)
    first = list(islice(rest, 2))
    if (workers := parallel.available_workers() if len(first) > 1 else 1) > 1:
        prepare()
    return parallel.starmap(function, chain(first, rest), workers)


def as_text(value: Any) -> str:
    """A missing value is empty, and a number such as 233 is its digits."""
    import pandas as pd

    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise TypeError(f"a text must be a str, not {type(value).__name__}")
    return "" if pd.isna(value) else str(value)


def text_column(texts: Any) -> "tuple[pa.Array, pd.Index | None]":
    """The texts as one array, and the index that their scores should have."""
    import pandas as pd

    if hasattr(texts, "columns"):
        raise TypeError(f'score takes one column, such as df["text"], not a whole {type(texts).__name__}')
    if isinstance(texts, Mapping):
        return text_column(list(texts.values()))[0], pd.Index(list(texts))
    index = texts.index if isinstance(texts, pd.Series) else None
    if index is not None and not index.is_unique:
        raise ValueError(
            "the index has duplicates, so a join on it would give rows each other's scores; "
            "make it unique first, as with posts = posts.reset_index(drop=True)"
        )
    if isinstance(getattr(texts, "array", None), pd.arrays.ArrowStringArray):
        return _strings(pa.table({"text": texts.array})["text"]), index
    if index is None and hasattr(texts, "__arrow_c_stream__"):  # Polars, or a column of an Arrow table
        return _strings(pa.chunked_array(texts)), None
    if isinstance(texts, pa.Array):
        return _strings(pa.chunked_array([texts])), None
    values = [texts] if pd.api.types.is_scalar(texts) else getattr(texts, "tolist", lambda: texts)()
    return arrow.strings([x if isinstance(x, str) else as_text(x) for x in values], large=True), index


def _strings(column: pa.ChunkedArray) -> pa.Array:
    if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return text_column(column.to_pylist())[0]
    return (column if column.type == pa.large_string() else column.cast(pa.large_string())).combine_chunks()


def as_frame(table: pa.Table, index: "pd.Index | None") -> "pd.DataFrame":
    frame = table.to_pandas(use_threads=False)
    return frame if index is None else frame.set_axis(index)
