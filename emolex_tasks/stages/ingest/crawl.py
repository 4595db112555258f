"""The crawl stage: fetch days of posts from one source into the corpus."""

import time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal

from filelock import Timeout

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.sources import DatabaseSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.store import add_posts, compact
from emolex_tasks.sources.crawl.bluesky import Bluesky
from emolex_tasks.sources.crawl.counts import CrawlCounts
from emolex_tasks.sources.crawl.errors import RateLimited, TransientError
from emolex_tasks.sources.crawl.loop import Crawler
from emolex_tasks.sources.crawl.mastodon import Mastodon
from emolex_tasks.sources.crawl.service import PAGE_STEP, Day, Service, iso
from emolex_tasks.sources.crawl.state import State
from emolex_tasks.sources.crawl.weibo import Weibo
from emolex_tasks.sources.crawl.x import X
from emolex_tasks.stages.ingest.crawl_log import days_between, describe_days, read_log, write_log
from emolex_tasks.text.packs import search_terms

SERVICES: dict[str, type[Service]] = {service.name: service for service in (Weibo, X, Mastodon, Bluesky)}
BUSY_SECONDS = 60  # how soon to come back while another run is crawling a source


@dataclass
class CrawlResult:
    """`retry` is a transient error and `failed` a permanent one; `skipped` means that no day was in reach."""

    source: str
    days: list[date]
    status: Literal["done", "skipped", "waiting", "retry", "failed"] = "done"
    error: str | None = None
    resume_at: datetime | None = None  # when a waiting source can go on
    counts: CrawlCounts = field(default_factory=CrawlCounts)

    def wait_until(self, moment: float) -> None:
        self.status, self.resume_at = "waiting", datetime.fromtimestamp(int(moment) + 1, UTC)


def crawl_source(
    workspace: Workspace, name: str, first_day: date, last_day: date, *, nightly: bool = False
) -> CrawlResult:
    """Fetch local days, both included. After a wait or an error, the same call goes on where it stopped.

    A `nightly` call also fetches this source's earlier nights that failed or never ran.
    """
    if first_day > last_day:
        raise UserError(f"the crawl starts on {first_day}, after its end on {last_day}")
    if name not in workspace.settings.sources.enabled():
        raise UserError(f"{workspace.settings_file} has no [sources.{name}]")
    result = CrawlResult(name, days_between(first_day, last_day))
    try:
        lock = workspace.lock(f"crawl-{name}").acquire(timeout=1)
    except Timeout:
        result.wait_until(time.time() + BUSY_SECONDS)
        return result
    with lock:
        log = read_log(workspace, name)
        if nightly:
            log.add_nights(first_day, last_day)
            write_log(workspace, name, log)  # before fetching, so that a killed run leaves its days pending
            result.days = log.pending
        _fetch(workspace, result, nightly)
        if result.error:
            log.error, log.failed_at = result.error, datetime.now(UTC)
        elif result.status != "waiting":
            log.record_success(set(result.days) - set(result.counts.unfinished_days))
        write_log(workspace, name, log)
    return result


def _fetch(workspace: Workspace, result: CrawlResult, nightly: bool) -> None:
    """Fills in the result."""
    settings, counts = workspace.settings.sources.enabled()[result.source], result.counts
    try:
        if isinstance(settings, DatabaseSettings):
            from emolex_tasks.stages.ingest.database import fetch_database  # SQLAlchemy is slow to import

            fetch_database(workspace, result.source, settings, result.days, counts)
        else:
            service = SERVICES[result.source](settings)
            if nightly:  # days that `max_posts` has no page for stay pending
                result.days = result.days[-(service.max_posts // PAGE_STEP) :]
            _crawl_service(workspace, service, result.days, counts)
    except RateLimited as limit:
        result.wait_until(limit.until)
    except TransientError as error:
        result.status, result.error = "retry", str(error)
    except UserError as error:
        result.status, result.error = "failed", describe(error)
    else:
        if len(counts.unfinished_days + counts.unreachable_days) == len(result.days):
            result.status = "skipped"
    if counts.stored:
        compact(workspace)


def _crawl_service(workspace: Workspace, service: Service, days: list[date], counts: CrawlCounts) -> None:
    with service.client.session:
        state = State(workspace.crawl / service.name)
        _store_spool(workspace, state, counts)
        counts.recovered = counts.stored + counts.duplicates + counts.forgotten
        service.client.hold_until(state.not_before())
        crawler = Crawler(service, state, counts, _query_texts(workspace, service))
        try:
            crawler.crawl([Day.of(day, workspace.settings.timezone) for day in days])
        finally:
            _store_spool(workspace, state, counts)
            if service.client.not_before > time.time():
                state.save_not_before(service.client.not_before)


def _store_spool(workspace: Workspace, state: State, counts: CrawlCounts) -> None:
    if state.spool.exists():
        counts.add(add_posts(workspace, state.spooled_posts()))
        state.clear_spool()


def _query_texts(workspace: Workspace, service: Service) -> dict[str, list[str]]:
    own = service.settings
    languages = own.languages or own.queries or service.default_languages or workspace.settings.languages
    if not languages:
        raise UserError(f'no language to ask for; add languages = ["en"] under [sources.{service.name}]')
    return {
        lang: own.queries.get(lang) or list(filter(None, map(service.search_text, search_terms(lang))))
        for lang in languages
    }


_REASONS = {
    "recovered": "recovered from an interrupted run",
    "duplicates": "already stored",
    "forgotten": "forgotten earlier",
    "bot": "by bots",
    "not_indexable": "by authors who do not allow indexing",
    "other_day": "from other days",
    "unusable": "with no text or in other languages",
    "no_text": "with no text",
    "too_long": "too long",
    "other_language": "in other languages",
}


def describe_crawl(result: CrawlResult) -> list[str]:
    """A few lines for a task's log. The cause of a failure is the last."""
    counts = result.counts
    others = {
        name: getattr(counts, name) for name in ("recovered", "duplicates", "forgotten")
    } | counts.dropped
    details = "".join(f", {n:,} {_REASONS.get(reason, reason)}" for reason, n in others.items() if n)
    lines = [
        f"{counts.fetched:,} fetched for {describe_days(result.days)}, {counts.stored:,} stored{details}"
    ]
    for days, what in (
        (counts.unfinished_days, "not crawled: not over yet"),
        (counts.unreachable_days, "not crawled: older than this search reaches"),
        (counts.changed_days, "read again, because rows arrived late or changed"),
    ):
        if days:
            lines.append(f"{describe_days(days)} {what}")
    if counts.bad_queries:
        text, cause = next(iter(counts.bad_queries.items()))
        lines.append(f"queries left out: {len(counts.bad_queries)}, such as {text!r} ({cause})")
    if result.resume_at:
        lines.append(f"waiting until {iso(result.resume_at)}")
    if result.error:
        lines.append(f"stopped: {result.error}")
    return [f"{result.source}: {line}" for line in lines]
