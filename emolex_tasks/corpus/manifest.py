"""The list of live slices. Swapping this one file is what commits a change to the corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.config.settings import Settings, read_state
from emolex_tasks.config.workspace import FORMAT_VERSION, Workspace

SLICE_POSTS = 50_000
STRAY_SHARE, STRAY_POSTS = 0.02, 5_000


class Slice(BaseModel, frozen=True):
    """An immutable Parquet file of at most `SLICE_POSTS` posts in one language."""

    name: str  # unique, and never reused for other content
    lang: str
    posts: int
    first: datetime | None  # both None for a slice of undated posts
    last: datetime | None
    parts: tuple[str, ...] = ()  # the slices that were joined, in order, to make this one
    zone: str | None = None  # the workspace's when the posts were read; format 1 did not record it

    def path(self, workspace: Workspace) -> Path:
        return workspace.corpus / self.lang / f"{self.name}.parquet"


def end_times(slices: Iterable[Slice]) -> list[datetime]:
    """The first and last time of each slice that is dated."""
    return [moment for part in slices for moment in (part.first, part.last) if moment]


class Manifest(BaseModel):
    revision: int = 0  # grows with every change, so that builds can be ordered
    forgotten_revision: int = 0  # the last that removed posts; what was made from earlier ones may hold them
    format1_zones: list[str] = []  # the zones in which the posts of format 1 may have been read
    slices: list[Slice] = []

    def note_removal(self) -> None:
        """Say that the change under way removes posts."""
        self.forgotten_revision = self.revision + 1

    def zones_of(self, part: Slice) -> set[str]:
        return {part.zone} if part.zone else set(self.format1_zones)

    def posts_by_language(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for part in self.slices:
            counts[part.lang] += part.posts
        return counts

    def languages(self) -> list[str]:
        """The corpus's languages, without those of the few stray posts that any large file has."""
        counts = self.posts_by_language()
        least = min(STRAY_POSTS, STRAY_SHARE * max(counts.values(), default=0))
        return sorted(lang for lang, posts in counts.items() if posts >= least)

    def of(self, lang: str) -> list[Slice]:
        return [part for part in self.slices if part.lang == lang]


def read_manifest(workspace: Workspace) -> Manifest:
    return read_state(Manifest, workspace.corpus / "manifest.json")


@contextmanager
def changing_manifest(workspace: Workspace) -> Iterator[Manifest]:
    """Yield the manifest under the corpus lock, and commit it if it was changed."""
    with workspace.lock("corpus"):
        _upgrade(workspace)
        manifest = read_manifest(workspace)
        before = manifest.model_copy(deep=True)
        yield manifest
        if manifest != before:
            manifest.revision += manifest.slices != before.slices
            write_manifest(workspace, manifest)


def write_manifest(workspace: Workspace, manifest: Manifest) -> None:
    storage.write_json(workspace.corpus / "manifest.json", manifest.model_dump(mode="json"))


def _upgrade(workspace: Workspace) -> None:
    """From format 1 to 2. No slice changes, and the marker is written last, so it can be stopped and run again."""
    if workspace.format_version() == FORMAT_VERSION:
        return
    if (manifest := read_manifest(workspace)).revision:
        manifest.format1_zones = sorted({workspace.settings.timezone, Settings().timezone})
        write_manifest(workspace, manifest)
    workspace.mark()
