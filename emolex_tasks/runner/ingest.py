"""The tasks of `emolex_ingest`."""

from pydantic import TypeAdapter

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.build import stale_jobs
from emolex_tasks.runner.days import windows_over
from emolex_tasks.runner.messages import WHOLE_CORPUS, Crawled, Days, Filtered, Ingested, Report, Window


def describe_days(days: Days, timezone: str) -> Report:
    span = f"Day {days.first}" if days.first == days.last else f"Days {days.first} to {days.last}"
    line = f"{span}, in {timezone}{f', with a lexicon per {days.periods}' * bool(days.periods)}."
    return Report(lines=[line], note=[line])


def crawl(workspace: Workspace, source: str, days: Days) -> Crawled:
    from emolex_tasks.stages.ingest.crawl import crawl_source, describe_crawl

    result = crawl_source(workspace.create(), source, days.first, days.last, nightly=days.kind == "night")
    lines, error = describe_crawl(result), result.error
    if result.status == "skipped" and days.kind == "backfill" and not _has_archive(workspace, days):
        error = "it reaches none of these days"
    return Crawled(
        lines=lines,
        note=lines,
        resume_at=result.resume_at,
        error=error,
        is_transient=result.status == "retry",
    )


def _has_archive(workspace: Workspace, days: Days) -> bool:
    from emolex_tasks.stages.ingest.archive import Archive
    from emolex_tasks.stages.ingest.crawl_log import days_between

    return any(map(Archive.of(workspace).files_of, days_between(days.first, days.last)))


def ingest(workspace: Workspace, days: Days) -> Ingested:
    from emolex_tasks.stages.ingest import account
    from emolex_tasks.stages.ingest.files import ingest_night
    from emolex_tasks.stages.ingest.segment import segment_shards

    night = ingest_night(workspace, days.first, days.last)
    problems = [f"Set aside: {file.reason}" for file in night.set_aside]
    # Only a backfill of the archive alone has failed if it finds no file; periods can be built from stored posts.
    needs_files = days.kind == "backfill" and not days.periods and not workspace.settings.sources.enabled()
    if needs_files and len(night.days_without_file) > (days.last - days.first).days:
        problems.append(account.describe_missing_days(night.days_without_file))
    lines = list(dict.fromkeys([*account.describe_night(night), *problems]))
    return Ingested(lines=lines, note=lines, alerts=problems, shards=segment_shards(workspace))


def segment(workspace: Workspace, shard: int, shards: int) -> Report:
    from emolex_tasks.stages.build.wording import describe
    from emolex_tasks.stages.ingest import segment as stage

    return Report(lines=describe(stage.segment(workspace, shard, shards)))


def filter_posts(workspace: Workspace, days: Days, others_follow: bool) -> Filtered:
    """Also says which windows need a build. While other runs of a backfill follow, the last one says it."""
    from emolex_tasks.stages.build.wording import describe
    from emolex_tasks.stages.ingest import segment as stage

    lines = describe(stage.filter_posts(workspace))
    wanted = set(windows_over(days.first, days.last, days.periods) if days.periods else [WHOLE_CORPUS])
    waiting, stored = workspace.work / "windows.json", TypeAdapter(set[Window])
    with workspace.lock("windows"):
        wanted |= stored.validate_python(storage.read_json(waiting) if waiting.exists() else [])
        if others_follow:
            storage.write_json(waiting, stored.dump_python(wanted, mode="json"))
            due, verdict = {}, "The build is left to the backfill's last runs."
        else:
            due = {
                window: jobs for window in sorted(wanted, key=str) if (jobs := stale_jobs(workspace, window))
            }
            labels = ", ".join(job.label for jobs in due.values() for job in jobs)
            verdict = f"A run of emolex_build follows, for {labels}." if due else "Nothing needs a build."
            storage.remove(waiting)
    return Filtered(lines=[*lines, verdict], note=[verdict], windows=list(due))
