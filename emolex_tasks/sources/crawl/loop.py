"""The one crawl loop: which days, which query next, when a query ends, and which posts are kept."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from emolex_tasks.common import storage
from emolex_tasks.sources.crawl.counts import CrawlCounts
from emolex_tasks.sources.crawl.errors import BadQuery, PermanentError, TransientError
from emolex_tasks.sources.crawl.service import ANY_LANGUAGE, PAGE_STEP, Day, Page, Query, Service
from emolex_tasks.sources.crawl.shares import Progress, next_request
from emolex_tasks.sources.crawl.state import State
from emolex_tasks.sources.files.layouts import posts_from_records

MOST_EMPTY_PAGES = 20  # in a row, each with a new cursor
MOST_BAD_QUERIES = 10  # with no good one, the fault is not in the queries
REACH_MARGIN = timedelta(minutes=10)  # a day must stay within reach while it is crawled


@dataclass
class Crawler:
    service: Service
    state: State
    counts: CrawlCounts
    texts: dict[str, list[str]]  # the queries of each language

    def crawl(self, days: list[Day]) -> None:
        # The share depends on the run alone, so calling again after a wait cannot spend the cap twice.
        sharing = min(len(days), self.service.reach_days or len(days))
        allowance = self.service.max_posts // sharing
        for day in days:
            now, reach = datetime.now(UTC), self.service.reach_days
            if day.end > now:
                self.counts.unfinished_days.append(day.local)
            elif reach and day.start < now - timedelta(days=reach) + REACH_MARGIN:
                self.counts.unreachable_days.append(day.local)
            elif allowance < PAGE_STEP:
                raise PermanentError(
                    f"max_posts = {self.service.max_posts} leaves under {PAGE_STEP} posts for each of "
                    f"{sharing} days; raise it or name fewer days"
                )
            else:
                self._crawl_day(day, allowance)

    def _queries(self, day: Day) -> list[Query]:
        """In another order each day, so that a cap too small for all of them favours none."""
        queries = {Query(lang, text) for lang, texts in self.texts.items() for text in texts}
        if not self.service.filters_by_language:
            uses = Counter(query.text for query in queries)
            queries = {
                query if uses[query.text] == 1 else Query(ANY_LANGUAGE, query.text) for query in queries
            }
        return sorted(queries, key=lambda query: storage.fingerprint(day.local, query))

    def _crawl_day(self, day: Day, allowance: int) -> None:
        queries, progress = self._queries(day), self.state.progress(day.local)
        cursors: dict[Query, set[str | None]] = defaultdict(set)
        bad_queries = self.counts.bad_queries
        while request := next_request(queries, progress, allowance, self.service.largest_page):
            query, size = request
            before = progress.get(query, Progress())
            try:
                page = self._fetch(query, day, before.cursor, size)
            except BadQuery as error:
                bad_queries[query.text] = str(error)
                queries.remove(query)
                if not progress and (not queries or len(bad_queries) >= MOST_BAD_QUERIES):
                    raise PermanentError(
                        f"{error} to every query, such as {query.text!r}; check them"
                    ) from None
                continue
            cursors[query].add(before.cursor)
            empty_pages = 0 if page.records else before.empty_pages + 1
            finished = not page.cursor or page.cursor in cursors[query] or empty_pages >= MOST_EMPTY_PAGES
            kept = self._keep(page, query, day)
            taken = len(kept if self.service.counts_only_kept else page.records)
            progress[query] = Progress(
                taken=before.taken + taken,
                cursor=None if finished else page.cursor,
                finished=finished,
                empty_pages=empty_pages,
                skipped=before.skipped + len(page.records) - taken,
            )
            self.state.save_page(day.local, query, progress[query], kept)

    def _fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        def attempt() -> Page:
            try:
                return self.service.fetch(query, day, cursor, size)
            except (KeyError, TypeError, ValueError, AttributeError):
                pass  # not chained: a JSON error carries the whole reply
            raise TransientError(f"the reply from {self.service.client.base_url} is not what its API sends")

        return self.service.client.with_retries(attempt)

    def _keep(self, page: Page, query: Query, day: Day) -> list[dict[str, Any]]:
        service = self.service
        records = [record for record in page.records if not service.reason_to_skip(record)]
        lang = query.lang if service.filters_by_language else None
        posts = posts_from_records(records, service.layout, source=service.name, lang=lang).to_pylist()
        in_day = [post for post in posts if post["time"] and day.start <= post["time"] < day.end]
        kept = [post for post in in_day if service.filters_by_language or post["lang"] in self.texts]
        self.counts.fetched += len(page.records)
        self.counts.drop(
            **Counter(filter(None, map(service.reason_to_skip, page.records))),
            other_day=len(posts) - len(in_day),
            unusable=len(records) - len(posts) + len(in_day) - len(kept),
        )
        return kept
