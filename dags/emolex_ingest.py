"""
### Take in posts

Runs each night for the day that has just ended in the workspace's time zone, and for any night that was missed.
Trigger it to take in `inbox/` now. **To backfill, trigger it with a first and a last day.**
Each run's note says what it did.

| Task | What it does |
|---|---|
| `plan` | Checks the settings, and fixes the days and the sources. |
| `crawl` | Fetches the days, in one task per source. The run goes on without a source that fails. |
| `all_sources_crawled` | Makes the run red if a source failed. |
| `ingest` | Stores what is new in `inbox/`, and the days' files from `archive/`, each post once. |
| `all_files_read` | Makes the run red if a new file could not be read, or if a backfill found nothing to take. |
| `segment` | Cuts new posts into words, keeping emoticons whole. |
| `filter` | Marks negated and adversative posts. Updates the asset `corpus` if a lexicon is out of date. |
"""

import os
from datetime import UTC, datetime
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, CronDataIntervalTimetable, task
from airflow.sdk.exceptions import AirflowSkipException
from emolex_wiring.assets import CORPUS, IF_STALE
from emolex_wiring.crawling import CrawlOperator
from emolex_wiring.forms import INGEST_FORM
from emolex_wiring.nights import backfill_goes_on, days_of_run
from emolex_wiring.running import DEFAULT_ARGS, Failure, explained, run_stage
from emolex_wiring.settings import SETTINGS
from emolex_wiring.telling import tell

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import ingest as stages
from emolex_tasks.runner.messages import Report

NIGHTLY = CronDataIntervalTimetable("0 0 * * *", timezone=SETTINGS.timezone)


@task
@explained()
def plan() -> list[str]:
    settings = Workspace.at().settings
    tell(stages.describe_days(days_of_run(), settings.timezone))
    return list(settings.sources.enabled())


@task(trigger_rule="all_done")
@explained()
def ingest(sources: list[str] | None, ti: Any = None) -> list[dict[str, int]]:
    if sources is None:
        raise AirflowSkipException("`plan` failed")
    result = run_stage(stages.ingest, days_of_run())
    ti.xcom_push("problems", result.alerts)
    return [{"shard": shard, "shards": result.shards} for shard in range(result.shards)]


@task
def all_files_read(problems: list[str]) -> None:
    if problems:
        tell(Report(lines=problems))
        raise Failure("; ".join(problems))


@task
@explained()
def segment(shard: int, shards: int) -> None:
    run_stage(stages.segment, shard, shards)


@task(task_id="filter", outlets=[IF_STALE], trigger_rule="none_failed_min_one_success")
@explained()
def filter_posts(outlet_events: Any = None) -> None:
    result = run_stage(stages.filter_posts, days_of_run(), others_follow=backfill_goes_on())
    if result.windows:
        outlet_events[IF_STALE].add(CORPUS, extra={"windows": result.xcom()["windows"]})


with DAG(
    "emolex_ingest",
    description="Crawl and import posts, and prepare them for building",
    doc_md=__doc__,
    schedule=None if os.environ.get("EMOLEX_NIGHTLY") == "off" else NIGHTLY,
    start_date=datetime(2000, 1, 1, tzinfo=UTC),
    catchup=False,  # one run takes all the missed nights
    max_active_runs=1,
    params=INGEST_FORM,
    default_args=DEFAULT_ARGS,
    tags={"emolex"},
):
    sources: Any = plan()
    crawled = CrawlOperator.partial(task_id="crawl", map_index_template="{{ task.source }}").expand(
        source=sources
    )
    shards: Any = ingest(sources)
    # Airflow judges a run by its last tasks, so a failure that `ingest` goes on from needs a last task of its own.
    crawled >> [shards, EmptyOperator(task_id="all_sources_crawled")]
    all_files_read(shards["problems"])
    [shards, segment.expand_kwargs(shards)] >> filter_posts()
