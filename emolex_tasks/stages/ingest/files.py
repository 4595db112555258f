"""The ingest stage: files in, posts in the corpus, and an account of every row."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.common.prefetch import one_ahead
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import store
from emolex_tasks.corpus.importer import Importer
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.resources import check_language
from emolex_tasks.sources import languages
from emolex_tasks.sources.files import format1, layouts, opening, tables
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.stages.ingest import inbox
from emolex_tasks.stages.ingest.account import Account, Night, SetAside, describe_account
from emolex_tasks.stages.ingest.archive import Archive
from emolex_tasks.stages.ingest.crawl_log import days_between
from emolex_tasks.text.emoticons import has_emoticon

__all__ = ["FilesRefused", "describe_account", "ingest_files", "ingest_night", "queue_files"]


class FilesRefused(UserError):
    """Some of the files could not be read. The others were imported, as `account` shows."""

    def __init__(self, account: Account) -> None:
        first, *others = account.set_aside
        super().__init__(first.reason + (f" ({len(others)} more were refused too)" if others else ""))
        self.account = account


class _StillGrowing(Exception):
    """The file changed while it was being read."""


def ingest_files(
    workspace: Workspace,
    paths: Iterable[Path | str],
    options: ImportSettings | None = None,
    *,
    restore: bool = False,
) -> Account:
    """Import files, folders and globs. `options` add to the workspace's `[ingest]` settings.

    Forgotten posts come back only with `restore`.
    """
    options = _with_defaults(workspace, options)
    files = opening.expand(paths)
    workspace.create()
    total, importer = Account(), Importer(workspace)
    for path in files:
        try:
            total.add(_import(importer, path, options, restore=restore))
        except BadFile as error:
            total.set_aside.append(_problem(path, error))
    _tidy(workspace, total)
    if total.set_aside:
        raise FilesRefused(total)
    return total


def queue_files(
    workspace: Workspace, paths: Iterable[Path | str], options: ImportSettings | None = None
) -> list[Path]:
    """Have the next `ingest_night` take these files where they are. Fails now if one cannot be opened."""
    options = _with_defaults(workspace, options)
    files = opening.expand(paths)
    for path in files:
        next((batch for batch in _read(path, options) if len(batch.rows)), None)
    with inbox.changing_ledger(workspace.create()) as ledger:
        ledger.queued |= {inbox.key_of(workspace, path): options for path in files}
    return files


def ingest_night(workspace: Workspace, first_day: date | None = None, last_day: date | None = None) -> Night:
    """Take the queued files, what is new in the inbox, and the archive's files for the given days."""
    ends = [day for day in (first_day, last_day) if day]
    days = days_between(ends[0], ends[-1]) if ends else []
    with inbox.changing_ledger(workspace.create()) as ledger:
        archive = Archive.of(workspace)
        by_day = {day: archive.files_of(day) for day in days}
        loose = [*map(workspace.locate, ledger.queued), *inbox.files_of(workspace, workspace.inbox)]
        # What is gone needs no attention. A queued file is reported until the night after.
        present = {inbox.key_of(workspace, path) for path in (*loose, *archive.dated)}
        ledger.seen = {key: seen for key, seen in ledger.seen.items() if key in present}
        due = _due(workspace, ledger, [*loose, *chain.from_iterable(by_day.values())])
        account = _take(workspace, ledger, due)
        without_file = [day for day in days if not by_day[day]]
        missing = {*ledger.missing_days, *archive.expected(without_file)}
        ledger.missing_days = sorted(day for day in missing if archive.dated and not archive.files_of(day))
        ledger.files_without_day = list(map(inbox.storable, archive.undated))
        stored_before = [
            day
            for day, files in by_day.items()
            if files
            and not any(path in due or ledger.seen[inbox.key_of(workspace, path)].reason for path in files)
        ]
    _tidy(workspace, account)
    return Night(
        **vars(account),
        still_set_aside=[file for file in inbox.set_aside_files(workspace) if file not in account.set_aside],
        has_archive=bool(archive.dated or archive.undated),
        days_without_file=without_file,
        days_stored_before=stored_before,
        files_without_day=ledger.files_without_day,
    )


def _due(workspace: Workspace, ledger: inbox.Ledger, files: list[Path]) -> dict[Path, inbox.Stamp | None]:
    """The files that are queued, new or changed, or were set aside under other options."""
    options = storage.fingerprint(_with_defaults(workspace, None).model_dump())
    due = {}
    for path in dict.fromkeys(files):
        key, stamp = inbox.key_of(workspace, path), inbox.stamp_of(path)
        seen = ledger.seen.get(key)
        if (
            key in ledger.queued
            or not seen
            or seen.stamp != stamp
            or (seen.reason and seen.options != options)
        ):
            due[path] = stamp
    return due


def _take(workspace: Workspace, ledger: inbox.Ledger, due: dict[Path, inbox.Stamp | None]) -> Account:
    defaults, growing = _with_defaults(workspace, None), inbox.still_growing(due)
    total, importer = Account(), Importer(workspace)
    for path, stamp in due.items():
        key = inbox.key_of(workspace, path)
        options = ledger.queued.get(key, defaults)
        seen = inbox.Seen(stamp=stamp, options=storage.fingerprint(options.model_dump()))
        try:
            if path in growing:
                raise _StillGrowing
            account = _import(importer, path, options, stamp=stamp)
            if account.empty:
                raise BadFile(f"{path} is empty or has only a header; replace or remove it")
            total.add(account)
        except _StillGrowing:
            total.waiting.append(inbox.storable(path))
            continue
        except BadFile as error:
            total.set_aside.append(_problem(path, error))
            seen.reason = total.set_aside[-1].reason
            if getattr(error.__cause__, "errno", None):
                seen.options = ""  # the system's refusal, not the content: try again each night
        ledger.seen[key] = seen
        ledger.queued.pop(key, None)
    return total


def read_posts(workspace: Workspace, path: Path, options: ImportSettings | None) -> Iterator[pa.Table]:
    """A file's posts as an import would give them to the corpus."""
    return (batch.posts for _, batch in _batches(workspace, path, _with_defaults(workspace, options)))


def _with_defaults(workspace: Workspace, options: ImportSettings | None) -> ImportSettings:
    merged = workspace.settings.ingest.model_copy(
        update=options.model_dump(exclude_none=True) if options else {}
    )
    if merged.lang:
        check_language(merged.lang)
    return merged


def _problem(path: Path, error: BadFile) -> SetAside:
    return SetAside(inbox.storable(path), inbox.storable(describe(error)))


def _tidy(workspace: Workspace, total: Account) -> None:
    # Joining slices changes the corpus, so a night that stored nothing must not do it.
    if total.stored:
        store.compact(workspace)
    store.sweep(workspace)


def _read(path: Path, options: ImportSettings) -> Iterator[tables.PostRows]:
    return tables.read_post_rows(path, **options.model_dump(exclude={"lang"}))


def _batches(
    workspace: Workspace, path: Path, options: ImportSettings
) -> Iterator[tuple[str, layouts.Batch]]:
    zone, source, detect = workspace.settings.timezone, inbox.source_of(workspace, path), languages.Detector()
    was_format1 = bool(read_manifest(workspace).format1_zones)
    for rows in _read(path, options):
        times = rows.times(zone)
        earlier = format1.reading(rows, zone) if was_format1 else None
        yield (
            rows.where,
            layouts.posts_of(rows.rows, rows.layout, times, source, options.lang, detect, earlier),
        )


def _import(
    importer: Importer,
    path: Path,
    options: ImportSettings,
    *,
    restore: bool = False,
    stamp: inbox.Stamp | None = None,
) -> Account:
    """Import all of one file or none of it. With a `stamp`, the file must still have it at the end."""
    account = Account(files=1)

    def batches() -> Iterator[pa.Table]:
        yield from _posts(importer.workspace, path, options, account)
        if stamp and inbox.stamp_of(path) != stamp:
            raise _StillGrowing

    added = importer.add(batches(), restore=restore)
    account.stored = added.stored
    account.empty = [] if account.read else [inbox.storable(path)]
    account.dropped.update(duplicate=added.duplicates, forgotten=added.forgotten)
    return account


def _posts(workspace: Workspace, path: Path, options: ImportSettings, account: Account) -> Iterator[pa.Table]:
    """The file's posts. On the way, fills in the account and writes the rejects file."""
    zone, name = ZoneInfo(workspace.settings.timezone), inbox.storable(path.name)
    rejects_file = workspace.home / "rejects" / f"{name[:50]}.{storage.fingerprint(path)[:8]}.csv"
    storage.remove(rejects_file)
    with ExitStack() as stack:
        rejects: Any = None
        first_reject = ""
        for where, batch in one_ahead(_batches(workspace, path, options)):
            if batch.rejects and rejects is None:
                temporary = stack.enter_context(storage.atomic(rejects_file, durable=False))
                rejects = csv.writer(
                    stack.enter_context(temporary.open("w", encoding="utf-8-sig", newline=""))
                )
                rejects.writerow(["file", "line", "cause"])
                account.rejects.append(inbox.storable(rejects_file))
                first_reject = "{}, line {}: {}".format(where, *batch.rejects[0])
            for line, cause in batch.rejects:
                rejects.writerow([inbox.storable(where), line, cause])
            account.add(_account_of(batch, zone))
            yield batch.posts
        if account.read and account.dropped["unreadable"] == account.read:
            raise BadFile(f"{first_reject}; no row of the file could be read")


def _account_of(batch: layouts.Batch, zone: ZoneInfo) -> Account:
    posts = batch.posts
    return Account(
        read=len(posts) + sum(batch.dropped.values()),
        undated=posts["time"].null_count,
        reposts=pc.sum(posts["is_repost"]).as_py() or 0,
        with_emoticon=sum(has_emoticon(texts).true_count for texts in posts["text"].chunks),
        dropped=Counter(batch.dropped),
        languages=Counter(
            {row["values"]: row["counts"] for row in pc.value_counts(posts["lang"]).to_pylist()}
        ),
        other_languages=Counter(batch.foreign),
        days=[time.astimezone(zone).date() for time in pc.min_max(posts["time"]).as_py().values() if time],
    )
