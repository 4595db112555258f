"""Spreading work over processes, since the segmenters hold the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Result = TypeVar("Result")

# Each worker is one core's worth of work already.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def pool(workers: int) -> Any:
    """loky's pool needs no `__main__` guard in the caller's script, and is kept for the next call."""
    from loky import get_reusable_executor

    return get_reusable_executor(max_workers=workers, env=_ONE_THREAD)


def starmap(function: Callable[..., Result], jobs: Iterable[tuple], workers: int) -> Iterator[Result]:
    """Results in order, with only a few jobs in flight, so that `jobs` can be a long stream."""
    if workers <= 1:
        yield from (function(*job) for job in jobs)
        return
    executor, running = pool(workers), deque[Any]()
    for job in jobs:
        running.append(executor.submit(function, *job))
        if len(running) > 4 * workers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def available_workers() -> int:
    """The cores that this process may use; one inside a daemon process, which may not have children."""
    from multiprocessing import current_process

    from loky import cpu_count

    return 1 if current_process().daemon else min(cpu_count(), 8)
