"""The archive: a folder of files that have their day in their name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Self

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.ingest import inbox

NEAR = timedelta(days=7)

_DAY = (
    r"((?:19|20)\d\d)(?:(\d\d)(\d\d)(?:\d{6}|\d{4}|\d\d)?"  # 20200209, perhaps with the clock
    r"|[-_./年](?:month=)?(\d\d?)[-_./月](?:day=)?(\d\d?)日?)(?!\d)"  # 2020-2-9, or a folder for each part
)
_DAYS = re.compile(rf"(?<!\d){_DAY}(?:[-_ ]*(?:to|~|至|到)?[-_ ]*{_DAY})?")


def days_in(name: str) -> tuple[date, date] | None:
    """The first and last day that a file's name or folders give.

    >>> days_in("weibo_20200209.csv")
    (datetime.date(2020, 2, 9), datetime.date(2020, 2, 9))
    """
    for match in (match for part in (name.rpartition("/")[2], name) for match in _DAYS.finditer(part)):
        numbers = [int(number) for number in match.groups() if number]
        try:
            first, last = sorted((date(*numbers[:3]), date(*numbers[-3:])))
        except ValueError:  # an id that starts like a year
            continue
        return first, last
    return None


@dataclass(frozen=True)
class Archive:
    dated: dict[Path, tuple[date, date]]
    undated: list[Path]

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        folder = workspace.archive
        found = {
            path: days_in("/".join(path.parts[len(folder.parts) :]))
            for path in inbox.files_of(workspace, folder)
        }
        return cls(
            {path: days for path, days in found.items() if days},
            [path for path, days in found.items() if not days],
        )

    def files_of(self, day: date) -> list[Path]:
        return [path for path, (first, last) in self.dated.items() if first <= day <= last]

    def expected(self, days: Iterable[date]) -> list[date]:
        """The days in or near the archive's span. Later nights are not gaps in an archive that has ended."""
        ends = [day for span in self.dated.values() for day in span]
        first, last = min(ends, default=None), max(ends, default=None)
        return [day for day in days if first and last and first - NEAR <= day <= last + NEAR]
