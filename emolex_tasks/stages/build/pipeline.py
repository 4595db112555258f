"""Planning builds, and running their stages one after another with no scheduler."""

from collections.abc import Callable
from typing import Any

from emolex_tasks.common import storage
from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.build.aggregate import aggregate
from emolex_tasks.stages.build.emoticons import infer_emoticons
from emolex_tasks.stages.build.evaluate import evaluate
from emolex_tasks.stages.build.inputs import Build
from emolex_tasks.stages.build.plan import Plan, plans_folder
from emolex_tasks.stages.build.publish import publish
from emolex_tasks.stages.build.refine import refine
from emolex_tasks.stages.build.walk import walk
from emolex_tasks.stages.cache import Summary

STAGES: dict[str, Callable[[Build], Summary]] = {
    stage.__name__: stage for stage in (aggregate, infer_emoticons, walk, refine, evaluate)
}


def languages_to_build(workspace: Workspace) -> list[str]:
    return workspace.settings.languages or read_manifest(workspace).languages()


def start_build(workspace: Workspace, lang: str, changes: dict[str, Any] | None = None) -> Build:
    """Fix the corpus and the settings for one build, and check its inputs."""
    build = Build(workspace, Plan.make(workspace, lang, changes))
    if not build.plan.slices:
        when = " in that window" if build.settings.is_window else ""
        raise TooFewPosts(f"the corpus has no {lang} posts{when}; add some with `emolex ingest FILE`")
    build.check()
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
    version = store.built_from(plan.fingerprints["evaluate"])
    if version is None:  # a build that ended with no release had too few posts
        return (plans_folder(workspace) / f"{plan.id}.done").exists()
    return plan.settings.is_window or version == store.pointer().last_built


def run_build(build: Build, report: Callable[[str, Summary | None], None], *, force: bool = False) -> Summary:
    """`report` is called with each stage's name before it runs, and again with its summary."""
    if not Releases(build.workspace, build.plan.lang).built_from(build.plan.fingerprints["evaluate"]):
        if not build.is_soa:  # which reads the texts themselves
            report("segment", None)
            build.segmentation.prepare(build.plan.slices)
        for name, stage in STAGES.items():
            report(name, None)
            report(name, stage(build))
    report("publish", None)
    report("publish", result := publish(build, force=force))
    return result


def build_all(
    workspace: Workspace,
    langs: list[str],
    changes: dict[str, Any],
    report: Callable[[str, Summary | None], None],
    *,
    force: bool = False,
) -> tuple[list[Summary], dict[str, str]]:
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
