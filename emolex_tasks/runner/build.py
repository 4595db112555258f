"""The tasks of `emolex_build`. A job is one lexicon: its `lang` and `changes`, and after `aggregate` its `plan`."""

from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import end_times, read_manifest
from emolex_tasks.runner import days
from emolex_tasks.runner.call import MOST_TASKS
from emolex_tasks.stages.build import pairs, walk
from emolex_tasks.stages.build import publish as publishing
from emolex_tasks.stages.build.pipeline import (
    languages_to_build,
    resume_build,
    run_build,
    run_stages,
    stale_languages,
    start_build,
)
from emolex_tasks.stages.build.wording import describe

Summary = dict[str, Any]
Job = dict[str, Any]


def plan_stale(workspace: Workspace, windows: list[days.Window]) -> Summary:
    """For a run that the corpus asset started."""
    changes = [
        days.as_changes(window) for window in sorted({(first, last) for first, last in windows}, key=str)
    ]
    return _jobs([(lang, each) for each in changes for lang in stale_languages(workspace, each)])


def plan_form(workspace: Workspace, form: dict[str, Any]) -> Summary:
    """For a run that a person started."""
    changes = {name: value for name, value in form.items() if name in LexiconSettings.model_fields}
    langs = list(dict.fromkeys(form.get("languages") or languages_to_build(workspace)))
    if not langs:
        raise UserError(f"the corpus is empty; put a file in {workspace.inbox} and run emolex_ingest")
    wanted = []
    for lang in langs:
        settings = workspace.settings.lexicon(lang, changes)
        windows = _periods(workspace, lang, settings, form["periods"]) if "periods" in form else [{}]
        wanted += [(lang, changes | window) for window in windows]
    return _jobs(wanted)


def _periods(workspace: Workspace, lang: str, settings: LexiconSettings, period: str) -> list[dict[str, Any]]:
    zone = ZoneInfo(workspace.settings.timezone)
    slices = read_manifest(workspace).of(lang)
    dated = [moment.astimezone(zone).date() for moment in end_times(slices)]
    if not dated:
        return []
    first, last = (
        max(min(dated), settings.date_from or date.min),
        min(max(dated), settings.date_to or date.max),
    )
    return list(map(days.as_changes, days.windows_over(first, last, period)))


def _jobs(wanted: list[tuple[str, dict[str, Any]]]) -> Summary:
    if len(wanted) > MOST_TASKS:
        raise UserError(
            f"that is {len(wanted):,} lexicons, and a run builds {MOST_TASKS:,}; ask for fewer days"
        )
    jobs: list[Job] = []
    for lang, changes in wanted:
        first, last = changes.get("date_from"), changes.get("date_to")
        label = f"{lang} {first or 'start'} to {last or 'end'}" if first or last else lang
        jobs.append({"label": label, "index": len(jobs), "lang": lang, "changes": changes})
    line = f"To build: {', '.join(job['label'] for job in jobs)}." if jobs else "Nothing needs a build."
    return {"jobs": jobs, "lines": [line]}


def aggregate(workspace: Workspace, job: Job) -> Summary:
    build = start_build(workspace, job["lang"], job["changes"])
    planned = job | {
        "plan": build.plan.id,
        "shards": pairs.pair_shards(build) if walk.is_needed(build) else 0,
    }
    return {"job": planned, "lines": describe(run_stages(build, "aggregate")["aggregate"])}


def stage(workspace: Workspace, name: str, job: Job) -> Summary:
    return {"lines": describe(run_stages(resume_build(workspace, job["plan"]), name)[name])}


def count_pairs(workspace: Workspace, job: Job) -> Summary:
    build = resume_build(workspace, job["plan"])
    run_stages(build, "aggregate")
    return {"lines": describe(pairs.count_pairs(build, job["shard"], job["shards"]))}


def publish(workspace: Workspace, job: Job, force: bool) -> Summary:
    needs_approval = workspace.settings.airflow.approval
    # Forcing passes the gate, and must not pass the person who approves.
    if force and needs_approval:
        raise UserError("a build cannot be forced while approval is on; use `emolex rollback --to` instead")
    release = run_build(resume_build(workspace, job["plan"]), force=force, needs_approval=needs_approval)
    summary = release.model_dump(mode="json") | {"lines": describe(release)}
    return summary | {"question": summary["lines"]} if release.status == "waiting" else summary


def decide(workspace: Workspace, job: Job, version: str, refusal: str | None) -> Summary:
    release = publishing.decide(workspace, job["lang"], version, refusal)
    return release.model_dump(mode="json") | {"lines": describe(release)}
