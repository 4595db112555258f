"""Removing posts from the corpus, and remembering to keep them out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import reduce
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import forgotten, overlaps, store
from emolex_tasks.corpus.keys import post_keys
from emolex_tasks.corpus.manifest import read_manifest


@dataclass(frozen=True)
class Selection:
    """The posts that meet every condition given. Texts and ids together are one condition."""

    sources: Sequence[str] = ()  # as they are stored
    first_day: date | None = None
    last_day: date | None = None
    texts: Sequence[str] = ()
    ids: Sequence[str] = ()
    held: pa.Table | None = None  # as `overlaps.OVERLAP`: more posts that count as those of `sources`

    def __post_init__(self) -> None:
        if not (self.is_bounded or self.texts or self.ids):
            raise UserError("say what to forget: --source, --from and --to, --text, --id or --file")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise UserError(f"the range starts on {self.first_day}, after its end on {self.last_day}")
        if rounded := [post_id for post_id in self.ids if "e+" in post_id.lower() and post_id[0].isdigit()]:
            raise UserError(f"a spreadsheet rounded the id {rounded[0]}, so many posts share it; use --text")

    @property
    def is_bounded(self) -> bool:
        return bool(self.sources or self.first_day or self.last_day)


@dataclass(frozen=True)
class Forgot:
    posts: int
    unmatched_texts: int = 0  # given, and the text of no post that was selected
    unmatched_ids: Sequence[str] = ()


def _plain_texts(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the apostrophe that keeps a spreadsheet from running `@name` or `=1` as a formula."""
    return pc.replace_substring_regex(texts, r"^'\s*([=+\-@])", r"\1")


def _plain_ids(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas writes whole numbers as `123.0` in a column that has gaps."""
    return pc.replace_substring_regex(pc.utf8_trim(ids, "' \t"), r"^(\d+)\.0+$", r"\1")


class _Selector:
    """Applies a selection to slice after slice, and notes the texts and ids that it has not met."""

    def __init__(self, selection: Selection, zone: ZoneInfo, shared: pa.Table) -> None:
        self.selection, self.zone = selection, zone
        self.sources = pa.array(selection.sources, pa.string())
        self.unmet_texts = self.texts = pc.unique(_plain_texts(pa.array(selection.texts, pa.string())))
        self.unmet_ids = self.ids = pc.unique(_plain_ids(pa.array(selection.ids, pa.string())))
        if selection.sources:
            shared = shared.filter(pc.is_in(shared["source"], self.sources))
        self.shared = shared if selection.held is None else pa.concat_tables([shared, selection.held])
        self.shared_by_id = self.shared.filter(pc.is_in(_plain_ids(self.shared["source_id"]), self.ids))

    def __call__(self, posts: pa.Table) -> pa.ChunkedArray:
        selection, conditions = self.selection, []
        is_own = pc.is_in(posts["source"], self.sources) if selection.sources else posts["key"].is_valid()
        if selection.sources:
            conditions.append(pc.or_(is_own, pc.is_in(posts["key"], self.shared["key"])))
        if selection.first_day:
            start = datetime.combine(max(selection.first_day, date(1900, 1, 1)), time(), self.zone)
            conditions.append(pc.greater_equal(posts["time"], start))
        if selection.last_day:
            end = datetime.combine(min(selection.last_day, date(9000, 1, 1)), time(), self.zone)
            conditions.append(pc.less(posts["time"], end + timedelta(days=1)))
        if not (selection.texts or selection.ids):
            return reduce(pc.and_, conditions).fill_null(False)
        texts, ids = _plain_texts(posts["text"]), _plain_ids(posts["source_id"])
        # An id means a post only at its own source.
        by_id = pc.or_(
            pc.and_(is_own, pc.is_in(ids, self.ids)), pc.is_in(posts["key"], self.shared_by_id["key"])
        )
        chosen = reduce(pc.and_, conditions, pc.or_(pc.is_in(texts, self.texts), by_id)).fill_null(False)
        elsewhere = self.shared_by_id.filter(pc.is_in(self.shared_by_id["key"], posts["key"].filter(chosen)))
        self.unmet_texts = _without(self.unmet_texts, texts.filter(chosen))
        self.unmet_ids = _without(
            _without(self.unmet_ids, ids.filter(chosen)), _plain_ids(elsewhere["source_id"])
        )
        return chosen


def _without(values: pa.Array, others: pa.ChunkedArray) -> pa.Array:
    return values.filter(pc.invert(pc.is_in(values, others))) if len(others) else values


def stored_sources(workspace: Workspace) -> set[str]:
    """Every source that holds a stored post."""
    columns = [
        store.read_slice(workspace, part, ["source"])["source"].unique()
        for part in read_manifest(workspace).slices
    ]
    columns.append(overlaps.read_overlaps(workspace)["source"].unique())
    return {source for column in columns for source in column.drop_null().to_pylist()}


def stored_among(workspace: Workspace, batches: Iterable[pa.Table]) -> pa.Table:
    """The stored posts that these posts repeat, as `overlaps.OVERLAP`."""
    known, found, claimed = store.known_posts(workspace), [overlaps.OVERLAP.empty_table()], set[int]()
    with store.changing_corpus(workspace) as manifest:
        known.start(manifest)
        for posts in filter(len, batches):
            matches = known.find(posts, post_keys(posts), claimed)
            found.append(overlaps.overlaps_of(posts, matches.posts, matches.sources >= 0))
    return pa.concat_tables(found)


def forget(workspace: Workspace, selection: Selection, *, dry_run: bool = False) -> Forgot:
    """Remove the selected posts, and at once every file that held them.

    Texts that are given with no source or day are kept out at any time, even those that are not stored yet.
    """
    count, hashes = 0, []
    with store.changing_corpus(workspace) as manifest:
        select = _Selector(
            selection, ZoneInfo(workspace.settings.timezone), overlaps.read_overlaps(workspace)
        )
        if selection.texts and not selection.is_bounded:
            hashes += forgotten.hashes_of_texts(pa.chunked_array([select.texts]))
        for part in list(manifest.slices):
            posts = store.read_slice(workspace, part)
            unwanted = select(posts)
            rest = posts.filter(pc.invert(unwanted))
            count += len(posts) - len(rest)
            if len(rest) < len(posts) and not dry_run:
                hashes += forgotten.hashes_of_posts(posts.filter(unwanted), manifest.zones_of(part))
                place = manifest.slices.index(part)
                manifest.slices[place : place + 1] = (
                    [store.write_slice(workspace, manifest, rest, part.zone)] if len(rest) else []
                )
                manifest.note_removal()
        if hashes and not dry_run:
            forgotten.Forgotten(workspace).change(add=hashes)
    if not dry_run:
        _erase_traces(workspace)
    return Forgot(count, len(select.unmet_texts), select.unmet_ids.to_pylist())


def _erase_traces(workspace: Workspace) -> None:
    """Done whether or not posts were removed just now, which finishes the work of a run that was killed."""
    store.sweep(workspace, grace_seconds=0)
    with store.changing_corpus(workspace) as manifest:
        keys = [store.read_slice(workspace, part, ["key"])["key"].to_numpy() for part in manifest.slices]
        overlaps.keep_overlaps(workspace, np.concatenate([np.empty(0, np.uint64), *keys]))


def forget_damaged(workspace: Workspace, *, dry_run: bool = False) -> int:
    """Give up unreadable slices, so that their posts can be imported again. Returns how many posts."""
    lost = 0
    with store.changing_corpus(workspace) as manifest:
        for part in list(manifest.slices):
            try:
                store.read_slice(workspace, part)
            except store.DamagedSlice:
                lost += part.posts
                if not dry_run:
                    manifest.slices.remove(part)
                    manifest.note_removal()
    return lost
