"""The state of a workspace, and what in it needs attention."""

import os
import shutil
from typing import Any

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, end_times, read_manifest
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.releases.store import Releases, released_languages
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest

LOW_DISK_BYTES = 10**9
SHOWN_RELEASES = 10


def status(workspace: Workspace) -> dict[str, Any]:
    if not workspace.marker.exists():
        raise UserError(
            f"{workspace.home} is not a workspace yet; `emolex build FILE` or `emolex up` makes one"
        )
    attention: list[str] = []

    def checked(function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (UserError, OSError) as error:
            attention.append(describe(error))
            return None

    manifest = read_manifest(workspace)
    for part in manifest.slices:
        checked(read_slice, workspace, part, ["key"])
    languages = {}
    for lang in sorted({*manifest.languages(), *released_languages(workspace)}):
        store = Releases(workspace, lang)
        languages[lang] = _corpus(manifest.of(lang)) | (checked(_releases, store) or {})
        if current := languages[lang].get("current"):
            checked(Scorer.load, store.folder / current)
        if (pointer := checked(store.pointer)) and (reason := pointer.held.get(pointer.last_built)):
            attention.append(f"The latest {lang} build, {pointer.last_built}, is not current: {reason}")
    attention += [f"Set aside: {problem['reason']}" for problem in ingest.problems(workspace)]
    stale = checked(build.stale_languages, workspace) or []
    for folder in (workspace.home, workspace.corpus, workspace.work, workspace.releases):
        if folder.exists() and not os.access(folder, os.W_OK):
            attention.append(f"{folder} is read-only; make it writable")
    if (free := shutil.disk_usage(workspace.home).free) < LOW_DISK_BYTES:
        attention.append(
            f"Only {free / 1e6:,.0f} MB of disk is free; free some, for one by deleting {workspace.work}"
        )
    return {"home": str(workspace.home), "languages": languages, "to_build": stale, "attention": attention}


def _corpus(slices: list[Slice]) -> dict[str, Any]:
    times = end_times(slices)
    return {
        "posts": sum(part.posts for part in slices),
        "undated": sum(part.posts for part in slices if not part.first),
        "first": min(times, default=None),
        "last": max(times, default=None),
    }


def _releases(store: Releases) -> dict[str, Any]:
    current, held, versions = store.current(), store.pointer().held, store.versions()
    shown = sorted({*versions[-SHOWN_RELEASES:], *([current.name] if current else [])})
    releases = [
        {
            **{name: manifest[name] for name in ("version", "created", "method", "entries")},
            "macro_f1": manifest["metrics"].get("sentences", {}).get("macro_f1"),
            "measured_on": manifest["metrics"]["measured_on"],
            "held": held.get(manifest["version"]),
        }
        for manifest in map(store.manifest, shown)
    ]
    return {"current": current and current.name, "release_count": len(versions), "releases": releases}
