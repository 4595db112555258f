"""The ingest stage: files in, posts in the corpus, and an account of every row."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import forget, store
from emolex_tasks.corpus.importer import Importer
from emolex_tasks.resources import check_language
from emolex_tasks.sources import languages
from emolex_tasks.sources.files import layouts, opening, tables
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.stages.ingest import inbox
from emolex_tasks.stages.ingest.account import Account, Tally, describe_account
from emolex_tasks.text.emoticons import has_emoticon

__all__ = ["FilesRefused", "describe_account", "ingest_files", "ingest_night", "problems", "queue_files"]

Item = TypeVar("Item")


class FilesRefused(UserError):
    """Some of the files could not be read. The others were imported, as `account` shows."""

    def __init__(self, account: Account) -> None:
        first, *others = account["set_aside"]
        super().__init__(first["reason"] + (f" ({len(others)} more were refused too)" if others else ""))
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

    Naming a file brings back posts that were forgotten by source or date; `restore` brings back all.
    """
    options = _with_defaults(workspace, options)
    files = opening.expand(paths)
    workspace.create()
    total, importer = Tally(), Importer(workspace)
    for path in files:
        try:
            total.add(_import(importer, path, options, "all" if restore else "bulk"))
        except BadFile as error:
            total.set_aside.append(_problem(path, error))
    _tidy(workspace, total)
    if total.set_aside:
        raise FilesRefused(total.account())
    return total.account()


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


def ingest_night(
    workspace: Workspace, first_day: date | None = None, last_day: date | None = None
) -> Account:
    """Take the queued files, what is new in `inbox/`, and `archive/<day>.*` for the given days."""
    defaults = _with_defaults(workspace, None)
    total, importer = Tally(), Importer(workspace)
    with inbox.changing_ledger(workspace.create()) as ledger:
        queued = {workspace.home / key: options for key, options in ledger.queued.items()}
        found = [*inbox.inbox_files(workspace), *inbox.archive_files(workspace, first_day, last_day)]
        stamps = {path: inbox.stamp_of(path) for path in [*queued, *found]}
        known = {path: ledger.seen.get(inbox.key_of(workspace, path)) for path in stamps}
        due = {
            path: stamp
            for path, stamp in stamps.items()
            if path in queued or _is_due(known[path], stamp, defaults)
        }
        growing = inbox.still_growing(due)
        # What is gone needs no attention. A queued file is reported until the night after.
        present = {inbox.key_of(workspace, path) for path in stamps}
        ledger.seen = {
            key: seen
            for key, seen in ledger.seen.items()
            if key in present or (key.startswith("archive") and (workspace.home / key).exists())
        }
        for path, stamp in due.items():
            key, options = inbox.key_of(workspace, path), queued.get(path, defaults)
            seen = inbox.Seen(stamp=stamp, options=storage.fingerprint(options.model_dump()))
            try:
                if path in growing:
                    raise _StillGrowing
                total.add(_import(importer, path, options, "bulk" if path in queued else "none", stamp))
            except _StillGrowing:
                total.waiting.append(inbox.storable(path))
                continue
            except BadFile as error:
                total.set_aside.append(_problem(path, error))
                seen.reason = total.set_aside[-1]["reason"]
                if getattr(error.__cause__, "errno", None):
                    seen.options = ""  # the system's refusal, not the content: try again each night
            ledger.seen[key] = seen
            ledger.queued.pop(key, None)
    _tidy(workspace, total)
    return total.account()


def problems(workspace: Workspace) -> list[dict[str, str]]:
    """The files that were set aside and have not changed since, each with its reason."""
    return [
        {"file": str(workspace.home / key), "reason": seen.reason}
        for key, seen in inbox.read_ledger(workspace).seen.items()
        if seen.reason and inbox.stamp_of(workspace.home / key) == seen.stamp
    ]


def forget_damaged(workspace: Workspace, *, dry_run: bool = False) -> int:
    """Give up unreadable slices, and have the next nights read `inbox/` and `archive/` afresh."""
    with inbox.changing_ledger(workspace) as ledger:
        lost = forget.forget_damaged(workspace, dry_run=dry_run)
        if lost and not dry_run:
            ledger.seen = {}
    return lost


def _is_due(seen: inbox.Seen | None, stamp: inbox.Stamp | None, options: ImportSettings) -> bool:
    if seen is None or seen.stamp != stamp:
        return True
    return seen.reason is not None and seen.options != storage.fingerprint(options.model_dump())


def _with_defaults(workspace: Workspace, options: ImportSettings | None) -> ImportSettings:
    merged = workspace.settings.ingest.model_copy(
        update=options.model_dump(exclude_none=True) if options else {}
    )
    if merged.lang:
        check_language(merged.lang)
    return merged


def _problem(path: Path, error: BadFile) -> dict[str, str]:
    return {"file": inbox.storable(path), "reason": inbox.storable(describe(error))}


def _tidy(workspace: Workspace, total: Tally) -> None:
    # Joining slices changes the corpus, so a night that stored nothing must not do it.
    if total.stored:
        store.compact(workspace)
    store.sweep(workspace)


def _read(path: Path, options: ImportSettings) -> Iterator[tables.PostRows]:
    return tables.read_post_rows(path, **options.model_dump(exclude={"lang"}))


def _import(
    importer: Importer, path: Path, options: ImportSettings, restore: str, stamp: inbox.Stamp | None = None
) -> Tally:
    """Import all of one file or none of it. With a `stamp`, the file must still have it at the end."""
    tally = Tally(files=1)

    def batches() -> Iterator[pa.Table]:
        yield from _posts(importer.workspace, path, options, tally)
        if stamp and inbox.stamp_of(path) != stamp:
            raise _StillGrowing

    added = importer.add(batches(), restore)
    tally.stored = added.stored
    tally.dropped.update(duplicate=added.duplicates, forgotten=added.forgotten)
    return tally


def _posts(workspace: Workspace, path: Path, options: ImportSettings, tally: Tally) -> Iterator[pa.Table]:
    """The file's posts. On the way, fills in the tally and writes the rejects file."""
    zone, source, detect = workspace.settings.timezone, inbox.storable(path.name), languages.Detector()
    rejects_file = workspace.home / "rejects" / f"{source[:50]}.{storage.fingerprint(path)[:8]}.csv"
    storage.remove(rejects_file)
    with ExitStack() as stack:
        rejects: Any = None
        first_reject = ""
        batches = (
            (
                rows.where,
                layouts.posts_of(rows.rows, rows.layout, rows.times(zone), source, options.lang, detect),
            )
            for rows in _read(path, options)
        )
        for where, batch in _one_ahead(batches):
            if batch.rejects and rejects is None:
                temporary = stack.enter_context(storage.atomic(rejects_file, durable=False))
                rejects = csv.writer(
                    stack.enter_context(temporary.open("w", encoding="utf-8-sig", newline=""))
                )
                rejects.writerow(["file", "line", "cause"])
                tally.rejects.append(inbox.storable(rejects_file))
                first_reject = "{}, line {}: {}".format(where, *batch.rejects[0])
            for line, cause in batch.rejects:
                rejects.writerow([inbox.storable(where), line, cause])
            tally.add(_tally_of(batch, ZoneInfo(zone)))
            yield batch.posts
        if tally.read and tally.dropped["unreadable"] == tally.read:
            raise BadFile(f"{first_reject}; no row of the file could be read")


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make the next item on another core while this one is being stored."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def _tally_of(batch: layouts.Batch, zone: ZoneInfo) -> Tally:
    posts = batch.posts
    return Tally(
        read=len(posts) + sum(batch.dropped.values()),
        undated=posts["time"].null_count,
        reposts=pc.sum(posts["is_repost"]).as_py() or 0,
        with_emoticon=sum(has_emoticon(texts).true_count for texts in posts["text"].chunks),
        dropped=Counter(batch.dropped),
        languages=Counter(
            {row["values"]: row["counts"] for row in pc.value_counts(posts["lang"]).to_pylist()}
        ),
        other_languages=Counter(batch.foreign),
        days=[
            str(time.astimezone(zone).date()) for time in pc.min_max(posts["time"]).as_py().values() if time
        ],
    )
