"""A language's releases, which never change, and the pointer to the current one, which does."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from time import time
from typing import Any, Literal

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

Status = Literal["current", "held", "waiting", "rejected", "unchanged"]


@dataclass
class Pointer:
    history: list[str] = field(default_factory=list)  # versions that were made current; the last one is
    last_built: str | None = None  # the version of the latest finished build of the whole corpus
    held: dict[str, str] = field(default_factory=dict)  # why a version was not made current
    planned: float = 0  # when the build that last became current was started, in Unix time
    approvals: dict[str, Status] = field(default_factory=dict)  # held versions that wait, or were rejected

    def overtaken(self, planned: datetime) -> str | None:
        """The objection to a build that was started before the current one. A time to come is a wrong clock's."""
        return (
            f"release {self.history[-1]} was started later"
            if planned.timestamp() < self.planned <= time()
            else None
        )

    def settle(
        self,
        version: str,
        objection: str | None,
        planned: datetime | None = None,
        *,
        needs_approval: bool = False,
    ) -> None:
        """Make a version current, or note why not."""
        self.approvals.pop(version, None)
        if (objection or needs_approval) and self.status_of(version) != "current":
            self.held[version] = objection or "it is waiting for approval"
            self.approvals |= {} if objection else {version: "waiting"}
            return
        self.held.pop(version, None)
        if self.history[-1:] != [version]:
            self.history.append(version)
        if planned and not self.overtaken(planned):
            self.planned = planned.timestamp()

    def status_of(self, version: str) -> Status:
        if self.history[-1:] == [version]:
            return "current"
        return self.approvals.get(version, "held" if version in self.held else "unchanged")


@dataclass(frozen=True)
class Releases:
    workspace: Workspace
    lang: str

    @property
    def folder(self) -> Path:
        return self.workspace.releases / self.lang

    def lock(self) -> Any:
        return self.workspace.lock(f"releases-{self.lang}")

    def versions(self) -> list[str]:
        """Oldest first."""
        return sorted((path.name for path in self.folder.glob("[0-9][0-9][0-9][0-9]*-*/")), key=number_of)

    def path(self, version: str) -> Path:
        """The folder of a version, given in full or by its number."""
        for known in self.versions():
            if version == known or (version.isdecimal() and int(version) == number_of(known)):
                return self.folder / known
        raise UserError(f"no {self.lang} release {version!r}; `emolex status` lists them")

    def manifest(self, version: str) -> dict[str, Any]:
        """As it is stored; `manifest.read_release_manifest` gives it typed."""
        from emolex_tasks.releases.manifest import (
            FORMAT_VERSION,  # pydantic is too slow for scoring to import
        )

        path = self.folder / version / "manifest.json"
        manifest = storage.read_json(path)
        storage.check_format(manifest.get("format_version"), FORMAT_VERSION, path.parent)
        return manifest

    def pointer(self) -> Pointer:
        path = self.folder / "current.json"
        if not path.exists():
            return Pointer()
        values = storage.read_json(path)
        return Pointer(
            values["history"],
            values["last_built"],
            values["held"],
            values["planned"],
            values.get("approvals", {}),
        )

    def write_pointer(self, pointer: Pointer) -> None:
        current = pointer.history[-1] if pointer.history else None
        storage.write_json(self.folder / "current.json", {"current": current, **asdict(pointer)})

    def current(self) -> Path | None:
        history = self.pointer().history
        return self.folder / history[-1] if history else None

    def built_from(self, fingerprint: str) -> str | None:
        return next((version for version in self.versions() if version.endswith(f"-{fingerprint[:8]}")), None)

    def next_version(self, fingerprint: str, window: str = "") -> str:
        number = 1 + max(map(number_of, self.versions()), default=0)
        return "-".join(filter(None, (f"{number:04d}", window, fingerprint[:8])))

    def make_current(self, version: str) -> Path:
        with self.lock():
            path, pointer = self.path(version), self.pointer()
            pointer.settle(path.name, None)
            self.write_pointer(pointer)
        return path

    def roll_back(self) -> Path:
        with self.lock():
            pointer = self.pointer()
            pointer.history = [
                version for version in pointer.history[:-1] if (self.folder / version).is_dir()
            ]
            if not pointer.history:
                raise UserError(
                    f"no earlier {self.lang} release that was current is left; name one with --to"
                )
            self.write_pointer(pointer)
        return self.folder / pointer.history[-1]


def number_of(version: str) -> int:
    return int(version.split("-")[0])


def released_languages(workspace: Workspace) -> list[str]:
    return sorted(path.name for path in workspace.releases.glob("*/"))
