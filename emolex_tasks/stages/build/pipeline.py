"""A build's stages in order, and running them with or without a scheduler."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from emolex_tasks.common import storage, threads
from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages import cache, housekeeping
from emolex_tasks.stages.build import aggregate, emoticons, evaluate, learn, refine, results, walk
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.plan import Plan, plans_folder
from emolex_tasks.stages.build.publish import outcome, propose, write_release
from emolex_tasks.stages.cache import StageResult
from emolex_tasks.stages.languages import languages_to_build

Report = Callable[[str, StageResult | None], None]


@dataclass(frozen=True)
class Stage:
    make: Callable[[Build, Path], Any]  # fills the folder, and returns a `result`
    result: type[StageResult]
    is_needed: Callable[[Build], bool] = lambda _: True


STAGES = {
    "aggregate": Stage(aggregate.aggregate, results.Aggregated),
    "infer_emoticons": Stage(
        emoticons.infer_emoticons,
        results.EmoticonsInferred,
        lambda build: build.method.needs.counts == "words",
    ),
    "walk": Stage(walk.walk, results.Walked, walk.is_needed),
    "learn_words": Stage(learn.learn_words, results.WordsLearned, learn.is_needed),
    "refine": Stage(refine.refine, results.Fitted),
    "evaluate": Stage(evaluate.evaluate, results.Evaluated),
}


def start_build(workspace: Workspace, lang: str, changes: dict[str, Any] | None = None) -> Build:
    """Fix the corpus and the settings for one build, and check its inputs."""
    build = Build(workspace, Plan.make(workspace, lang, changes))
    if not build.plan.slices:
        when = " in that window" if build.plan.settings.is_window else ""
        raise TooFewPosts(f"the corpus has no {lang} posts{when}; add some with `emolex ingest FILE`")
    build.method.check(build.inputs)
    storage.remove(plans_folder(workspace) / f"{build.plan.id}.done")
    build.plan.save(workspace)
    return build


def resume_build(workspace: Workspace, plan_id: str) -> Build:
    return Build(workspace, Plan.load(workspace, plan_id))


def stale_languages(workspace: Workspace, changes: dict[str, Any] | None = None) -> list[str]:
    """The languages whose corpus or settings differ from their last build's."""
    plans = [Plan.make(workspace, lang, changes) for lang in languages_to_build(workspace)]
    return [plan.lang for plan in plans if plan.slices and not _is_settled(workspace, plan)]


def _is_settled(workspace: Workspace, plan: Plan) -> bool:
    store = Releases(workspace, plan.lang)
    version = store.built_from(plan.fingerprint)
    if version is None:  # a build that ended with no release had too few posts
        return (plans_folder(workspace) / f"{plan.id}.done").exists()
    return plan.settings.is_window or version == store.pointer().last_built


def run_stages(
    build: Build, last: str = "evaluate", report: Report = lambda *_: None
) -> dict[str, StageResult]:
    """Run each stage up to `last` whose output is missing. `report` is called before each, and with its result."""
    done = {}
    for name in list(STAGES)[: list(STAGES).index(last) + 1]:
        report(name, None)
        done[name] = _run(build, name)
        report(name, done[name])
    return done


def _run(build: Build, name: str) -> StageResult:
    stage = STAGES[name]
    if not stage.is_needed(build):
        return results.NotNeeded(method=build.plan.settings.method)
    try:
        with threads.allowing(build.workspace.settings.workers):
            return cache.cached(build.folder(name), stage.result, lambda folder: stage.make(build, folder))
    except TooFewPosts:
        housekeeping.finish(build.workspace, build.plan)
        raise
    finally:
        pa.default_memory_pool().release_unused()  # or the next stage's arrays would come on top of it


def run_build(
    build: Build, report: Report = lambda *_: None, *, force: bool = False, needs_approval: bool = False
) -> results.Published:
    """Run whatever is left of a build, and publish it."""
    store, fingerprint = Releases(build.workspace, build.plan.lang), build.plan.fingerprint
    done = {} if store.built_from(fingerprint) else run_stages(build, report=report)
    report("publish", None)
    with store.lock():
        name = store.built_from(fingerprint) or write_release(build, store, done)
        propose(build, store, name, force=force, needs_approval=needs_approval)
        published = outcome(store, name)
    housekeeping.finish(build.workspace, build.plan)
    report("publish", published)
    return published


def build_all(
    workspace: Workspace,
    langs: list[str],
    changes: dict[str, Any],
    report: Report,
    *,
    force: bool = False,
) -> tuple[list[results.Published], dict[str, str]]:
    """The releases, and why each other language was skipped. It is an error if all were."""
    built, skipped = [], {}
    for lang in langs:
        try:
            built.append(run_build(start_build(workspace, lang, changes), report, force=force))
        except TooFewPosts as error:
            skipped[lang] = str(error)
    if not built:
        raise UserError(
            "; ".join(skipped.values()) or "the corpus is empty; add posts with `emolex ingest FILE`"
        )
    return built, skipped
