"""The tasks of `emolex_ingest`. Each imports only its own stage, since each is a new process."""

from datetime import date, datetime
from typing import Any

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import days

Summary = dict[str, Any]

Run = dict[
    str, Any
]  # the trigger form's filled fields, the `moment` that the run stands for, and `is_nightly`


def _days_of(workspace: Workspace, run: Run) -> tuple[date, date]:
    zone = workspace.settings.timezone
    yesterday = days.day_before(datetime.fromisoformat(run["moment"]), zone)
    given = {name: date.fromisoformat(run[name]) for name in ("date_from", "date_to") if name in run}
    last = given.get("date_to", yesterday)
    first = given.get("date_from") or (days.first_missed_day(workspace, last) if run["is_nightly"] else last)
    days.check_days(first, last, zone)
    return first, last


def crawl(workspace: Workspace, run: Run) -> Summary:
    from emolex_tasks.stages.ingest import crawl as stage

    first, last = _days_of(workspace, run)
    names = workspace.create().settings.sources.enabled()
    results = [stage.crawl_source(workspace, name, first, last, nightly=run["is_nightly"]) for name in names]
    span = f"Day {first}" if first == last else f"Days {first} to {last}"
    lines = [line for result in results for line in stage.describe_crawl(result)]
    return {
        **{kind: {r.source: r.error for r in results if r.status == kind} for kind in ("failed", "retry")},
        "resume_at": min((result.resume_at for result in results if result.resume_at), default=None),
        "lines": [f"{span}, in {workspace.settings.timezone}.", *lines],
    }


def ingest(workspace: Workspace, run: Run) -> Summary:
    from emolex_tasks.stages.ingest.files import describe_account, ingest_night
    from emolex_tasks.stages.ingest.segment import segment_shards

    first, last = _days_of(workspace, run)
    account = ingest_night(workspace, first, last)
    if run["is_nightly"]:
        days.note_night(workspace, last)
    count = segment_shards(workspace)
    return {
        "shards": [{"shard": shard, "shards": count} for shard in range(count)],
        "lines": describe_account(account),
    }


def segment(workspace: Workspace, shard: int, shards: int) -> Summary:
    from emolex_tasks.stages.build.wording import describe
    from emolex_tasks.stages.ingest import segment as stage

    return {"lines": describe(stage.segment(workspace, shard, shards))}


def filter_posts(workspace: Workspace, run: Run, others_follow: bool) -> Summary:
    """Also says which `windows` need a build. While other runs of a backfill follow, the last one says it."""
    from emolex_tasks.stages.build.wording import describe
    from emolex_tasks.stages.ingest import segment as stage

    lines = describe(stage.filter_posts(workspace))
    periods = run.get("periods")
    wanted = set(days.windows_over(*_days_of(workspace, run), periods) if periods else [days.WHOLE_CORPUS])
    waiting = workspace.work / "windows.json"
    with workspace.lock("windows"):
        wanted.update(map(tuple, storage.read_json(waiting) if waiting.exists() else []))
        if others_follow:
            storage.write_json(waiting, list(wanted))
            return {"windows": [], "lines": [*lines, "The build is left to the backfill's last runs."]}
        from emolex_tasks.stages.build.pipeline import stale_languages

        stale = [w for w in sorted(wanted, key=str) if stale_languages(workspace, days.as_changes(w))]
        storage.remove(waiting)
    verdict = "The corpus or the settings changed, so a build follows." if stale else "Nothing needs a build."
    return {"windows": stale, "lines": [*lines, verdict]}
