"""Fetching days from a database, and fetching again any earlier day whose rows have changed."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.common.prefetch import one_ahead
from emolex_tasks.config.settings import read_state
from emolex_tasks.config.sources import DatabaseSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.store import add_posts
from emolex_tasks.sources.crawl.counts import CrawlCounts
from emolex_tasks.sources.crawl.service import Day
from emolex_tasks.sources.databases.connection import database_url, read_only
from emolex_tasks.sources.databases.table import Condition, PostTable, Totals
from emolex_tasks.sources.files.layouts import Batch

COMMIT_ROWS = 1_000_000  # a long backfill is stored in steps of about this size, so that a retry keeps them


class Fetched(BaseModel):
    """For each day that is stored, a fingerprint of its totals. Rows that arrive late change them."""

    days: dict[date, str] = {}
    unsortable: str | None = None


def fetch_database(
    workspace: Workspace, name: str, settings: DatabaseSettings, days: list[date], counts: CrawlCounts
) -> None:
    """Adds to `counts` as it goes. The caller holds the source's lock."""
    path, zone = workspace.crawl / name / "fetched.json", workspace.settings.timezone
    fetched = read_state(Fetched, path)
    covered = [Day.of(day, zone) for day in sorted({*days, *fetched.days})]
    definition = [settings.model_dump(exclude_none=True), zone]

    def fingerprint(totals: Totals) -> str:
        return storage.fingerprint(totals, definition)

    with read_only(database_url(name, settings), workspace.home) as connection:
        table = PostTable(connection, name, settings, zone)
        # Counted before they are read: a row that arrives in between only causes one more read.
        totals = table.totals_by_day(covered)
        due = [day for day in covered if fetched.days.get(day.local) != fingerprint(totals[day.local])]
        for run in _consecutive_runs(due, totals):
            if any(totals[day.local][0] for day in run):
                _store(workspace, table, table.on_days(run[0], run[-1]), counts)
            counts.changed_days += [day.local for day in run if day.local in fetched.days]
            fetched.days |= {day.local: fingerprint(totals[day.local]) for day in run}
            _save(path, fetched)
        others = table.totals(table.unsortable())
        if others[0] and fetched.unsortable != fingerprint(others):
            _store(workspace, table, table.unsortable(), counts, only_days=list(fetched.days))
            # Rows of days that no run has asked for yet must be read again when one does.
            fetched.unsortable = None if counts.dropped.get("other_day") else fingerprint(others)
            _save(path, fetched)


def _consecutive_runs(days: Iterable[Day], totals: dict[date, Totals]) -> Iterator[list[Day]]:
    run: list[Day] = []
    rows = 0
    for day in days:
        if run and (run[-1].end != day.start or rows >= COMMIT_ROWS):
            yield run
            run, rows = [], 0
        run.append(day)
        rows += totals[day.local][0]
    if run:
        yield run


def _store(
    workspace: Workspace,
    table: PostTable,
    condition: Condition,
    counts: CrawlCounts,
    only_days: list[date] | None = None,
) -> None:
    """Store all of these rows or, if the read fails, none."""
    read = CrawlCounts()

    def wanted(batches: Iterable[Batch]) -> Iterator[pa.Table]:
        for batch in batches:
            posts = batch.posts
            if only_days is not None:
                day = posts["time"].cast(pa.timestamp("us", workspace.settings.timezone)).cast(pa.date32())
                posts = posts.filter(pc.is_in(day, pa.array([*only_days, None], pa.date32())))
            read.fetched += len(batch.posts) + sum(batch.dropped.values())
            read.drop(other_day=len(batch.posts) - len(posts), **batch.dropped)
            yield posts

    with closing(table.read(condition)) as batches, closing(one_ahead(batches)) as ahead:
        counts.add(add_posts(workspace, wanted(ahead)))
    counts.fetched += read.fetched
    counts.drop(**read.dropped)


def _save(path: Path, fetched: Fetched) -> None:
    storage.write_json(path, fetched.model_dump(mode="json"))
