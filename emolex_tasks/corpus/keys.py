"""The 64-bit keys by which a post is known again, and an index of them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from emolex_tasks.corpus.schema import FORMAT1_TEXT, FORMAT1_TIME, TIME

MINUTE = 60_000_000  # in microseconds, the unit of every time here


def text_keys(texts: pa.ChunkedArray) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, texts.cast(pa.binary()).to_pylist()), np.uint64, len(texts))


def keys_at(texts: pa.ChunkedArray, times: pa.ChunkedArray) -> np.ndarray:
    """A post's key is XXH3 of `<microseconds since 1970, or nothing>|<text>`."""
    micros = times.cast(pa.int64()).cast(pa.string()).fill_null("")
    return text_keys(pc.binary_join_element_wise(micros, texts, "|"))


def post_keys(posts: pa.Table) -> np.ndarray:
    return keys_at(posts["text"], posts["time"])


def read_otherwise(posts: pa.Table) -> tuple[np.ndarray, pa.Table]:
    """The rows that format 1 read differently, and their text and time as it read them."""
    if FORMAT1_TEXT not in posts.column_names:
        return np.empty(0, np.intp), posts.slice(0, 0)
    earlier = pa.table({"text": posts[FORMAT1_TEXT], "time": posts[FORMAT1_TIME]})
    same_time = pc.equal(*(table["time"].cast(pa.int64()).fill_null(0) for table in (posts, earlier)))
    rows = np.flatnonzero(~pc.and_(same_time, pc.equal(posts["text"], earlier["text"])).to_numpy())
    return rows, earlier.take(rows)


def whole_minutes(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """The times as a spreadsheet saves them."""
    return pc.floor_temporal(times, unit="minute")


def micros_past_minute(times: pa.ChunkedArray) -> np.ndarray:
    """-1 where there is no time."""
    dated = times.is_valid().to_numpy()
    return np.where(dated, times.cast(pa.int64()).fill_null(0).to_numpy() % MINUTE, -1)


def clock_times(times: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    """What a clock in the zone showed. A file that names no zone has these, whatever zone it is read in."""
    return pc.local_timestamp(times.cast(pa.timestamp("us", zone)))


def at_clock(clocks: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    moments = pc.assume_timezone(clocks, zone, ambiguous="earliest", nonexistent="latest")
    return moments.cast(TIME)


def rezoned(times: pa.ChunkedArray, read_in: str, zone: str) -> pa.ChunkedArray:
    """The times that a file would have given if it had been read in `zone`."""
    return times if read_in == zone else at_clock(clock_times(times, read_in), zone)


class Matches(NamedTuple):
    """For each of some keys, the stored post that it stands for."""

    posts: np.ndarray  # its own key
    sources: np.ndarray  # the number of its source; -1 where there is no such post


class KeyIndex:
    """Sorted runs that are merged as they grow, so that adding keys does not cost a copy of all the others."""

    def __init__(self) -> None:
        self._runs: list[tuple[np.ndarray, ...]] = []

    def add(self, keys: np.ndarray, posts: np.ndarray, sources: np.ndarray) -> None:
        if not len(keys):
            return
        runs: list[tuple[np.ndarray, ...]] = [(keys, posts, sources)]
        while self._runs and len(self._runs[-1][0]) <= sum(len(run[0]) for run in runs):
            runs.insert(0, self._runs.pop())
        order = np.argsort(np.concatenate([run[0] for run in runs]), kind="stable")
        self._runs.append(tuple(np.concatenate(column)[order] for column in zip(*runs, strict=True)))

    def take_over(self, other: "KeyIndex") -> None:
        for run in other._runs:
            self.add(*run)

    def find(self, keys: np.ndarray) -> Matches:
        found = Matches(np.zeros(len(keys), np.uint64), np.full(len(keys), -1, np.int32))
        order = np.argsort(keys)  # searching in order is several times faster
        wanted = keys[order]
        for known, posts, sources in self._runs:
            places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
            hit = known[places] == wanted
            found.posts[order[hit]], found.sources[order[hit]] = posts[places[hit]], sources[places[hit]]
        return found
