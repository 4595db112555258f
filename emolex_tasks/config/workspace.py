"""The one folder that holds a user's settings, corpus, intermediate results and releases."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from emolex_tasks import resources
from emolex_tasks.common import addresses, storage
from emolex_tasks.common.errors import UserError

if TYPE_CHECKING:
    from filelock import FileLock

    from emolex_tasks.config.build import LexiconSettings
    from emolex_tasks.config.settings import Settings

FORMAT_VERSION = 2
DEFAULT_HOME = "workspace"


@dataclass(frozen=True)
class Workspace:
    home: Path

    @classmethod
    def at(cls, home: Path | str | None = None) -> Self:
        """The workspace at `home`, `EMOLEX_HOME` or `./workspace`. Nothing is created."""
        workspace = cls(Path(home or os.environ.get("EMOLEX_HOME") or DEFAULT_HOME).expanduser().resolve())
        storage.check_format(workspace.format_version(), FORMAT_VERSION, workspace.home)
        return workspace

    def format_version(self) -> Any:
        return (
            storage.read_json(self.marker).get("format_version") if self.marker.exists() else FORMAT_VERSION
        )

    def mark(self) -> None:
        storage.write_json(self.marker, {"format_version": FORMAT_VERSION})

    def create(self) -> Self:
        """Make whatever is missing; safe to call on a workspace in use."""
        (self.home / "inbox").mkdir(parents=True, exist_ok=True)
        if not self.settings_file.exists():
            storage.write_text(self.settings_file, (resources.DATA / "emolex.toml").read_text("utf-8"))
        if not self.marker.exists():
            self.mark()
        return self

    @cached_property
    def settings(self) -> "Settings":
        # Imported here so that scoring one text does not pay for pydantic.
        from emolex_tasks.config.settings import Settings, read_toml, validated

        values = read_toml(self.settings_file) if self.settings_file.exists() else {}
        return validated(Settings, values, self.settings_file)

    def lexicon_settings(self, lang: str, changes: dict[str, Any] | None = None) -> "LexiconSettings":
        """A language's settings with absolute paths. Two files count just by lying in the workspace."""
        settings = self.settings.lexicon(lang, changes)
        paths: dict[str, Any] = {}
        for name, default in (("dictionary", "dictionary.txt"), ("overrides", "overrides.csv")):
            if (self.home / default).exists():
                paths[name] = self.home / default
        for name, files in settings.files().items():
            absolute = [self.home / file.expanduser() for file in files]
            if missing := [file for file in absolute if not file.exists()]:
                raise UserError(f"{missing[0]} does not exist; it was given as {name}")
            paths[name] = absolute if isinstance(getattr(settings, name), list) else absolute[0]
        return settings.model_copy(update=paths)

    def locate(self, name: str) -> Path:
        """An address such as `s3://bucket/posts`, or a path, which may be relative to the workspace."""
        path = addresses.locate(name)
        return path if addresses.is_remote(path) else self.home / path

    def lock(self, name: str) -> "FileLock":
        """A lock between processes, which the system frees if its holder dies."""
        from filelock import FileLock

        return FileLock(self.home / "locks" / f"{name}.lock")

    @property
    def marker(self) -> Path:
        return self.home / "workspace.json"

    @property
    def settings_file(self) -> Path:
        return self.home / "emolex.toml"

    @property
    def inbox(self) -> Path:
        return self.locate(self.settings.inbox)

    @property
    def archive(self) -> Path:
        return self.locate(self.settings.archive)

    @property
    def corpus(self) -> Path:
        return self.home / "corpus"

    @property
    def crawl(self) -> Path:
        """What each service has already been asked for. Deleting it means paying for those posts again."""
        return self.home / "crawl"

    @property
    def work(self) -> Path:
        """Intermediate results: all of it can be deleted and computed again."""
        return self.home / "work"

    @property
    def releases(self) -> Path:
        return self.home / "releases"

    @property
    def airflow(self) -> Path:
        return self.home / "airflow"
