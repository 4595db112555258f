"""
### Take in posts

Runs each night for the day that has just ended in the workspace's time zone, and for any night that was missed.

| Task | What it does |
|---|---|
| `crawl` | Fetches the days from each configured source. The run goes on without a source that fails. |
| `ingest` | Stores what is new in `inbox/`, and the days' files from `archive/`, each post once. |
| `segment` | Cuts new posts into words, keeping emoticons whole. |
| `filter` | Marks negated and adversative posts. Updates the asset `corpus` if a lexicon is out of date. |

Trigger it to take in `inbox/` now, or with a first and last day to backfill them in one run.
"""

import os
from datetime import UTC, datetime
from typing import Any

from airflow.sdk import DAG, AssetAlias, CronDataIntervalTimetable, task
from emolex_wiring.common import CORPUS, DEFAULT_ARGS, SETTINGS, mark_run_failed, run_stage
from emolex_wiring.crawling import backfill_goes_on, credentials, settle_crawl, this_run
from emolex_wiring.forms import INGEST_FORM

NIGHTLY = CronDataIntervalTimetable("0 0 * * *", timezone=SETTINGS.timezone)
IF_STALE = AssetAlias("corpus, if a lexicon is out of date")


@task
def crawl() -> None:
    settle_crawl(run_stage("ingest.crawl", credentials(), run=this_run()))


@task(trigger_rule="all_done")
def ingest() -> list[dict[str, int]]:
    return run_stage("ingest.ingest", run=this_run())["shards"]


@task
def segment(shard: int, shards: int) -> None:
    run_stage("ingest.segment", shard=shard, shards=shards)


@task(task_id="filter", outlets=[IF_STALE])
def filter_posts(outlet_events: Any = None) -> None:
    if windows := run_stage("ingest.filter_posts", run=this_run(), others_follow=backfill_goes_on())[
        "windows"
    ]:
        outlet_events[IF_STALE].add(CORPUS, extra={"windows": windows})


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
    crawled, shards = crawl(), ingest()
    crawled >> [shards, mark_run_failed()]
    segment.expand_kwargs(shards) >> filter_posts()
