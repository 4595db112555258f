"""Writing files so that a reader, or a rerun after a crash, never meets half of one."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from emolex_tasks.common.errors import UserError

TEMPORARY_PREFIX = ".tmp-"


@contextmanager
def atomic(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to create, as a file or a folder; it becomes `target` on success.

    `durable` flushes to the disk first. Turn it off only for what can be computed again.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex[:12]}-{target.name}")
    try:
        yield temporary
        if durable:
            _flush(temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename is None or TEMPORARY_PREFIX in str(error.filename):
            error.filename = str(target)
        raise
    finally:
        remove(temporary)


def _flush(path: Path) -> None:
    for file in (path, *path.rglob("*")):
        if file.is_file():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, ensure_ascii=False, indent=1, default=str, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}); restore it from a backup") from error


def fingerprint(*values: Any) -> str:
    """A short, stable digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


def check_format(found: object, supported: int, what: Path) -> None:
    if not isinstance(found, int) or found > supported:
        raise UserError(
            f"{what} has format version {found}; this emolex reads up to {supported}. Upgrade emolex"
        )
