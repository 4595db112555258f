"""Finding the stored post that an incoming post repeats.

Two posts are the same if they have the same text and time. The time of one post can differ between two
imports in two ways, and both are allowed for: a spreadsheet drops the seconds, and a time with no zone is
read in the workspace's zone, which can be changed.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.corpus.keys import (
    KeyIndex,
    Matches,
    keys_at,
    micros_past_minute,
    post_keys,
    read_otherwise,
    rezoned,
    whole_minutes,
)
from emolex_tasks.corpus.manifest import Manifest, Slice

# By chance one time in 60 is a whole minute. With this share of them, a batch has lost its seconds.
WITHOUT_SECONDS_SHARE = 0.2
WIDEST_ZONE_GAP = timedelta(hours=27)


class KnownPosts:
    """The keys of stored posts, from only those slices that new posts could repeat, each read once."""

    def __init__(self, read: Callable[[Slice, list[str]], pa.Table], zone: str) -> None:
        self._read, self.zone = read, zone
        self._source_numbers: dict[str, int] = {}
        self._forgotten_revision = 0
        self._clear()

    def _clear(self) -> None:
        self._exact, self._exact_slices = KeyIndex(), set[str]()
        # Posts that have seconds, under the key that they would have without them.
        self._by_minute, self._minute_slices = KeyIndex(), set[str]()

    def start(self, manifest: Manifest) -> None:
        """Begin an import. Until `finish`, only the slices that are stored by now are searched."""
        if manifest.forgotten_revision != self._forgotten_revision:
            self._forgotten_revision = manifest.forgotten_revision
            self._clear()
        self._zones = {part: manifest.zones_of(part) for part in manifest.slices}
        for done in (self._exact_slices, self._minute_slices):
            done.update([part.name for part in manifest.slices if part.parts and done.issuperset(part.parts)])

    def finish(self, keys: KeyIndex, slices: list[Slice], have_seconds: bool) -> None:
        """Take in what the import stored, which saves reading it back."""
        self._exact.take_over(keys)
        self._exact_slices.update(part.name for part in slices)
        self._minute_slices.update(part.name for part in slices if not have_seconds)

    def source_numbers(self, sources: pa.ChunkedArray) -> np.ndarray:
        encoded = sources.fill_null("").combine_chunks().dictionary_encode()
        numbers = self._source_numbers
        known = [numbers.setdefault(name, len(numbers)) for name in encoded.dictionary.to_pylist()]
        return np.array(known, np.int32)[encoded.indices.to_numpy()]

    def find(self, posts: pa.Table, keys: np.ndarray, claimed: set[int]) -> Matches:
        """`claimed` gathers the stored posts without seconds that this import has matched; each stands for one."""
        found = self._find(posts, keys, claimed)
        rows, earlier = read_otherwise(posts)
        if (is_new := found.sources[rows] < 0).any():
            rows, earlier = rows[is_new], earlier.filter(is_new)
            found.posts[rows], found.sources[rows] = self._find(earlier, post_keys(earlier), claimed)
        return found

    def _find(self, posts: pa.Table, keys: np.ndarray, claimed: set[int]) -> Matches:
        near = self._near(posts)
        for part in near:
            self._index_exact(part)
        found = self._exact.find(keys)
        if not near:
            return found
        past = micros_past_minute(posts["time"])
        is_new, on_minute = found.sources < 0, past == 0
        rows = np.flatnonzero(is_new & on_minute)
        if len(rows) and on_minute.sum() >= WITHOUT_SECONDS_SHARE * (past >= 0).sum():
            for part in near:
                self._index_by_minute(part)
            found.posts[rows], found.sources[rows] = self._by_minute.find(keys[rows])
        if not (past > 0).any():
            return found
        claimed.update(found.posts[on_minute & ~is_new].tolist())
        rows = np.flatnonzero(is_new & (past > 0))
        timed = posts.select(["text", "time"]).take(rows)
        cut = self._exact.find(keys_at(timed["text"], whole_minutes(timed["time"])))
        hits = np.flatnonzero(cut.sources >= 0)
        for row, post, source in zip(rows[hits], cut.posts[hits].tolist(), cut.sources[hits], strict=True):
            if post not in claimed:
                claimed.add(post)
                found.posts[row], found.sources[row] = post, source
        return found

    def _near(self, posts: pa.Table) -> list[Slice]:
        span = pc.min_max(posts["time"]).as_py()

        def is_near(part: Slice) -> bool:
            if part.first is None or part.last is None:
                return posts["time"].null_count > 0
            margin = timedelta(minutes=1) if self._zones[part] == {self.zone} else WIDEST_ZONE_GAP
            return (
                bool(span["min"]) and part.first - margin <= span["max"] and span["min"] <= part.last + margin
            )

        return list(filter(is_near, self._zones))

    def _index_exact(self, part: Slice) -> None:
        if part.name in self._exact_slices:
            return
        other_zones = self._zones[part] - {self.zone} if part.first else set()
        posts = self._read(part, ["key", "source", *(["text", "time"] if other_zones else [])])
        self._add(self._exact, posts["key"].to_numpy(), posts)
        for times in self._times(posts, other_zones):
            self._add(self._exact, keys_at(posts["text"], times), posts)
        self._exact_slices.add(part.name)

    def _index_by_minute(self, part: Slice) -> None:
        if part.name in self._minute_slices or not part.first:
            return
        posts = self._read(part, ["key", "source", "text", "time"])
        posts = posts.filter(micros_past_minute(posts["time"]) > 0)
        for times in self._times(posts, self._zones[part] | {self.zone}):
            self._add(self._by_minute, keys_at(posts["text"], whole_minutes(times)), posts)
        self._minute_slices.add(part.name)

    def _times(self, posts: pa.Table, zones: set[str]) -> Iterator[pa.ChunkedArray]:
        return (rezoned(posts["time"], zone, self.zone) for zone in zones)

    def _add(self, index: KeyIndex, keys: np.ndarray, posts: pa.Table) -> None:
        index.add(keys, posts["key"].to_numpy(), self.source_numbers(posts["source"]))
