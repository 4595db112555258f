"""Sharing a day's posts evenly among languages, then among each language's queries."""

from collections import defaultdict
from typing import NamedTuple, TypeVar

from emolex_tasks.sources.crawl.service import PAGE_STEP, Query

MOST_SENT_PER_POST = 10


class Progress(NamedTuple):
    """How far one query has come on one day."""

    taken: int = 0
    cursor: str | None = None
    finished: bool = False
    empty_pages: int = 0  # in a row
    skipped: int = 0  # posts that were sent but are not counted in `taken`

    @property
    def spent(self) -> int:
        """How much of `max_posts` it has used. A query whose posts are all skipped must end too."""
        return max(self.taken, (self.taken + self.skipped) // MOST_SENT_PER_POST)


def next_request(
    queries: list[Query], progress: dict[Query, Progress], allowance: int, largest_page: int
) -> tuple[Query, int] | None:
    """The query that is furthest behind and the size of its next page, or None when the day is done.

    Ties go to the earlier query. What a finished query leaves of its share goes to the others.
    """
    by_language: dict[str, int] = defaultdict(int)
    for query, state in progress.items():
        by_language[query.lang] += state.spent
    unfinished: dict[str, dict[Query, int]] = defaultdict(dict)
    for query in queries:
        if not (state := progress.get(query, Progress())).finished:
            unfinished[query.lang][query] = state.spent
    left = allowance - sum(by_language.values())
    if left < PAGE_STEP or not unfinished:
        return None
    lang, language_share = _furthest_behind({lang: by_language[lang] for lang in unfinished}, left)
    query, share = _furthest_behind(unfinished[lang], language_share)
    return query, max(PAGE_STEP, min(share, left, largest_page) // PAGE_STEP * PAGE_STEP)


Key = TypeVar("Key")


def _furthest_behind(taken: dict[Key, int], left: int) -> tuple[Key, int]:
    """Who has least, and how many more would bring it to an even share."""
    key = min(taken, key=taken.__getitem__)
    return key, min(left, (sum(taken.values()) + left) // len(taken) - taken[key])
