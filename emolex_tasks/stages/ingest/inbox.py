"""Which files a nightly run should take, and the record of those it has met. Files are never moved."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.settings import validated
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.sources.files import opening

SETTLE_SECONDS = 2.0  # a file that was changed more recently may still be growing
STALL_SECONDS = 600.0  # a file held open but left alone for this long is taken as it is
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp")

Stamp = tuple[int, int]  # size and time of the last change


class Seen(BaseModel):
    stamp: Stamp | None
    options: str  # a fingerprint: a file that was set aside is tried again when they change
    reason: str | None = None  # why it was set aside


class Ledger(BaseModel):
    seen: dict[str, Seen] = {}
    queued: dict[str, ImportSettings] = {}


def read_ledger(workspace: Workspace) -> Ledger:
    path = workspace.corpus / "files.json"
    return validated(Ledger, storage.read_json(path), path) if path.exists() else Ledger()


@contextmanager
def changing_ledger(workspace: Workspace) -> Iterator[Ledger]:
    with workspace.lock("files"):
        ledger = read_ledger(workspace)
        before = ledger.model_dump(mode="json")
        try:
            yield ledger
        finally:
            if (after := ledger.model_dump(mode="json")) != before:
                storage.write_json(workspace.corpus / "files.json", after)


def key_of(workspace: Workspace, path: Path) -> str:
    """Relative inside the workspace, so that the workspace can be moved."""
    return storable(path.relative_to(workspace.home) if path.is_relative_to(workspace.home) else path)


def storable(name: object) -> str:
    """A file's name, or a message with one, even if the name is not valid in the system's encoding."""
    return str(name).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def inbox_files(workspace: Workspace) -> list[Path]:
    """Loose files of any name, so that none is ignored in silence; in folders, those worth reading."""
    found = []
    for path in sorted(workspace.inbox.glob("*")):
        if opening.is_hidden(path.name) or path.suffix.lower() in _UNFINISHED:
            continue
        found += opening.files_in(path) if path.is_dir() else [path]
    return found


def archive_files(workspace: Workspace, first_day: date | None, last_day: date | None) -> list[Path]:
    if not (first_day or last_day):
        return []
    first, last = str(first_day or last_day), str(last_day or first_day)
    dated = sorted(workspace.archive.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].*"))
    return [
        path for path in dated if first <= path.name[:10] <= last and path.suffix.lower() not in _UNFINISHED
    ]


def still_growing(stamps: dict[Path, Stamp | None]) -> set[Path]:
    """The files that are being written. Waits a moment if any was changed just now."""
    ages = {path: abs(time.time() - stamp[1] / 1e9) for path, stamp in stamps.items() if stamp}
    time.sleep(max(0.0, SETTLE_SECONDS - min(ages.values(), default=SETTLE_SECONDS)))
    return {
        path
        for path, age in ages.items()
        if stamp_of(path) != stamps[path] or (age < STALL_SECONDS and _is_open_for_writing(path))
    }


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on a file that a writer has open. Elsewhere there is no telling."""
    if sys.platform != "linux" or not path.is_file():
        return False
    import fcntl

    try:
        with path.open("rb") as stream:
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # the default, SIGIO, would end this process
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
