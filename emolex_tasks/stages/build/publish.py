"""The stage that writes a release and, if it passes the gate, makes it current."""

import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from emolex_tasks.common import storage
from emolex_tasks.corpus.manifest import end_times
from emolex_tasks.lexicon.draft import read_entries
from emolex_tasks.releases import store as releases
from emolex_tasks.releases.release_files import write_release_files
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages import housekeeping
from emolex_tasks.stages.build.aggregate import aggregate
from emolex_tasks.stages.build.emoticons import EMOTICONS_FILE, infer_emoticons
from emolex_tasks.stages.build.evaluate import evaluate
from emolex_tasks.stages.build.gate import objection
from emolex_tasks.stages.build.inputs import Build
from emolex_tasks.stages.build.refine import refine
from emolex_tasks.stages.build.walk import walk
from emolex_tasks.stages.cache import Summary

AWAITING_APPROVAL = "it is waiting for approval"
OUTCOMES = {
    "current": "It is the current release.",
    "held": "It was not made current: {reason}. To use it anyway: emolex rollback --lang {lang} --to {version}",
    "window": "It covers a date window, so the current release is left alone.",
    "unchanged": "It was built before and then rolled back from, so the current release is left alone.",
}


def publish(build: Build, *, force: bool = False, needs_approval: bool = False) -> Summary:
    """`status` is one of `OUTCOMES`; a held release has a `reason`."""
    store, fingerprint = Releases(build.workspace, build.plan.lang), build.plan.fingerprints["evaluate"]
    if not store.built_from(fingerprint):
        evaluate(build)
    with store.lock():
        name = store.built_from(fingerprint) or _write(build, store, fingerprint)
        pointer = store.pointer()
        # The last build is not decided again, or the next night would undo a rollback.
        if not build.settings.is_window and (force or pointer.last_built != name):
            if not pointer.is_later_than(build.plan.created):
                pointer.last_built = name
            reason = None if force else objection(build, store, name)
            pointer.settle(
                name, reason or (AWAITING_APPROVAL if needs_approval else None), build.plan.created
            )
            store.write_pointer(pointer)
    housekeeping.finish(build)
    status = "window" if build.settings.is_window else pointer.status_of(name)
    manifest, path = store.manifest(name), store.folder / name
    result = {
        "lang": store.lang,
        "version": name,
        "path": str(path),
        "status": status,
        "reason": pointer.held.get(name),
    }
    size = f"Release {name} has {manifest['entries']:,} entries: {path}"
    return result | {"lines": [size, *manifest["notes"], OUTCOMES[status].format(**result)]}


def decide(build: Build, name: str, refusal: str | None) -> Summary:
    """Settle a release that waits for approval: it stays held if refused, or if the gate now objects."""
    store = Releases(build.workspace, build.plan.lang)
    with store.lock():
        pointer = store.pointer()
        if pointer.held.get(name) == AWAITING_APPROVAL:
            pointer.settle(name, refusal or objection(build, store, name), build.plan.created)
            store.write_pointer(pointer)
    reason = pointer.held.get(name)
    line = f"Release {name} was not made current: {reason}." if reason else f"Release {name} is current."
    return {"status": "held" if reason else "current", "reason": reason, "lines": [line]}


def _write(build: Build, store: Releases, fingerprint: str) -> str:
    settings = build.settings
    window = f"{settings.date_from or 'start'}_{settings.date_to or 'end'}" if settings.is_window else ""
    name = store.next_version(fingerprint, window)
    manifest = _manifest(build, name)
    with storage.atomic(store.folder / name) as folder:
        shutil.copytree(build.folder("refine"), folder, ignore=shutil.ignore_patterns("step.json"))
        shutil.copy(build.folder("walk") / "associations.parquet", folder)
        shutil.copy(build.folder("infer_emoticons") / EMOTICONS_FILE, folder)
        storage.write_json(folder / "manifest.json", manifest)
        write_release_files(folder, previous=store.current())
    return name


def _manifest(build: Build, name: str) -> dict[str, Any]:
    plan, settings = build.plan, build.settings
    stages = {stage.__name__: stage(build) for stage in (aggregate, infer_emoticons, walk, refine, evaluate)}
    emotions = read_entries(build.folder("refine"))["emotion"].to_pylist()
    per_emotion = {emotion: emotions.count(emotion) for emotion in build.scheme.names}
    # Only names, never paths: a release is made to be shared.
    files = {
        setting: [{"name": path.name, "sha256": plan.digests[str(path)]} for path in paths]
        for setting, paths in settings.files().items()
    }
    times = end_times(plan.slices)
    return {
        "format_version": releases.FORMAT_VERSION,
        "emolex": version("emolex"),
        "version": name,
        "lang": plan.lang,
        "method": settings.method,
        "emotions": build.scheme.names,
        "planned": plan.created.isoformat(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": {
            "corpus_revision": plan.revision,
            "first_post": max(filter(None, (min(times), plan.start))).isoformat() if times else None,
            "last_post": min(filter(None, (max(times), plan.stop))).isoformat() if times else None,
            "starter": build.starter.manifest["version"] if build.starter else None,
            "labelled_sentences": len(build.lessons.allowed),
            "files": files,
        },
        "settings": settings.model_dump(mode="json", exclude=set(files)) | {"emotions": build.scheme.name},
        "funnel": stages["aggregate"]["funnel"],
        "walk": {key: value for key, value in stages["walk"].items() if key not in ("lines", "seconds")},
        "entries": len(emotions),
        "entries_per_emotion": per_emotion,
        "metrics": stages["evaluate"]["metrics"],
        "baselines": stages["evaluate"]["baselines"],
        "notes": _notes(build, stages),
        "seconds": {stage: summary["seconds"] for stage, summary in stages.items()},
    }


def _notes(build: Build, stages: dict[str, Summary]) -> list[str]:
    notes = []
    if unreached := stages["aggregate"]["unreached"]:
        notes.append(
            f"No seed or emoticon in these posts reaches {', '.join(unreached)}, so they add nothing to it."
        )
    if stages["walk"].get("converged") is False and not build.is_refined:
        notes.append("The walk did not converge; raise max_rounds or eps.")
    if ignored := build.ignored_labels:
        listed = ", ".join(f"{label} ({count:,})" for label, count in sorted(ignored.items())[:10])
        notes.append(f"Labels that are no emotion of {build.scheme.name} were left out: {listed}.")
    return notes
