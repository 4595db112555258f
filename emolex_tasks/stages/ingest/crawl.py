"""The crawl stage: fetch the given days from every configured source into the corpus."""

import time
from datetime import UTC, date, datetime, timedelta
from typing import Any

from filelock import Timeout

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.store import add_posts, compact
from emolex_tasks.sources.crawl.bluesky import Bluesky
from emolex_tasks.sources.crawl.faults import MustWait, Passing
from emolex_tasks.sources.crawl.loop import Account, Crawler
from emolex_tasks.sources.crawl.mastodon import Mastodon
from emolex_tasks.sources.crawl.service import Day, Service, iso
from emolex_tasks.sources.crawl.state import State
from emolex_tasks.sources.crawl.weibo import Weibo
from emolex_tasks.sources.crawl.x import X
from emolex_tasks.text.packs import search_terms

SERVICES: dict[str, type[Service]] = {service.name: service for service in (Weibo, X, Mastodon, Bluesky)}
BUSY_SECONDS = 60  # how soon to come back while another run is crawling a source


def crawl(workspace: Workspace, first_day: date, last_day: date) -> dict[str, Any]:
    """Crawl local days, both included. Call it again, with the same days, to go on after a wait or fault.

    `failed` and `retry` give the cause for each source with a permanent or a passing fault, and
    `resume_at` the earliest time at which a waiting source can go on.
    """
    if first_day > last_day:
        raise UserError(f"the crawl starts on {first_day}, after its end on {last_day}")
    settings = workspace.settings
    dates = (first_day + timedelta(days=n) for n in range((last_day - first_day).days + 1))
    days = [Day.of(local, settings.timezone) for local in dates]
    result: dict[str, Any] = {"sources": {}, "failed": {}, "retry": {}}
    waits = {}
    for name, source in settings.sources.enabled().items():
        account = Account()
        try:
            _crawl_source(workspace, SERVICES[name](source), days, account)
            status = "skipped" if sum(map(len, account.skipped_days.values())) == len(days) else "done"
        except MustWait as wait:
            status, waits[name] = "waiting", iso(datetime.fromtimestamp(wait.until + 1, UTC))
        except Passing as error:
            status, result["retry"][name] = "retry", str(error)
        except UserError as error:
            status, result["failed"][name] = "failed", describe(error)
        counts = vars(account) | {"dropped": dict(account.dropped)}
        result["sources"][name] = {"status": status, "resume_at": waits.get(name), **counts}
    return result | {"resume_at": min(waits.values(), default=None)}


def _crawl_source(workspace: Workspace, service: Service, days: list[Day], account: Account) -> None:
    try:
        held = workspace.lock(f"crawl-{service.name}").acquire(timeout=1)
    except Timeout:
        raise MustWait(time.time() + BUSY_SECONDS) from None
    with held, service.client.session:
        state = State(workspace.crawl / service.name)
        _store_spool(workspace, state, account)
        account.recovered = account.stored + account.duplicates + account.forgotten
        service.client.hold_until(state.not_before())
        try:
            Crawler(service, state, account, _query_texts(workspace, service)).crawl(days)
        finally:
            _store_spool(workspace, state, account)
            if service.client.not_before > time.time():
                state.save_not_before(service.client.not_before)


def _store_spool(workspace: Workspace, state: State, account: Account) -> None:
    if state.spool.exists():
        added = add_posts(workspace, state.spooled_posts())
        state.clear_spool()
        account.stored += added.stored
        account.duplicates += added.duplicates
        account.forgotten += added.forgotten
        if added.stored:
            compact(workspace)


def _query_texts(workspace: Workspace, service: Service) -> dict[str, list[str]]:
    own = service.settings
    languages = own.languages or own.queries or service.default_languages or workspace.settings.languages
    if not languages:
        raise UserError(f'no language to ask for; add languages = ["en"] under [sources.{service.name}]')
    return {
        lang: own.queries.get(lang) or list(filter(None, map(service.search_text, search_terms(lang))))
        for lang in languages
    }


def describe_crawl(result: dict[str, Any]) -> list[str]:
    lines = []
    for name, source in result["sources"].items():
        counts = {key: source[key] for key in ("recovered", "duplicates", "forgotten")} | source["dropped"]
        details = "".join(f", {n:,} {reason.replace('_', ' ')}" for reason, n in counts.items() if n)
        lines.append(f"{name}: {source['fetched']:,} fetched, {source['stored']:,} stored{details}")
        for reason, days in source["skipped_days"].items():
            span = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
            lines.append(f"{name}: {span} not crawled: {reason}")
        if bad := source["bad_queries"]:
            text, cause = next(iter(bad.items()))
            lines.append(f"{name}: queries left out: {len(bad)}, such as {text!r} ({cause})")
        if source["resume_at"]:
            lines.append(f"{name}: waiting until {source['resume_at']}")
        if source["status"] in ("failed", "retry"):
            lines.append(f"{name}: stopped: {result[source['status']][name]}")
    return lines or ["No source is configured, so nothing was crawled."]
