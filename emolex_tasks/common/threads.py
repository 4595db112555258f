"""Spreading array work over threads, since numpy, scipy and Arrow let go of the interpreter's lock.

How work is split never depends on the number of threads, so neither does any result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from operator import call
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_allowed = ContextVar("threads", default=1)


@contextmanager
def allowing(count: int) -> Iterator[None]:
    before = _allowed.set(count)
    try:
        yield
    finally:
        _allowed.reset(before)


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results, in order."""
    jobs = list(items)
    if min(_allowed.get(), len(jobs)) <= 1:
        return list(map(function, jobs))
    # A thread starts no more of its own.
    with ThreadPoolExecutor(_allowed.get(), initializer=_allowed.set, initargs=(1,)) as pool:
        return list(pool.map(function, jobs))


def together(*functions: Callable[[], Any]) -> list[Any]:
    return each(call, functions)


def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate`, for arrays so large that touching fresh memory is most of the work."""
    ends = np.cumsum([len(array) for array in arrays])
    result = np.empty(ends[-1], arrays[0].dtype)
    each(lambda pair: np.copyto(*pair), zip(np.split(result, ends[:-1]), arrays, strict=True))
    return result
