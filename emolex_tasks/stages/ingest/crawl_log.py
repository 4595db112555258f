"""Per source: which nights are still to be fetched, and the last failure."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.config.settings import read_state
from emolex_tasks.config.workspace import Workspace


class CrawlLog(BaseModel):
    last_night: date | None = None  # the latest day that a nightly run was started for
    pending: list[date] = []  # days up to that one which have not been fetched whole
    error: str | None = None
    failed_at: datetime | None = None

    def add_nights(self, first: date, last: date) -> None:
        """Mark these days as pending, and any between the last nightly run and them."""
        if self.last_night:
            first = min(first, self.last_night + timedelta(days=1))
        self.pending = sorted({*self.pending, *days_between(first, last)})
        self.last_night = max(last, self.last_night or last)

    def record_success(self, days: set[date]) -> None:
        self.pending = sorted(set(self.pending) - days)
        if not self.pending:
            self.error = self.failed_at = None


class SourceFailure(NamedTuple):
    source: str
    error: str
    time: datetime
    days: list[date]  # that the next nightly run will try again


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def _path(workspace: Workspace, source: str) -> Path:
    return workspace.crawl / source / "days.json"


def read_log(workspace: Workspace, source: str) -> CrawlLog:
    return read_state(CrawlLog, _path(workspace, source))


def write_log(workspace: Workspace, source: str, log: CrawlLog) -> None:
    """The caller holds the source's lock."""
    if log != read_log(workspace, source):
        storage.write_json(_path(workspace, source), log.model_dump(mode="json"))


def failed_sources(workspace: Workspace) -> list[SourceFailure]:
    """The configured sources whose last failure has not been made up for."""
    logs = {name: read_log(workspace, name) for name in workspace.settings.sources.enabled()}
    return [
        SourceFailure(name, log.error, log.failed_at, log.pending)
        for name, log in logs.items()
        if log.error and log.failed_at
    ]


def describe_days(days: list[date]) -> str:
    if len(days) <= 2:
        return " and ".join(map(str, days))
    span = f"{days[0]} to {days[-1]}"
    return span if days == days_between(days[0], days[-1]) else f"{len(days)} days from {span}"


def describe_failure(failure: SourceFailure) -> str:
    line = f"The source {failure.source} failed at {failure.time:%Y-%m-%d %H:%M} UTC: {failure.error}"
    if failure.days:
        line += f". The next nightly run tries {describe_days(failure.days)} again"
    return line
