"""The stage that writes a release and, if it passes the gate, makes it current."""

import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from zoneinfo import ZoneInfo

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.draft import read_entries
from emolex_tasks.releases import manifest as records
from emolex_tasks.releases.release_files import write_release_files
from emolex_tasks.releases.store import Releases
from emolex_tasks.releases.training_keys import write_training_keys
from emolex_tasks.stages import cache
from emolex_tasks.stages.build import wording
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import EMOTICONS_FILE
from emolex_tasks.stages.build.gate import objection
from emolex_tasks.stages.build.results import Aggregated, Fitted, Published, Walked, WordsLearned

Results = Mapping[str, Any]  # by stage


def write_release(build: Build, store: Releases, results: Results) -> str:
    settings, training = build.plan.settings, build.inputs.training
    window = f"{settings.date_from or 'start'}_{settings.date_to or 'end'}" if settings.is_window else ""
    name = store.next_version(build.plan.fingerprint, window)
    with storage.atomic(store.folder / name) as folder:
        shutil.copytree(build.folder("refine"), folder, ignore=shutil.ignore_patterns(cache.RECORD))
        for file in build.folder("infer_emoticons").glob(EMOTICONS_FILE):
            shutil.copy(file, folder)
        if training:
            write_training_keys(folder, training.tokens)
        manifest = _manifest(build, name, results)
        storage.write_json(folder / records.MANIFEST_FILE, manifest.model_dump(mode="json"))
        write_release_files(folder, previous=store.current())
    return name


def propose(build: Build, store: Releases, name: str, *, force: bool, needs_approval: bool) -> None:
    """Make a release current, hold it, or let it wait for approval. The caller holds the store's lock."""
    pointer, planned = store.pointer(), build.plan.created
    # The last build is not decided again, or the next night would undo a rollback.
    if build.plan.settings.is_window or (pointer.last_built == name and not force):
        return
    if not (overtaken := pointer.overtaken(planned)):
        pointer.last_built = name
    reason = None if force else overtaken or objection(build, store.folder / name, store.current())
    pointer.settle(name, reason, planned, needs_approval=needs_approval)
    store.write_pointer(pointer)


def decide(workspace: Workspace, lang: str, name: str, refusal: str | None) -> Published:
    """Settle a release that waits for approval, or was rejected. No input is read, so no edit can stop this."""
    store = Releases(workspace, lang)
    with store.lock():
        pointer, planned = store.pointer(), records.read_release_manifest(store.path(name)).planned
        if name in pointer.approvals:
            pointer.settle(name, refusal or pointer.overtaken(planned), planned)
            pointer.approvals |= {name: "rejected"} if refusal else {}
            store.write_pointer(pointer)
    return outcome(store, name)


def outcome(store: Releases, name: str) -> Published:
    pointer, manifest = store.pointer(), records.read_release_manifest(store.folder / name)
    is_window = manifest.settings.get("date_from") or manifest.settings.get("date_to")
    return Published(
        lang=store.lang,
        version=name,
        path=store.folder / name,
        status="window" if is_window else pointer.status_of(name),
        reason=pointer.held.get(name),
        entries=manifest.entries,
        notes=manifest.notes,
    )


def _manifest(build: Build, name: str, results: Results) -> records.ReleaseManifest:
    plan, settings, inputs = build.plan, build.plan.settings, build.inputs
    aggregated, walked, fitted, evaluated = (results[x] for x in ("aggregate", "walk", "refine", "evaluate"))
    walk = walked.model_dump(exclude={"seconds"}) if isinstance(walked, Walked) else {}
    as_used = {"emotions": inputs.scheme.name} | {
        key: walk[key] for key in ("b1", "b2", "tau") if key in walk
    }
    if str(names_file := build.workspace.home / (settings.label_names or "")) in plan.digests:
        as_used["label_names"] = names_file.name  # a release is made to be shared, so it holds no path
    emotions = read_entries(build.folder("refine"))["emotion"].to_pylist()
    # An optimiser that follows the walk makes up for a walk that was cut short.
    is_cut_short = walk.get("converged") is False and fitted.converged is None
    return records.ReleaseManifest(
        emolex=version("emolex"),
        version=name,
        lang=plan.lang,
        method=settings.method,
        emotions=inputs.scheme.names,
        planned=plan.created,
        created=datetime.now(UTC).replace(microsecond=0),
        inputs=_inputs(build, aggregated),
        settings=settings.model_dump(mode="json", exclude=set(settings.files())) | as_used,
        parameters=fitted.parameters,
        converged=fitted.converged,
        funnel=aggregated.funnel,
        walk=walk
        | aggregated.model_dump(include={"class_posts", "native_seeds"} if aggregated.class_posts else set()),
        entries=len(emotions),
        entries_per_emotion={emotion: emotions.count(emotion) for emotion in inputs.scheme.names},
        evaluation=evaluated.kind,
        metrics=evaluated.metrics | {"measured_on": wording.measured_on(evaluated)},
        baselines=evaluated.baselines,
        notes=wording.notes(inputs, aggregated.unreached, is_cut_short, fitted.label_check),
        label_check=fitted.label_check,
        learning=_learning(results["learn_words"], fitted),
        seconds={stage: result.seconds for stage, result in results.items()},
    )


def _learning(learned: object, fitted: Fitted) -> records.LearningRecord | None:
    if not isinstance(learned, WordsLearned):
        return None
    return records.LearningRecord(**dict(learned), new=len(fitted.new), changed=len(fitted.changed))


def _inputs(build: Build, aggregated: Aggregated) -> records.ReleaseInputs:
    plan, inputs, zone = build.plan, build.inputs, ZoneInfo(build.plan.timezone)
    first, last, starter = aggregated.first_post, aggregated.last_post, inputs.starter
    return records.ReleaseInputs(
        corpus_revision=plan.revision,
        first_post=first,
        last_post=last,
        timezone=plan.timezone,
        first_day=first.astimezone(zone).date() if first else None,
        last_day=last.astimezone(zone).date() if last else None,
        starter=starter.manifest["version"] if starter else None,
        starter_sources={key: starter.manifest.get(key) for key in ("sets", "teacher")} if starter else {},
        labelled_sentences=len(inputs.training),
        word_lists=records.WordLists(
            shipped_seeds=len(inputs.seeds) - len(inputs.own_seeds),
            own_seeds=len(inputs.own_seeds),
            cues=len(inputs.cues) - len(inputs.seeds),
            pins=len(inputs.overrides.pins),
            bans=len(inputs.overrides.bans),
        ),
        files={
            setting: [records.FileRecord(name=path.name, sha256=plan.digests[str(path)]) for path in paths]
            for setting, paths in plan.settings.files().items()
        },
    )
