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
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import SLICE_POSTS, Manifest, Slice, changing_manifest, read_manifest
from emolex_tasks.corpus.schema import POST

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


def post_keys(posts: pa.Table) -> np.ndarray:
    """Each post's identity: XXH3 of `<microseconds since 1970, or nothing>|<text>`."""
    micros = posts["time"].cast(pa.int64()).cast(pa.string()).fill_null("")
    joined = pc.binary_join_element_wise(micros, posts["text"], "|").cast(pa.binary())
    return np.fromiter(map(xxh3_64_intdigest, joined.to_pylist()), np.uint64, len(posts))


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
        if part not in read_manifest(workspace).slices:
            raise UserError(f"posts were removed from {path} while it was in use; run this again") from error
        raise DamagedSlice(
            f"{path} is {'damaged' if path.exists() else 'missing'}; restore it from a backup, "
            "or run `emolex forget --damaged` and import your files again"
        ) from error
    return table


def write_slice(
    workspace: Workspace, manifest: Manifest, posts: pa.Table, parts: Sequence[Slice] = ()
) -> Slice:
    """Write posts of one language, all dated or all undated. The caller lists the slice in the manifest."""
    first, last = _span(posts)
    part = Slice(
        # Names sort in the order of writing, whatever the random end.
        name=f"{manifest.revision:06}-{len(manifest.slices):04}-{uuid.uuid4().hex[:8]}",
        lang=posts["lang"][0].as_py(),
        posts=len(posts),
        first=first,
        last=last,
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


def _span(posts: pa.Table) -> tuple[datetime | None, datetime | None]:
    span = pc.min_max(posts["time"]).as_py()
    return span["min"], span["max"]


def forgotten_file(workspace: Workspace) -> Path:
    """The keys of forgotten posts; `named` marks those that were picked out one by one."""
    return workspace.corpus / "forgotten.parquet"


def read_forgotten(workspace: Workspace) -> pa.Table:
    path = forgotten_file(workspace)
    if not path.exists():
        return pa.schema({"key": pa.uint64(), "named": pa.bool_()}).empty_table()
    try:
        return pq.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise UserError(
            f"{path} is damaged; restore it, or delete it to let forgotten posts back in"
        ) from error


def _among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered[np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)] == keys


class KnownKeys:
    """The keys of stored posts, from only those slices that new posts could repeat, each read once."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.clear()

    def clear(self) -> None:
        self.keys = np.empty(0, np.uint64)
        self.slices: set[Slice] = set()

    def add(self, keys: np.ndarray) -> None:
        more = np.sort(keys)
        self.keys = np.insert(self.keys, np.searchsorted(self.keys, more), more)

    def read_near(self, posts: pa.Table, slices: Iterable[Slice]) -> None:
        first, last = _span(posts)

        def is_near(part: Slice) -> bool:
            if part.first is None or part.last is None:
                return posts["time"].null_count > 0
            return first is not None and last is not None and part.first <= last and first <= part.last

        if near := [part for part in slices if is_near(part) and part not in self.slices]:
            self.add(
                np.concatenate([read_slice(self.workspace, part, ["key"])["key"].to_numpy() for part in near])
            )
            self.slices.update(near)


class _Writer:
    """Gathers new posts into slices."""

    def __init__(
        self, workspace: Workspace, manifest: Manifest, known: KnownKeys, kept_out: np.ndarray
    ) -> None:
        self.workspace, self.manifest, self.kept_out = workspace, manifest, np.sort(kept_out)
        self.known = known
        self.waiting: dict[tuple[str, bool], list[pa.Table]] = defaultdict(list)
        self.stored = self.duplicates = self.forgotten = 0

    def add(self, posts: pa.Table) -> None:
        self.known.read_near(posts, self.manifest.slices)
        keys = post_keys(posts)
        distinct, first_rows = np.unique(keys, return_index=True)
        new = ~_among(distinct, self.known.keys)
        barred = new & _among(distinct, self.kept_out)
        new &= ~barred
        self.known.add(distinct[new])
        self.stored += int(new.sum())
        self.forgotten += int(barred.sum())
        self.duplicates += len(keys) - int((new | barred).sum())
        posts = posts.select(POST.names).append_column("key", pa.array(keys)).cast(STORED_POST)
        if new.sum() < len(keys):
            posts = posts.take(np.sort(first_rows[new]))
        for lang in pc.unique(posts["lang"]).to_pylist():
            for dated in (True, False):
                belongs = pc.and_(pc.equal(posts["lang"], lang), pc.equal(posts["time"].is_valid(), dated))
                if count := pc.sum(belongs).as_py():
                    self.waiting[lang, dated].append(posts if count == len(posts) else posts.filter(belongs))
        self.flush(full_only=True)

    def flush(self, *, full_only: bool = False) -> None:
        for tables in filter(None, self.waiting.values()):
            posts = pa.concat_tables(tables)
            while len(posts) and (not full_only or len(posts) >= SLICE_POSTS or posts.nbytes >= SLICE_BYTES):
                self.manifest.slices.append(write_slice(self.workspace, self.manifest, posts[:SLICE_POSTS]))
                self.known.slices.add(self.manifest.slices[-1])
                posts = posts[SLICE_POSTS:]
            tables[:] = [posts]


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
    storage.write_json(path, Manifest().model_dump(mode="json"))


def add_posts(
    workspace: Workspace,
    batches: Iterable[pa.Table],
    *,
    restore: str = "none",
    known: KnownKeys | None = None,
) -> Added:
    """Store the posts that are new: all of them or, if `batches` raises, none. Importers take turns.

    `restore` says which forgotten posts may return: `none`, `all`, or `bulk` for those that were
    forgotten by source or date. `known` carries the keys that were read on to the next call.
    """
    known = known or KnownKeys(workspace)
    with changing_corpus(workspace) as manifest:
        if not known.slices.issubset(manifest.slices):  # posts may have been forgotten meanwhile
            known.clear()
        forgotten = read_forgotten(workspace)
        kept_out = {"none": forgotten, "bulk": forgotten.filter(forgotten["named"]), "all": forgotten[:0]}
        writer = _Writer(workspace, manifest, known, kept_out[restore]["key"].to_numpy())
        try:
            for posts in filter(len, batches):
                writer.add(posts)
            writer.flush()
        except BaseException:
            known.clear()  # it has keys of posts that will not be stored
            raise
    return Added(writer.stored, writer.duplicates, writer.forgotten)


def compact(workspace: Workspace, leave: Container[Slice] = ()) -> int:
    """Join a language's small slices once it has many, keeping row order. Returns how many it made."""
    made = 0
    with changing_corpus(workspace) as manifest:
        small: dict[tuple[str, bool], list[Slice]] = defaultdict(list)
        for part in manifest.slices:
            if part.posts <= SLICE_POSTS // 2 and part not in leave:
                small[part.lang, part.first is None].append(part)
        for group in small.values():
            for run, posts in _runs(workspace, group) if len(group) >= MANY_SMALL_SLICES else []:
                if len(run) < 2:
                    continue
                joined = write_slice(workspace, manifest, posts, run)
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
    """Delete the files that the manifest has not listed for `grace_seconds`. Returns how many."""
    removed = 0
    with changing_corpus(workspace) as manifest:
        live = {part.path(workspace) for part in manifest.slices}
        strays = {
            *workspace.corpus.glob("*/*.parquet"),
            *workspace.corpus.glob(f"{storage.TEMPORARY_PREFIX}*"),
        }
        for path in strays - live:
            with suppress(FileNotFoundError):
                if not grace_seconds or time.time() - path.stat().st_mtime > grace_seconds:
                    path.unlink()
                    removed += 1
    return removed
