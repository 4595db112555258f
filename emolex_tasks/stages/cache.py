"""What makes a stage idempotent: its output is a folder named after all that went into it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError

Summary = dict[str, Any]  # JSON; its "lines" say what went in and what came out
_RECORD = "step.json"


def is_done(folder: Path) -> bool:
    """Whether the step finished, and all its files are still there and whole."""
    try:
        sizes = storage.read_json(folder / _RECORD)["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, UserError):
        return False


def run_step(folder: Path, make: Callable[[Path], Summary]) -> Summary:
    """Call `make` with an empty folder to fill, unless that was done before. Returns its summary either way."""
    if not is_done(folder):
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not is_done(folder):
                storage.remove(folder)
                _make(folder, make)
    return summary_of(folder)


def summary_of(folder: Path) -> Summary:
    return storage.read_json(folder / _RECORD)["summary"]


def _make(folder: Path, make: Callable[[Path], Summary]) -> None:
    started = time.perf_counter()
    with storage.atomic(folder, durable=False) as temporary:
        temporary.mkdir()
        summary = make(temporary) | {"seconds": round(time.perf_counter() - started, 2)}
        sizes = {str(path.relative_to(temporary)): path.stat().st_size for path in temporary.rglob("*.*")}
        storage.write_json(temporary / _RECORD, {"summary": summary, "sizes": sizes})
