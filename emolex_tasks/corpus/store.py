"""Adding posts to the corpus, each once, and keeping its files few.

Every change writes new files under the corpus lock and then swaps the manifest. A process killed at any
moment therefore leaves either the old corpus or the new one, and at worst files that `sweep` removes.
"""

import os
import time
import uuid
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import forgotten, overlaps
from emolex_tasks.corpus.duplicates import KnownPosts
from emolex_tasks.corpus.keys import KeyIndex, micros_past_minute, post_keys
from emolex_tasks.corpus.manifest import (
    SLICE_POSTS,
    Manifest,
    Slice,
    changing_manifest,
    read_manifest,
    write_manifest,
)
from emolex_tasks.corpus.schema import FORMAT1_TEXT, FORMAT1_TIME, POST

STORED_POST = POST.append(pa.field("key", pa.uint64()))
SLICE_BYTES = 64 * 2**20  # ends a slice of very long posts early
ROW_GROUP_POSTS = 10_000  # so that the explorer can fetch one post without reading its whole slice
MANY_SMALL_SLICES = 12
GRACE_SECONDS = 24 * 3600  # how long a build that is under way can still read a retired slice


class DamagedSlice(UserError):
    """A file of the corpus is missing or cannot be read."""


@dataclass(frozen=True)
class Added:
    stored: int
    duplicates: int
    forgotten: int = 0  # kept out because they were forgotten


def read_slice(workspace: Workspace, part: Slice, columns: Sequence[str] | None = None) -> pa.Table:
    path = part.path(workspace)
    try:
        with path.open("rb") as stream:
            table = pq.ParquetFile(stream, page_checksum_verification=True).read(columns and list(columns))
        if len(table) != part.posts:
            raise OSError("wrong number of posts")
    except (PermissionError, MemoryError):
        raise
    except (OSError, pa.ArrowException, UnicodeError) as error:
        if part.name not in {live.name for live in read_manifest(workspace).slices}:
            raise UserError(f"posts were removed from {path} while it was in use; run this again") from error
        raise DamagedSlice(
            f"{path} is {'damaged' if path.exists() else 'missing'}; restore it from a backup, "
            "or run `emolex forget --damaged` and import your files again"
        ) from error
    return table


def write_slice(
    workspace: Workspace, manifest: Manifest, posts: pa.Table, zone: str | None, parts: Sequence[Slice] = ()
) -> Slice:
    """Write posts of one language, all dated or all undated. The caller lists the slice in the manifest."""
    span = pc.min_max(posts["time"]).as_py()
    part = Slice(
        # Names sort in the order of writing, whatever the random end.
        name=f"{manifest.revision:06}-{len(manifest.slices):04}-{uuid.uuid4().hex[:8]}",
        lang=posts["lang"][0].as_py(),
        posts=len(posts),
        first=span["min"],
        last=span["max"],
        zone=zone,
        parts=tuple(part.name for part in parts),
    )
    with storage.atomic(part.path(workspace)) as temporary:
        pq.write_table(
            posts,
            temporary,
            compression="zstd",
            row_group_size=ROW_GROUP_POSTS,
            use_dictionary=["lang", "source"],
            write_statistics=["time"],
            write_page_checksum=True,
        )
    return part


def known_posts(workspace: Workspace) -> KnownPosts:
    return KnownPosts(lambda part, columns: read_slice(workspace, part, columns), workspace.settings.timezone)


class _Writer:
    """Gathers the new posts of one import into slices."""

    def __init__(self, workspace: Workspace, manifest: Manifest, known: KnownPosts, restore: bool) -> None:
        self.workspace, self.manifest, self.known, self.restore = workspace, manifest, known, restore
        self.kept_out = forgotten.Forgotten(workspace)
        self.restored: forgotten.Hashes = []
        self.keys, self.claimed, self.have_seconds = KeyIndex(), set[int](), False
        self.overlaps = [overlaps.OVERLAP.empty_table()]
        self.repeats = [overlaps.OVERLAP.empty_table()]  # within this import, perhaps under another id
        self.waiting: dict[tuple[str, bool], list[pa.Table]] = defaultdict(list)
        self.written: list[Slice] = []
        self.read = self.forgotten = 0

    def add(self, posts: pa.Table) -> None:
        self.read += len(posts)
        earlier = {name: posts[name] for name in (FORMAT1_TEXT, FORMAT1_TIME) if name in posts.column_names}
        posts = posts.select(POST.names).cast(POST)
        for name, column in {"key": pa.array(post_keys(posts)), **earlier}.items():
            posts = posts.append_column(name, column)
        posts = self._not_forgotten(self._not_stored(posts)).select(STORED_POST.names)
        keys = posts["key"].to_numpy()
        self.keys.add(keys, keys, self.known.source_numbers(posts["source"]))
        self.have_seconds |= bool((micros_past_minute(posts["time"]) > 0).any())
        self._gather(posts)

    def _not_stored(self, posts: pa.Table) -> pa.Table:
        keys, is_first = posts["key"].to_numpy(), np.zeros(len(posts), bool)
        is_first[np.unique(keys, return_index=True)[1]] = True
        is_first &= self.keys.find(keys).sources < 0
        self.repeats.append(overlaps.overlaps_of(posts, keys, ~is_first).drop_null())
        posts = _only(posts, is_first)
        found = self.known.find(posts, posts["key"].to_numpy(), self.claimed)
        is_shared = (found.sources >= 0) & (found.sources != self.known.source_numbers(posts["source"]))
        self.overlaps.append(overlaps.overlaps_of(posts, found.posts, is_shared))
        return _only(posts, found.sources < 0)

    def _not_forgotten(self, posts: pa.Table) -> pa.Table:
        if not (self.kept_out and len(posts)):
            return posts
        barred = self.kept_out.holds(posts, self.known.zone, set(self.manifest.format1_zones))
        if not self.restore:
            self.forgotten += int(barred.sum())
            return _only(posts, ~barred)
        if len(back := posts.filter(barred)):
            self.restored += forgotten.hashes_of_posts(back, {self.known.zone})
            self.restored += [
                *forgotten.hashes_of_texts(back["text"]),
                (forgotten.Kind.POST, back["key"].to_numpy()),
            ]
        return posts

    def _gather(self, posts: pa.Table) -> None:
        for lang in pc.unique(posts["lang"]).to_pylist():
            for dated in (True, False):
                belongs = pc.and_(pc.equal(posts["lang"], lang), pc.equal(posts["time"].is_valid(), dated))
                if count := pc.sum(belongs).as_py():
                    self.waiting[lang, dated].append(posts if count == len(posts) else posts.filter(belongs))
        self.flush(full_only=True)

    def all_overlaps(self) -> pa.Table:
        repeats = pa.concat_tables(self.repeats)
        is_stored = self.keys.find(repeats["key"].to_numpy()).sources >= 0
        return pa.concat_tables([*self.overlaps, repeats.filter(is_stored)])

    def flush(self, *, full_only: bool = False) -> None:
        for tables in filter(None, self.waiting.values()):
            posts = pa.concat_tables(tables)
            while len(posts) and (not full_only or len(posts) >= SLICE_POSTS or posts.nbytes >= SLICE_BYTES):
                part = write_slice(self.workspace, self.manifest, posts[:SLICE_POSTS], self.known.zone)
                self.manifest.slices.append(part)
                self.written.append(part)
                posts = posts[SLICE_POSTS:]
            tables[:] = [posts]


def _only(posts: pa.Table, wanted: np.ndarray) -> pa.Table:
    return posts if wanted.all() else posts.filter(wanted)


@contextmanager
def changing_corpus(workspace: Workspace) -> Iterator[Manifest]:
    """`changing_manifest`, which also removes the slices written for a change that fails."""
    with changing_manifest(workspace) as manifest:
        _ensure_manifest(workspace)
        before = set(manifest.slices)
        try:
            yield manifest
        except BaseException:
            for part in set(manifest.slices) - before:
                storage.remove(part.path(workspace))
            raise


def _ensure_manifest(workspace: Workspace) -> None:
    """The manifest is written before any slice, so slices without one are never mistaken for orphans."""
    path = workspace.corpus / "manifest.json"
    if path.exists():
        return
    if any(workspace.corpus.glob("*/*.parquet")):
        raise UserError(
            f"{path} is missing; restore it from a backup, "
            "or rename its folder to old and run `emolex ingest 'old/*/*.parquet'`"
        )
    write_manifest(workspace, Manifest())


def add_posts(
    workspace: Workspace,
    batches: Iterable[pa.Table],
    *,
    restore: bool = False,
    known: KnownPosts | None = None,
) -> Added:
    """Store the posts that are new: all of them or, if `batches` raises, none. Importers take turns.

    Forgotten posts return only with `restore`. `known` carries the keys that were read on to the next call.
    """
    known = known or known_posts(workspace)
    with changing_corpus(workspace) as manifest:
        known.start(manifest)
        writer = _Writer(workspace, manifest, known, restore)
        for posts in filter(len, batches):
            writer.add(posts)
        writer.flush()
        overlaps.add_overlaps(workspace, writer.all_overlaps())
        if writer.restored:
            writer.kept_out.change(remove=writer.restored)
    known.finish(writer.keys, writer.written, writer.have_seconds)
    stored = sum(part.posts for part in writer.written)
    return Added(stored, writer.read - stored - writer.forgotten, writer.forgotten)


def compact(workspace: Workspace, leave: Container[Slice] = ()) -> int:
    """Join a language's small slices once it has many, keeping row order. Returns how many it made."""
    made = 0
    with changing_corpus(workspace) as manifest:
        small: dict[tuple[str, bool, str | None], list[Slice]] = defaultdict(list)
        for part in manifest.slices:
            if part.posts <= SLICE_POSTS // 2 and part not in leave:
                small[part.lang, part.first is None, part.zone].append(part)
        for group in small.values():
            for run, posts in _runs(workspace, group) if len(group) >= MANY_SMALL_SLICES else []:
                if len(run) < 2:
                    continue
                joined = write_slice(workspace, manifest, posts, run[0].zone, run)
                manifest.slices[manifest.slices.index(run[0])] = joined
                made += 1
                for part in run:
                    os.utime(part.path(workspace))  # its grace period starts now
                retired = set(run)
                manifest.slices = [part for part in manifest.slices if part not in retired]
    return made


def _runs(workspace: Workspace, parts: list[Slice]) -> Iterator[tuple[list[Slice], pa.Table]]:
    """Neighbours that fit into one slice together, with their posts."""
    run: list[Slice] = []
    tables: list[pa.Table] = []
    count = size = 0
    for part in parts:
        table = read_slice(workspace, part)
        if run and (count + len(table) > SLICE_POSTS or size + table.nbytes > SLICE_BYTES):
            yield run, pa.concat_tables(tables)
            run, tables, count, size = [], [], 0, 0
        run.append(part)
        tables.append(table)
        count, size = count + len(table), size + table.nbytes
    yield run, pa.concat_tables(tables)


def sweep(workspace: Workspace, grace_seconds: float = GRACE_SECONDS) -> int:
    """Delete the files that the manifest has not listed for `grace_seconds`. Returns how many.

    A slice that may hold forgotten posts gets no grace.
    """
    removed = 0
    with changing_corpus(workspace) as manifest:
        live = {part.path(workspace) for part in manifest.slices}
        joined = {name for part in manifest.slices for name in part.parts}

        def predates_forgetting(name: str) -> bool:
            revision = name.partition("-")[0]
            return revision.isdigit() and int(revision) < manifest.forgotten_revision and name not in joined

        patterns = ("*/*.parquet", f"{storage.TEMPORARY_PREFIX}*", f"*/{storage.TEMPORARY_PREFIX}*")
        for path in {path for pattern in patterns for path in workspace.corpus.glob(pattern)} - live:
            with suppress(FileNotFoundError):
                if (
                    not grace_seconds
                    or predates_forgetting(path.stem)
                    or time.time() - path.stat().st_mtime > grace_seconds
                ):
                    path.unlink()
                    removed += 1
    return removed
