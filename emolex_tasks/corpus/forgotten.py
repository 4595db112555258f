"""The list that keeps forgotten posts out. It holds only hashes, several for each post."""

from collections.abc import Iterator
from datetime import timedelta
from enum import IntEnum
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.keys import (
    at_clock,
    clock_times,
    keys_at,
    micros_past_minute,
    read_otherwise,
    rezoned,
    text_keys,
    whole_minutes,
)
from emolex_tasks.text.hashing import scramble

# What a spreadsheet writes as question marks when it saves in a local encoding: emoji and invisible marks.
_UNSAVED = r"[?\x{200B}-\x{200D}\x{2600}-\x{27BF}\x{FE0F}\x{10000}-\x{10FFFF}]+"


class Kind(IntEnum):
    """What a hash covers."""

    POST = 0  # the post's own key; the only kind in format 1
    TEXT = 1  # its text, at any time
    MINUTE = 2  # its text and minute
    CLOCK = 3  # its text and the minute on the workspace's clock, which a change of zone leaves as it is


Hashes = list[tuple[Kind, np.ndarray]]


def _text_hashes(texts: pa.ChunkedArray, lost: str = r"\?+") -> np.ndarray:
    """Equal for a text as it was and as a spreadsheet saves it, with an apostrophe before a formula sign."""
    return text_keys(pc.replace_substring_regex(pc.utf8_ltrim(texts, "'"), lost, "?"))


def _at_minute(hashes: np.ndarray, times: pa.ChunkedArray) -> np.ndarray:
    return hashes ^ scramble(whole_minutes(times).cast(pa.int64()).fill_null(1).to_numpy().view(np.uint64))


def _timed(hashes: np.ndarray, times: pa.ChunkedArray, zones: set[str]) -> Hashes:
    clocks = [(Kind.CLOCK, _at_minute(hashes, clock_times(times, zone))) for zone in zones]
    return [(Kind.MINUTE, _at_minute(hashes, times)), *clocks]


def hashes_of_texts(texts: pa.ChunkedArray) -> Hashes:
    return [(Kind.TEXT, _text_hashes(texts)), (Kind.TEXT, _text_hashes(texts, _UNSAVED))]


def hashes_of_posts(posts: pa.Table, zones: set[str]) -> Hashes:
    """`zones` are those in which the posts' times may have been read."""
    return [item for _, text in hashes_of_texts(posts["text"]) for item in _timed(text, posts["time"], zones)]


class Forgotten:
    """Read and change it under the corpus lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._path: Path = workspace.corpus / "forgotten.parquet"
        self._keys = {kind: np.empty(0, np.uint64) for kind in Kind}  # each sorted
        if not self._path.exists():
            return
        try:
            table = pq.ParquetFile(self._path, page_checksum_verification=True).read()
        except PermissionError:
            raise
        except (OSError, pa.ArrowException) as error:
            raise UserError(
                f"{self._path} is damaged; restore it, or delete it to let forgotten posts back in"
            ) from error
        keys = table["key"].to_numpy()
        kinds = table["kind"].to_numpy() if "kind" in table.column_names else np.full(len(keys), Kind.POST)
        self._keys = {kind: np.sort(keys[kinds == kind]) for kind in Kind}

    def __bool__(self) -> bool:
        return any(map(len, self._keys.values()))

    def holds(self, posts: pa.Table, zone: str, format1_zones: set[str]) -> np.ndarray:
        """Which of these posts, read in `zone`, were forgotten."""
        texts, found = _text_hashes(posts["text"]), np.zeros(len(posts), bool)
        for kind, keys in [(Kind.TEXT, texts), *_timed(texts, posts["time"], {zone})]:
            found |= self._has(kind, keys)
        if len(self._keys[Kind.POST]):
            for rows, keys in _format1_keys(posts, zone, format1_zones):
                found[rows] |= self._has(Kind.POST, keys)
        rows, earlier = read_otherwise(posts)
        if len(rows):
            found[rows] |= self.holds(earlier, zone, format1_zones)
        return found

    def _has(self, kind: Kind, keys: np.ndarray) -> np.ndarray:
        if not len(known := self._keys[kind]):
            return np.zeros(len(keys), bool)
        return known[np.searchsorted(known, keys).clip(max=len(known) - 1)] == keys

    def change(self, *, add: Hashes | None = None, remove: Hashes | None = None) -> None:
        for kind, known in self._keys.items():
            more, fewer = ([keys for its, keys in some or [] if its == kind] for some in (add, remove))
            self._keys[kind] = np.setdiff1d(
                np.concatenate([known, *more]), np.concatenate([known[:0], *fewer])
            )
        kinds = np.repeat(np.array(list(self._keys), np.int8), list(map(len, self._keys.values())))
        table = pa.table({"key": np.concatenate(list(self._keys.values())), "kind": kinds})
        with storage.atomic(self._path) as temporary:
            pq.write_table(table, temporary, use_dictionary=["kind"], write_page_checksum=True)


def _format1_keys(posts: pa.Table, zone: str, zones: set[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows, and keys that they may have had. Format 1 hashed the exact time, so each lost second is tried."""
    on_minute = np.flatnonzero(micros_past_minute(posts["time"]) == 0)
    cut = posts["text"].take(on_minute)
    for earlier_zone in zones | {zone}:
        times = rezoned(posts["time"], zone, earlier_zone)
        yield np.arange(len(posts)), keys_at(posts["text"], times)
        # Its reader also lost a clock that had a column of its own.
        midnights = at_clock(pc.floor_temporal(clock_times(times, earlier_zone), unit="day"), earlier_zone)
        yield np.arange(len(posts)), keys_at(posts["text"], midnights)
        for second in range(1, 60):
            yield on_minute, keys_at(cut, pc.add(times.take(on_minute), timedelta(seconds=second)))
