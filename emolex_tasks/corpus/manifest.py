"""The list of live slices. Swapping this one file is what commits a change to the corpus."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.config.settings import validated
from emolex_tasks.config.workspace import Workspace

SLICE_POSTS = 50_000


class Slice(BaseModel, frozen=True):
    """An immutable Parquet file of at most `SLICE_POSTS` posts in one language."""

    name: str  # unique, and never reused for other content
    lang: str
    posts: int
    first: datetime | None  # both None for a slice of undated posts
    last: datetime | None
    parts: tuple[str, ...] = ()  # the slices that were joined, in order, to make this one

    def path(self, workspace: Workspace) -> Path:
        return workspace.corpus / self.lang / f"{self.name}.parquet"


def end_times(slices: Iterable[Slice]) -> list[datetime]:
    """The first and last time of each slice that is dated."""
    return [moment for part in slices for moment in (part.first, part.last) if moment]


class Manifest(BaseModel):
    revision: int = 0  # grows with every change, so that builds can be ordered
    slices: list[Slice] = []

    def languages(self) -> list[str]:
        return sorted({part.lang for part in self.slices})

    def of(self, lang: str) -> list[Slice]:
        return [part for part in self.slices if part.lang == lang]


def read_manifest(workspace: Workspace) -> Manifest:
    path = workspace.corpus / "manifest.json"
    return validated(Manifest, storage.read_json(path), path) if path.exists() else Manifest()


@contextmanager
def changing_manifest(workspace: Workspace) -> Iterator[Manifest]:
    """Yield the manifest under the corpus lock, and commit it if it was changed."""
    with workspace.lock("corpus"):
        manifest = read_manifest(workspace)
        before = manifest.model_copy(deep=True)
        yield manifest
        if manifest != before:
            manifest.revision += manifest.slices != before.slices
            storage.write_json(workspace.corpus / "manifest.json", manifest.model_dump(mode="json"))
