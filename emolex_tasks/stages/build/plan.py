"""A plan fixes what one build will read, so that its stages agree while the corpus and settings move on."""

import os
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import STAGE_SETTINGS, LexiconSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, read_manifest
from emolex_tasks.resources import check_language
from emolex_tasks.text import tokenizer


class Plan(BaseModel, frozen=True):
    lang: str
    settings: LexiconSettings
    digests: dict[str, str]  # of each file that the settings name
    slices: list[Slice]
    revision: int
    start: datetime | None
    stop: datetime | None
    timezone: str = "UTC"
    shipped: str  # a fingerprint of the code's versions, the schemes, and the language's pack and starter
    created: datetime

    @classmethod
    def make(cls, workspace: Workspace, lang: str, changes: dict[str, Any] | None = None) -> Self:
        settings = workspace.lexicon_settings(check_language(lang), changes)
        manifest, zone = read_manifest(workspace), ZoneInfo(workspace.settings.timezone)
        start, stop = _midnight(settings.date_from, 0, zone), _midnight(settings.date_to, 1, zone)
        files = [file for files in settings.files().values() for file in files]
        names_or_files = filter(None, (settings.emotions, settings.label_names))
        files += [workspace.home / name for name in names_or_files if os.path.isfile(workspace.home / name)]  # noqa: PTH113
        shipped = [
            *resources.DATA.glob("schemes/*"),
            *resources.DATA.glob(f"packs/{lang}/*"),
            *resources.DATA.glob(f"starters/{lang}/manifest.json"),
        ]
        return cls(
            lang=lang,
            settings=settings,
            digests={str(file): digest(file) for file in files},
            slices=[part for part in manifest.of(lang) if _overlaps(part, start, stop)],
            revision=manifest.revision,
            start=start,
            stop=stop,
            timezone=zone.key,
            shipped=storage.fingerprint(version("emolex"), tokenizer.VERSION, sorted(map(digest, shipped))),
            created=datetime.now(UTC),
        )

    @property
    def posts(self) -> int:
        """In the slices, which may reach beyond the window."""
        return sum(part.posts for part in self.slices)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """By stage. A file counts by its content, not by its name."""
        values = self.settings.model_dump(mode="json")
        values |= {
            name: [self.digests[str(f)] for f in files] for name, files in self.settings.files().items()
        }
        named = {str(file) for files in self.settings.files().values() for file in files}
        other_files = [d for file, d in self.digests.items() if file not in named]
        names = sorted(part.name for part in self.slices)
        so_far = storage.fingerprint(self.lang, names, self.start, self.stop, self.shipped, other_files)
        result = {}
        for stage, settings in STAGE_SETTINGS.items():
            result[stage] = so_far = storage.fingerprint(so_far, [values[name] for name in settings])
        return result

    @property
    def fingerprint(self) -> str:
        return self.fingerprints["evaluate"]

    @property
    def id(self) -> str:
        return f"{self.lang}-{self.fingerprint}"

    def save(self, workspace: Workspace) -> None:
        storage.write_json(plans_folder(workspace) / f"{self.id}.json", self.model_dump(mode="json"))

    @classmethod
    def load(cls, workspace: Workspace, plan_id: str) -> Self:
        path = plans_folder(workspace) / f"{Path(plan_id).name}.json"
        if not path.exists():
            raise UserError(f"{path} is gone; start the build again (in Airflow, clear the whole run)")
        return cls.model_validate(storage.read_json(path))


def plans_folder(workspace: Workspace) -> Path:
    return workspace.work / "plans"


def digest(path: Path) -> str:
    if path.is_dir() and not (path / "lexicon.parquet").exists():
        raise UserError(f"{path} is a folder, and not a release; name a file")
    return storage.file_digest(path / "lexicon.parquet" if path.is_dir() else path)


def _midnight(day: date | None, days_later: int, zone: ZoneInfo) -> datetime | None:
    if day is None:
        return None
    day = min(max(day, date(1900, 1, 1)), date(9000, 1, 1)) + timedelta(days_later)
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _overlaps(part: Slice, start: datetime | None, stop: datetime | None) -> bool:
    if not (start or stop):
        return True
    if not (part.first and part.last):
        return False
    return (not start or part.last >= start) and (not stop or part.first < stop)
