"""Removing posts from the corpus, and remembering to keep them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import reduce
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import store


@dataclass(frozen=True)
class Selection:
    """The posts that meet every condition given. Texts and ids together are one condition."""

    sources: Sequence[str] = ()
    first_day: date | None = None
    last_day: date | None = None
    texts: Sequence[str] = ()
    ids: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (self.sources or self.first_day or self.last_day or self.texts or self.ids):
            raise UserError("say what to forget: --source, --from and --to, --text, --id or --file")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise UserError(f"the range starts on {self.first_day}, after its end on {self.last_day}")

    def mask(self, posts: pa.Table, zone: ZoneInfo) -> pa.ChunkedArray:
        def among(column: str, values: Sequence[str]) -> pa.ChunkedArray:
            return pc.is_in(posts[column], pa.array(values, pa.string()))

        conditions = []
        if self.sources:
            conditions.append(among("source", self.sources))
        if self.first_day:
            start = datetime.combine(max(self.first_day, date(1900, 1, 1)), time(), zone)
            conditions.append(pc.greater_equal(posts["time"], start))
        if self.last_day:
            end = datetime.combine(min(self.last_day, date(9000, 1, 1)) + timedelta(days=1), time(), zone)
            conditions.append(pc.less(posts["time"], end))
        if self.texts or self.ids:
            conditions.append(pc.or_(among("text", self.texts), among("source_id", self.ids)))
        return reduce(pc.and_, conditions).fill_null(False)


def forget(workspace: Workspace, selection: Selection, *, dry_run: bool = False) -> int:
    """Remove the selected posts, and at once every file that held them. Returns how many."""
    zone = ZoneInfo(workspace.settings.timezone)
    keys: list[pa.Array] = []
    with store.changing_corpus(workspace) as manifest:
        for part in list(manifest.slices):
            posts = store.read_slice(workspace, part)
            unwanted = selection.mask(posts, zone)
            if not pc.any(unwanted).as_py():
                continue
            keys += posts["key"].filter(unwanted).chunks
            if not dry_run:
                rest, place = posts.filter(pc.invert(unwanted)), manifest.slices.index(part)
                manifest.slices[place : place + 1] = (
                    [store.write_slice(workspace, manifest, rest)] if len(rest) else []
                )
        if keys and not dry_run:
            _keep_out(workspace, pa.concat_arrays(keys), named=bool(selection.texts or selection.ids))
    if not dry_run:
        store.sweep(workspace, grace_seconds=0)
    return sum(map(len, keys))


def _keep_out(workspace: Workspace, keys: pa.Array, *, named: bool) -> None:
    before = store.read_forgotten(workspace)
    added = pa.table({"key": keys, "named": pa.repeat(named, len(keys))})
    with storage.atomic(store.forgotten_file(workspace)) as temporary:
        pq.write_table(
            pa.concat_tables([before.filter(pc.invert(pc.is_in(before["key"], keys))), added]), temporary
        )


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
    return lost
