"""The state of a workspace, and what in it needs attention."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, end_times, read_manifest
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.releases.publishing import unpublished
from emolex_tasks.releases.store import Releases, released_languages
from emolex_tasks.stages.build.pipeline import stale_languages
from emolex_tasks.stages.ingest import inbox
from emolex_tasks.stages.ingest.account import SetAside, describe_files_without_day, describe_missing_days
from emolex_tasks.stages.ingest.crawl_log import SourceFailure, describe_failure, failed_sources

LOW_DISK_BYTES = 10**9
SHOWN_RELEASES = 10


@dataclass(frozen=True)
class ReleaseSummary:
    version: str
    created: str
    method: str
    entries: int
    macro_f1: float | None
    measured_on: str
    held: str | None  # why it was not made current


@dataclass
class LanguageStatus:
    posts: int
    undated: int
    first: datetime | None  # in the workspace's time zone
    last: datetime | None
    current: str | None = None
    release_count: int = 0
    releases: list[ReleaseSummary] = field(default_factory=list)  # the latest few, and the current one


@dataclass(frozen=True)
class HeldBuild:
    lang: str
    version: str
    reason: str


@dataclass
class Status:
    home: Path
    free_bytes: int
    timezone: str = "UTC"
    languages: dict[str, LanguageStatus] = field(default_factory=dict)
    to_build: list[str] = field(default_factory=list)  # languages that changed since their last build
    faults: list[str] = field(default_factory=list)  # the errors met in reading the workspace
    held: list[HeldBuild] = field(default_factory=list)  # latest builds that are not current
    set_aside: list[SetAside] = field(default_factory=list)
    missing_days: list[date] = field(default_factory=list)  # that a run asked the archive for, in vain
    files_without_day: list[str] = field(default_factory=list)  # in the archive
    failed_sources: list[SourceFailure] = field(default_factory=list)
    unpublished: list[str] = field(default_factory=list)  # languages whose published copy is behind
    read_only: list[Path] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        failures = [failure._asdict() for failure in self.failed_sources]
        return asdict(self) | {"failed_sources": failures, "attention": describe_attention(self)}


def status(workspace: Workspace) -> Status:
    """Reads only the workspace, never the network. A part that cannot be read is noted under `faults`."""
    if not workspace.marker.exists():
        raise UserError(
            f"{workspace.home} is not a workspace yet; `emolex build FILE` or `emolex up` makes one"
        )
    state = Status(workspace.home, shutil.disk_usage(workspace.home).free)

    @contextmanager
    def noting_faults() -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            state.faults = list(dict.fromkeys([*state.faults, describe(error)]))

    manifest = read_manifest(workspace)
    for part in manifest.slices:
        with noting_faults():
            read_slice(workspace, part, ["key"])
    with noting_faults():
        state.timezone = workspace.settings.timezone
    for lang in sorted({*manifest.posts_by_language(), *released_languages(workspace)}):
        state.languages[lang] = _corpus(manifest.of(lang), ZoneInfo(state.timezone))
        with noting_faults():
            _add_releases(state, Releases(workspace, lang))
    with noting_faults():
        ledger = inbox.read_ledger(workspace)
        state.missing_days, state.files_without_day = ledger.missing_days, ledger.files_without_day
        state.set_aside = inbox.set_aside_files(workspace)
    with noting_faults():
        state.failed_sources = failed_sources(workspace)
    with noting_faults():
        state.unpublished = unpublished(workspace)
    with noting_faults():
        state.to_build = stale_languages(workspace)
    folders = (workspace.home, workspace.corpus, workspace.work, workspace.releases)
    state.read_only = [folder for folder in folders if folder.exists() and not os.access(folder, os.W_OK)]
    return state


def _corpus(slices: list[Slice], zone: ZoneInfo) -> LanguageStatus:
    times = [time.astimezone(zone) for time in end_times(slices)]
    return LanguageStatus(
        posts=sum(part.posts for part in slices),
        undated=sum(part.posts for part in slices if not part.first),
        first=min(times, default=None),
        last=max(times, default=None),
    )


def _add_releases(state: Status, store: Releases) -> None:
    language, pointer = state.languages[store.lang], store.pointer()
    current, versions = store.current(), store.versions()
    language.current, language.release_count = current.name if current else None, len(versions)
    if pointer.last_built in pointer.held:
        state.held.append(HeldBuild(store.lang, pointer.last_built, pointer.held[pointer.last_built]))
    for version in sorted({*versions[-SHOWN_RELEASES:], *pointer.history[-1:]}):
        manifest = store.manifest(version)
        language.releases.append(
            ReleaseSummary(
                **{name: manifest[name] for name in ("version", "created", "method", "entries")},
                macro_f1=manifest["metrics"].get("sentences", {}).get("macro_f1"),
                measured_on=manifest["metrics"]["measured_on"],
                held=pointer.held.get(version),
            )
        )
    if current:
        Scorer.load(current)  # raises if its files are damaged


def describe_attention(state: Status) -> list[str]:
    """A line for each thing that needs attention."""
    lines = [
        *state.faults,
        *(
            f"The latest {held.lang} build, {held.version}, is not current: {held.reason}"
            for held in state.held
        ),
        *(f"Set aside: {file.reason}" for file in state.set_aside),
        *map(describe_failure, state.failed_sources),
        *(
            f"The current {lang} release is not published yet; the next run tries again"
            for lang in state.unpublished
        ),
        *(f"{folder} is read-only; make it writable" for folder in state.read_only),
    ]
    if state.missing_days:
        lines.append(describe_missing_days(state.missing_days))
    if state.files_without_day:
        lines.append(describe_files_without_day(state.files_without_day))
    if state.free_bytes < LOW_DISK_BYTES:
        lines.append(
            f"Only {state.free_bytes / 1e6:,.0f} MB of disk is free; free some, "
            f"for example by deleting {state.home / 'work'}"
        )
    return lines
