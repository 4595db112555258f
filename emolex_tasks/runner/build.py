"""The tasks of `emolex_build`."""

from datetime import date
from typing import TYPE_CHECKING, Any

from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import days
from emolex_tasks.runner.call import MOST_TASKS
from emolex_tasks.runner.messages import (
    WHOLE_CORPUS,
    Job,
    Planned,
    Published,
    Release,
    Report,
    Started,
    Window,
)

if TYPE_CHECKING:
    from emolex_tasks.stages.build import results


def plan_stale(workspace: Workspace, windows: list[Window]) -> Planned:
    """For a run that the corpus asset started."""
    return _planned(
        [job for window in sorted(set(windows), key=str) for job in stale_jobs(workspace, window)]
    )


def stale_jobs(workspace: Workspace, window: Window) -> list[Job]:
    """The lexicons to build, and for the whole corpus also those whose shares or upload are behind."""
    from emolex_tasks.runner.delivery import languages_behind
    from emolex_tasks.stages.build.pipeline import stale_languages

    stale = stale_languages(workspace, changes := days.as_changes(window))
    behind = languages_behind(workspace) if window == WHOLE_CORPUS else []
    jobs = [_job(workspace, lang, changes) for lang in stale]
    return jobs + [Job(label=lang, lang=lang, is_up_to_date=True) for lang in behind if lang not in stale]


def plan_form(workspace: Workspace, form: dict[str, Any]) -> Planned:
    """For a run that a person started. It refuses a field that would have no effect."""
    from emolex_tasks.stages.languages import languages_to_build

    force, period = form.get("force", False), form.get("periods")
    if force and workspace.settings.airflow.approval:  # forcing passes the gate, and must not pass a person
        raise UserError("a build cannot be forced while approval is on; use `emolex rollback --to` instead")
    if force and form.keys() & {"periods", "date_from", "date_to"}:
        raise UserError("Force has no effect with days or periods, which leave the current release alone")
    changes = {name: value for name, value in form.items() if name in LexiconSettings.model_fields}
    langs = list(dict.fromkeys(form.get("languages") or languages_to_build(workspace)))
    if not langs:
        raise UserError(f"the corpus is empty; put a file in {workspace.inbox} and run emolex_ingest")
    jobs = []
    for lang in langs:
        settings, stored = workspace.settings.lexicon(lang, changes), _stored_days(workspace, lang)
        _refuse_unused(workspace, lang, changes)
        if not period:
            jobs.append(_job(workspace, lang, changes, force))
        elif stored:
            first, last = (
                max(stored[0], settings.date_from or date.min),
                min(stored[1], settings.date_to or date.max),
            )
            windows = days.windows_over(first, last, period) if first <= last else []
            jobs += [_job(workspace, lang, changes | days.as_changes(window)) for window in windows]
    if not jobs:
        spans = "; ".join(_describe_stored(workspace, lang) for lang in langs)
        raise UserError(f"no {period} that was asked for has posts: {spans}")
    return _planned(jobs)


def _refuse_unused(workspace: Workspace, lang: str, changes: dict[str, Any]) -> None:
    from emolex_tasks.methods.base import create_method

    settings = workspace.settings.lexicon(lang, changes)
    method = create_method(settings)
    is_used = {
        **dict.fromkeys(("b1", "b2"), method.needs.walk == (settings.b1, settings.b2) and not settings.tune),
        **dict.fromkeys(("eps", "max_rounds"), bool(method.needs.walk) or settings.baselines),
        "tau": (hasattr(method.parameters, "tau") or settings.baselines) and not settings.tune,
        "min_count": method.needs.counts == "words",
    }
    if unused := [name for name in changes if not is_used.get(name, True)]:
        raise UserError(f"this build of {settings.method} does not use {unused[0]}; leave that field empty")


def _stored_days(workspace: Workspace, lang: str) -> tuple[date, date] | None:
    from emolex_tasks.corpus.manifest import end_times, read_manifest

    times = end_times(read_manifest(workspace).of(lang))
    dated = [days.local_day(moment, workspace.settings.timezone) for moment in times]
    return (min(dated), max(dated)) if dated else None


def _describe_stored(workspace: Workspace, lang: str) -> str:
    stored = _stored_days(workspace, lang)
    return (
        f"the stored {lang} posts run from {stored[0]} to {stored[1]}"
        if stored
        else f"no {lang} post has a date"
    )


def _job(workspace: Workspace, lang: str, changes: dict[str, Any], force: bool = False) -> Job:
    settings = workspace.settings.lexicon(lang, changes)
    window = f" {settings.date_from or 'start'} to {settings.date_to or 'end'}" * settings.is_window
    return Job(label=lang + window, lang=lang, changes=changes, is_window=settings.is_window, force=force)


def _planned(jobs: list[Job]) -> Planned:
    if len(jobs) > MOST_TASKS:
        raise UserError(
            f"that is {len(jobs):,} lexicons, and a run builds {MOST_TASKS:,}; ask for fewer days"
        )
    labels = ", ".join(job.label for job in jobs if not job.is_up_to_date)
    lines = [f"To build: {labels}." if labels else "Nothing needs a build."]
    return Planned(lines=lines, note=[] if labels else lines, jobs=jobs)


def aggregate(workspace: Workspace, job: Job) -> Started:
    from emolex_tasks.stages.build.pipeline import start_build

    try:
        job.plan = start_build(workspace, job.lang, job.changes).plan.id
        return Started(lines=stage(workspace, "aggregate", job).lines, job=job)
    except TooFewPosts:
        if job.is_window:
            raise TooFewPosts(
                f"these days have too few posts; {_describe_stored(workspace, job.lang)}"
            ) from None
        raise


def stage(workspace: Workspace, name: str, job: Job) -> Report:
    from emolex_tasks.stages.build.pipeline import resume_build, run_stages
    from emolex_tasks.stages.build.wording import describe

    return Report(lines=describe(run_stages(resume_build(workspace, job.plan), name)[name]))


def count_pairs(workspace: Workspace, job: Job, task: int, tasks: int) -> Report:
    """The shards that fall to this one of the lexicon's `tasks`."""
    from emolex_tasks.stages.build import pairs, walk
    from emolex_tasks.stages.build.pipeline import resume_build, run_stages
    from emolex_tasks.stages.build.wording import describe

    build = resume_build(workspace, job.plan)
    run_stages(build, "aggregate")
    shards = pairs.pair_shards(build) if walk.is_needed(build) else 0
    counted = [pairs.count_pairs(build, shard, shards) for shard in range(task, shards, tasks)]
    return Report(lines=[line for result in counted for line in describe(result)])


def publish(workspace: Workspace, job: Job) -> Published:
    from emolex_tasks.stages.build.pipeline import resume_build, run_build

    needs_approval = workspace.settings.airflow.approval
    return _published(
        run_build(resume_build(workspace, job.plan), force=job.force, needs_approval=needs_approval)
    )


def decide(workspace: Workspace, release: Release, refusal: str | None) -> Published:
    """Make a release current, or with a `refusal` keep it held."""
    from emolex_tasks.stages.build import publish as publishing

    result = publishing.decide(workspace, release.lang, release.version, refusal)
    if not refusal and result.status != "current":
        raise UserError(
            f"release {release.version} cannot be made current: {result.reason or 'it was rolled back from'}"
        )
    return _published(result)


def _published(result: "results.Published") -> Published:
    from emolex_tasks.stages.build.wording import describe

    lines = describe(result)
    summary = f"Release {result.version} has {result.entries:,} entries. {lines[-1]}"
    note = [] if result.status == "waiting" else [summary]  # `approve` tells what becomes of it
    return Published(lines=lines, note=note, release=Release.model_validate(result, from_attributes=True))
