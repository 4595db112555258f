"""What makes a stage idempotent: its output is a folder named after all that went into it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError

RECORD = "stage.json"


class StageResult(BaseModel, defer_build=True):
    seconds: float = 0


Result = TypeVar("Result", bound=StageResult)


def is_done(folder: Path) -> bool:
    """Whether the stage finished, and all its files are still there and whole."""
    try:
        sizes = storage.read_json(folder / RECORD)["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, UserError):
        return False


def cached(folder: Path, model: type[Result], make: Callable[[Path], Result]) -> Result:
    """Call `make` with an empty folder to fill, unless that was done before. Returns its result either way."""
    if not is_done(folder):
        with lock_of(folder):
            if not is_done(folder):
                storage.remove(folder)
                _make(folder, make)
    return result_in(folder, model)


def lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))


def result_in(folder: Path, model: type[Result]) -> Result:
    return model.model_validate(storage.read_json(folder / RECORD)["result"])


def _make(folder: Path, make: Callable[[Path], StageResult]) -> None:
    started = time.perf_counter()
    with storage.atomic(folder, durable=False) as temporary:
        temporary.mkdir()
        result = make(temporary).model_dump(mode="json") | {
            "seconds": round(time.perf_counter() - started, 2)
        }
        sizes = {str(path.relative_to(temporary)): path.stat().st_size for path in temporary.rglob("*.*")}
        storage.write_json(temporary / RECORD, {"result": result, "sizes": sizes})
