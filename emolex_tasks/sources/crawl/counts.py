"""What became of the posts that a source sent."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from emolex_tasks.corpus.store import Added


@dataclass
class CrawlCounts:
    """fetched + recovered = stored + duplicates + forgotten + dropped"""

    fetched: int = 0
    recovered: int = 0  # fetched by an earlier call that crashed before storing them
    stored: int = 0
    duplicates: int = 0
    forgotten: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # by reason
    unfinished_days: list[date] = field(default_factory=list)  # not over yet
    unreachable_days: list[date] = field(default_factory=list)  # older than the service's search reaches
    changed_days: list[date] = field(default_factory=list)  # read again because their rows changed
    bad_queries: dict[str, str] = field(default_factory=dict)  # with the service's answer

    def add(self, added: Added) -> None:
        self.stored += added.stored
        self.duplicates += added.duplicates
        self.forgotten += added.forgotten

    def drop(self, **reasons: int) -> None:
        self.dropped = dict(Counter(self.dropped) + Counter(reasons))
