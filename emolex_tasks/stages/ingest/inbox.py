"""Which files a nightly run should take, and the record of those it has met. Files are never moved."""

import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from emolex_tasks.common import addresses, storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.settings import read_state
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.sources.files import opening
from emolex_tasks.stages.ingest.account import SetAside

SETTLE_SECONDS = 2.0  # a file that was changed more recently may still be growing
STALL_SECONDS = 600.0  # a file held open but left alone for this long is taken as it is
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp")

Stamp = tuple[int, int]  # size, and the time of the last change or a digest that changes with it


class Seen(BaseModel):
    stamp: Stamp | None
    options: str  # a fingerprint: a file that was set aside is tried again when they change
    reason: str | None = None  # why it was set aside


class Ledger(BaseModel):
    seen: dict[str, Seen] = {}
    queued: dict[str, ImportSettings] = {}
    missing_days: list[date] = []  # that a run asked the archive for, in vain
    files_without_day: list[str] = []  # in the archive


def read_ledger(workspace: Workspace) -> Ledger:
    return read_state(Ledger, workspace.corpus / "files.json")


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
    is_inside = not addresses.is_remote(path) and path.is_relative_to(workspace.home)
    return storable(path.relative_to(workspace.home) if is_inside else path)


def source_of(workspace: Workspace, path: Path) -> str:
    """A file's name as a source. It always has a slash, which a service's name never has."""
    name = key_of(workspace, path if addresses.is_remote(path) else path.resolve())
    return name if "/" in name else f"./{name}"


def set_aside_files(workspace: Workspace) -> list[SetAside]:
    """The files that were set aside and not mended since. A remote file counts until a run has seen it mended."""
    found = []
    for key, seen in read_ledger(workspace).seen.items():
        if seen.reason and (
            addresses.is_remote(path := workspace.locate(key)) or stamp_of(path) == seen.stamp
        ):
            found.append(SetAside(str(path), seen.reason))
    return found


def storable(name: object) -> str:
    """A file's name, or a message with one, even if the name is not valid in the system's encoding."""
    return str(name).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def stamp_of(path: Path) -> Stamp | None:
    try:
        with addresses.reaching(path):
            status: Any = path.stat()
    except addresses.Unreachable:
        raise
    except OSError:
        return None
    if addresses.is_remote(path):  # whose clock may count whole seconds
        return status.st_size, int(storage.fingerprint(status.st_mtime, status.as_info().get("ETag")), 16)
    return status.st_size, status.st_mtime_ns


def files_of(workspace: Workspace, folder: Path) -> list[Path]:
    """Loose files of any name, so that none is ignored in silence; in subfolders, those worth reading."""
    with addresses.reaching(folder):
        # An object store has no empty folders, so there only the bucket must exist.
        needed = [folder, *folder.parents][-1] if addresses.is_remote(folder) else folder
        if key_of(workspace, folder) not in ("inbox", "archive") and not needed.exists():
            raise UserError(f"{needed} does not exist; see inbox and archive in {workspace.settings_file}")
        entries: dict[str, list[str]] = defaultdict(list)
        for name in sorted(_names_in(folder)):
            entries[name.partition("/")[0]].append(name)
    found = []
    for entry, names in entries.items():
        if not (opening.is_hidden(entry) or entry.lower().endswith(_UNFINISHED)):
            found += names if names == [entry] else opening.worth_reading(names)
    return [folder / name for name in found]


def _names_in(folder: Any) -> Iterator[str]:
    """The relative path of each file. A store is asked once, not once for each file."""
    if addresses.is_remote(folder):
        start = f"{folder.path.rstrip('/')}/"
        yield from (name.removeprefix(start) for name in folder.fs.find(start) if not name.endswith("/"))
        return
    for entry in folder.glob("*"):
        files = filter(Path.is_file, entry.rglob("*")) if entry.is_dir() else [entry]
        yield from (file.relative_to(folder).as_posix() for file in files)


def still_growing(stamps: dict[Path, Stamp | None]) -> set[Path]:
    """The local files that are being written. Waits a moment if any was changed just now."""
    stamps = {path: stamp for path, stamp in stamps.items() if not addresses.is_remote(path)}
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
