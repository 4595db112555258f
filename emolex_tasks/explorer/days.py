"""Posts per local day, and the days that have none."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from emolex_tasks.analysis.posts import periods
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, read_manifest
from emolex_tasks.corpus.store import read_slice

DAY = timedelta(days=1)
_QUARTER_HOUR = 900 * 10**6  # in microseconds; every time zone's days begin on one


@dataclass(frozen=True)
class Gap:
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True)
class Days:
    posts: dict[date, int]  # in order, and only the days that have any
    undated: int
    timezone: str

    @cached_property
    def gaps(self) -> list[Gap]:
        """Between the first day with posts and the last."""
        return [Gap(a + DAY, b - DAY) for a, b in pairwise(self.posts) if b - a > DAY]

    @cached_property
    def years(self) -> Counter[int]:
        years: Counter[int] = Counter()
        for day, posts in self.posts.items():
            years[day.year] += posts
        return years

    def most_in(self, year: int) -> int:
        return max((posts for day, posts in self.posts.items() if day.year == year), default=0)

    def gaps_in(self, year: int) -> list[Gap]:
        """Longest first, and cut at the ends of the year."""
        start, end = date(year, 1, 1), date(year, 12, 31)
        inside = [Gap(max(gap.first, start), min(gap.last, end)) for gap in self.gaps]
        return sorted((gap for gap in inside if gap.days > 0), key=lambda gap: -gap.days)


def count_days(workspace: Workspace, lang: str) -> Days:
    slices, timezone = read_manifest(workspace).of(lang), workspace.settings.timezone
    posts: Counter[date] = Counter()
    for part in slices:
        if part.first:
            posts.update(_slice_days(workspace, part, timezone))
    return Days(dict(sorted(posts.items())), sum(part.posts for part in slices if not part.first), timezone)


@lru_cache(maxsize=4096)
def _slice_days(workspace: Workspace, part: Slice, timezone: str) -> dict[date, int]:
    """Finding a time's local day is slow, so it is done once for each quarter of an hour."""
    micros = read_slice(workspace, part, ["time"])["time"].cast(pa.int64()).to_numpy()
    quarters, counts = pa.array(micros // _QUARTER_HOUR).value_counts().flatten()
    starts = pa.array(quarters.to_numpy() * _QUARTER_HOUR, pa.timestamp("us", "UTC"))
    days, which = np.unique(
        periods(starts, "day", timezone).to_numpy(zero_copy_only=False), return_inverse=True
    )
    return dict(zip(days.tolist(), np.bincount(which, counts.to_numpy()).astype(int).tolist(), strict=True))
