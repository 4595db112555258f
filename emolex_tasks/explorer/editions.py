"""The lexicons that there are to look at: a language's releases, and its starter."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import Scheme
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.releases.learned import has_origins
from emolex_tasks.releases.manifest import MANIFEST_FILE, ReleaseManifest, read_release_manifest
from emolex_tasks.releases.report import figures, optional_table
from emolex_tasks.releases.report.methods import Methods, methods_of, own_posts
from emolex_tasks.releases.store import Releases, number_of, released_languages
from emolex_tasks.text.packs import load_pack

STARTER = "starter"

# A release never changes, so whatever was read from one stays true.
_json = lru_cache(maxsize=256)(storage.read_json)
_manifest = lru_cache(maxsize=256)(read_release_manifest)
_table = lru_cache(maxsize=32)(optional_table)
_lexicon = lru_cache(maxsize=3)(Lexicon)


@dataclass(frozen=True)
class Edition:
    lang: str
    name: str  # a version, or `starter`
    folder: Path
    status: str = ""  # `current`, `held`, `waiting`, `rejected` or nothing
    held_because: str = ""

    @property
    def is_starter(self) -> bool:
        return self.name == STARTER

    @property
    def window(self) -> str | None:
        """The days that it is built from, if not the whole corpus."""
        return "-".join(self.name.split("-")[1:-1]).replace("_", " to ") or None

    @property
    def label(self) -> str:
        return "Starter" if self.is_starter else f"Release {number_of(self.name)}"

    @property
    def manifest(self) -> ReleaseManifest:
        return _manifest(self.folder)

    @property
    def methods(self) -> Methods:
        return methods_of(_json(self.folder / MANIFEST_FILE))

    @property
    def posts(self) -> int | None:
        """How many it was built from, if it recorded that."""
        return own_posts(self.manifest)

    @property
    def has_learning(self) -> bool:
        """Whether it tells the words learned from the user's posts from the starter's."""
        return not self.is_starter and has_origins(self.entries)

    @property
    def posts_counted(self) -> figures.Counted:
        return "starter" if self.is_starter else figures.posts_counted(self.manifest, self.entries)

    @cached_property
    def scheme(self) -> Scheme:
        scoring = _json(self.folder / "scoring.json")
        return Scheme.from_tables(scoring["scheme"], scoring["emotions"])

    @property
    def emotions(self) -> list[str]:
        return self.scheme.names

    @cached_property
    def colours(self) -> dict[str, str]:
        return figures.colours(self.emotions)

    @property
    def lexicon(self) -> Lexicon:
        """With all its weights, which only scoring and exports need."""
        return _lexicon(self.folder)

    @property
    def entries(self) -> pa.Table:
        if (table := self.table(ENTRIES_FILE)) is None:
            raise UserError(f"{self.folder / ENTRIES_FILE} is missing; copy or build it again")
        return table

    def table(self, name: str) -> pa.Table | None:
        try:
            return _table(self.folder / name)
        except pa.ArrowInvalid as error:
            raise UserError(f"{self.folder / name} is damaged; copy or build it again") from error

    def rows(self, name: str, column: str, *values: str) -> list[dict[str, Any]]:
        """The rows of one of its tables that have one of these values."""
        if not (table := self.table(name)):
            return []
        return table.filter(pc.is_in(table[column], pa.array(values, pa.string()))).to_pylist()

    def entry(self, term: str) -> dict[str, Any] | None:
        return next(iter(self.rows(ENTRIES_FILE, "term", term)), None)

    def own_name(self, emotion: str) -> str:
        """What this lexicon calls an emotion of another scheme; the same name if it has no such emotion."""
        index = self.scheme.index(emotion)
        return emotion if index is None else self.emotions[index]


@dataclass(frozen=True)
class Shelf:
    """One language's editions, newest first."""

    workspace: Workspace
    lang: str

    @cached_property
    def editions(self) -> list[Edition]:
        store = Releases(self.workspace, self.lang)
        pointer = store.pointer()
        status = {version: pointer.status_of(version) for version in (*pointer.held, *pointer.history[-1:])}
        found = [
            Edition(
                self.lang,
                version,
                store.folder / version,
                status.get(version, ""),
                pointer.held.get(version, ""),
            )
            for version in reversed(store.versions())
        ]
        starter = STARTERS / self.lang
        return found + [Edition(self.lang, STARTER, starter)] * starter.is_dir()

    @property
    def releases(self) -> list[Edition]:
        return [edition for edition in self.editions if not edition.is_starter]

    @property
    def usual(self) -> Edition | None:
        """The current release, else the newest, else the starter."""
        return min(self.editions, key=lambda edition: edition.status != "current", default=None)

    def named(self, name: str) -> Edition:
        for edition in self.editions:
            if name == edition.name or (name.isdecimal() and edition.label == f"Release {name.lstrip('0')}"):
                return edition
        raise UserError(f"There is no {self.lang} release {name!r}.")

    def before(self, edition: Edition) -> Edition | None:
        """What to compare an edition with: an earlier release of its kind if there is one, and the starter last."""
        place = self.editions.index(edition)
        earlier, later = self.editions[place + 1 :], self.editions[:place]
        earlier.sort(key=lambda other: bool(other.window) != bool(edition.window))
        return min([*earlier, *reversed(later)], key=lambda other: other.is_starter, default=None)

    def previous(self, edition: Edition) -> Edition | None:
        """The latest earlier release of its kind that was not held back."""
        earlier = self.releases[self.releases.index(edition) + 1 :]
        alike = (other for other in earlier if bool(other.window) == bool(edition.window))
        return next((other for other in alike if not other.held_because), None)


def languages(workspace: Workspace) -> dict[str, str]:
    """Names by code of those with a release, posts or a starter, in that order; Chinese first among equals."""
    groups = (
        released_languages(workspace),
        read_manifest(workspace).languages(),
        [path.name for path in STARTERS.glob("*/")],
    )
    codes = [lang for group in groups for lang in sorted(group, key=lambda lang: (lang != "zh", lang))]
    known = resources.languages()
    return {lang: load_pack(lang).name for lang in codes if lang in known}
