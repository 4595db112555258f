"""Spreading work over processes, since the segmenters hold the interpreter's lock."""

import atexit
import gc
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_function: Callable[..., Any]  # in a worker, what it runs


def available_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)


def starmap(function: Callable[..., Result], jobs: Iterable[tuple], workers: int) -> Iterator[Result]:
    """Results in order, with only a few jobs in flight, so that `jobs` can be a long stream."""
    if workers <= 1 or multiprocessing.current_process().daemon:  # a daemon may have no children
        yield from (function(*job) for job in jobs)
        return
    with _pool(workers, function) as pool:
        running = deque[Future]()
        try:
            for job in jobs:
                running.append(pool.submit(_call, *job))
                if len(running) > 3 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


def _pool(workers: int, function: Callable[..., Any]) -> Executor:
    """Neither kind needs a `__main__` guard in the caller's script.

    A forked worker starts with everything loaded. One of loky's takes over half a second to load it again,
    so loky serves only where forking is unsafe.
    """
    if sys.platform == "linux":
        return ProcessPoolExecutor(
            workers, multiprocessing.get_context("fork"), _start_worker, (function, os.getpid())
        )
    import loky

    return loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function, os.getpid()))


def _start_worker(function: Callable[..., Any], parent: int) -> None:
    global _function
    _function = function
    gc.freeze()
    collect_seldom()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A worker that outlived a killed parent would hold its locks for ever."""
    # On Windows a virtual environment's launcher stands between the two, and no lock is inherited.
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _call(*job: Any) -> Any:
    return _function(*job)


def collect_seldom() -> None:
    """We make millions of strings and few cycles, so frequent garbage collection only costs time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # spares the last collection, a tenth of a second
