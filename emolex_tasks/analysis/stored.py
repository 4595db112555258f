"""Where the shares stage keeps its results, and whether they still describe the corpus and its release."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, read_manifest
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.releases.store import Releases
from emolex_tasks.text import tokenizer

VERSION = 1  # raise it when the same posts and release would give other files


class Inputs(BaseModel, frozen=True):
    """All that the daily shares of one language depend on."""

    release: str  # its version, or "starter"
    timezone: str
    scoring: str  # a fingerprint of the release, the time zone and the code
    slices: tuple[Slice, ...]  # the dated ones


class State(BaseModel, frozen=True):
    inputs: Inputs
    sizes: list[int] | None  # of the tables, in bytes; None while they are being replaced


@dataclass(frozen=True)
class StoredShares:
    workspace: Workspace
    lang: str

    @property
    def folder(self) -> Path:
        return shares_folder(self.workspace) / self.lang

    @property
    def table_file(self) -> Path:
        return self.folder / "daily.parquet"

    @property
    def csv_file(self) -> Path:
        return self.folder / "daily.csv"

    @property
    def totals_file(self) -> Path:
        return self.folder / "totals.parquet"

    @property
    def state_file(self) -> Path:
        return self.folder / "state.json"

    def slice_folder(self, part: Slice, scoring: str) -> Path:
        """Holds `totals`, `words` and `examples` of one slice by day, each a Parquet file. None has a post's text."""
        return self.folder / "slices" / part.name / scoring

    def state(self) -> State | None:
        try:
            return State.model_validate_json(self.state_file.read_bytes())
        except (FileNotFoundError, ValidationError):  # all of it can be made again
            return None

    def sizes(self) -> list[int]:
        files = self.table_file, self.csv_file, self.totals_file
        return [file.stat().st_size if file.exists() else 0 for file in files]

    def current_inputs(self) -> tuple[Inputs, Path]:
        """Also returns the folder of the lexicon."""
        release = Releases(self.workspace, self.lang).current()
        folder, zone = release or STARTERS / self.lang, self.workspace.settings.timezone
        digests = [storage.file_digest(folder / name) for name in ("manifest.json", "scoring.json")]
        inputs = Inputs(
            release=release.name if release else "starter",
            timezone=zone,
            scoring=storage.fingerprint(VERSION, tokenizer.VERSION, digests, zone),
            slices=tuple(part for part in read_manifest(self.workspace).of(self.lang) if part.first),
        )
        return inputs, folder

    def is_stale(self) -> bool:
        inputs, state = self.current_inputs()[0], self.state()
        if not inputs.slices:
            return self.folder.exists()
        return state != State(inputs=inputs, sizes=self.sizes())


def shares_folder(workspace: Workspace) -> Path:
    return workspace.home / "shares"
