"""A few posts that use a word.

There is no index to build or to keep in step. Each slice's stored vocabulary says whether the word is in it,
its tokens say in which posts, and the text comes from the live slice, where a forgotten post no longer is.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import feather

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.text.merges import Merge

MOST_POSTS = 4
MOST_SLICES = 60  # the newest; it bounds the time that an unknown word takes
READABLE_TOKENS = 16
SHOWN_CHARACTERS = 240


@dataclass(frozen=True)
class Examples:
    posts: list[dict[str, Any]]  # text and time
    unsearched: int  # posts that are too old, or not segmented yet


def find_examples(workspace: Workspace, lang: str, term: str, merges: Sequence[Merge] = ()) -> Examples:
    slices = read_manifest(workspace).of(lang)[::-1]
    folders = _token_folders(workspace)
    searched = [part for part in slices if part.name in folders][:MOST_SLICES]
    spellings = [*_spellings(term, merges), [f"#{term}"]]
    posts: dict[str, dict[str, Any]] = {}
    for part in searched:
        # Housekeeping or `forget` may take either file away at any moment.
        with suppress(FileNotFoundError):
            for post in _posts(part.path(workspace), _keys(folders[part.name], spellings)):
                posts.setdefault(post["text"], post)
                if len(posts) == MOST_POSTS:
                    return Examples(list(posts.values()), 0)
    return Examples(list(posts.values()), sum(part.posts for part in set(slices) - set(searched)))


def around(text: str, term: str) -> list[str]:
    """The text near the term, split so that every second part is the term."""
    pattern = re.compile(f"({re.escape(term)})", re.IGNORECASE)
    start = max(found.start() - SHOWN_CHARACTERS // 2, 0) if (found := pattern.search(text)) else 0
    stop = start + SHOWN_CHARACTERS
    return pattern.split("…" * (start > 0) + text[start:stop] + "…" * (stop < len(text)))


def _token_folders(workspace: Workspace) -> dict[str, Path]:
    """By slice. Of a slice that was cut in several ways, the latest."""
    written = {}
    for path in workspace.work.glob("tokens/[0-9]*/"):
        with suppress(FileNotFoundError):
            written[path] = path.stat().st_mtime
    return {path.name.rpartition("-")[0]: path for path in sorted(written, key=written.__getitem__)}


def _spellings(term: str, merges: Sequence[Merge]) -> list[list[str]]:
    """Stored tokens are unmerged, so slang is there as a run of several."""
    return [[term]] + [
        [*head, *tail]
        for left, right in merges
        if left + right == term
        for head in _spellings(left, merges)
        for tail in _spellings(right, merges)
    ]


def _keys(folder: Path, spellings: list[list[str]]) -> np.ndarray:
    """The keys of a few posts of a slice that have the word, those of a readable length first."""
    vocabulary = feather.read_table(folder / "pieces-vocabulary.arrow", ["token"], memory_map=False)["token"]
    runs = [[pc.index(vocabulary, token).as_py() for token in spelling] for spelling in spellings]
    if not (runs := [run for run in runs if min(run) >= 0]):
        return np.zeros(0, np.uint64)
    pieces = feather.read_table(folder / "pieces.arrow", ["post", "tokens"], memory_map=False)
    found = [_pieces_with(batch, run) for batch in pieces.to_batches() for run in runs]
    keys, lengths = map(np.concatenate, zip(*found, strict=True))
    return keys[np.argsort(np.abs(lengths - READABLE_TOKENS), kind="stable")[: 4 * MOST_POSTS]]


def _pieces_with(pieces: pa.RecordBatch, run: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The post and the length of each piece that has this run of tokens."""
    ids, offsets = pieces["tokens"].values.to_numpy(), pieces["tokens"].offsets.to_numpy()
    starts = offsets[0] + np.flatnonzero(ids[offsets[0] : offsets[-1]] == run[0])
    starts = starts[starts + len(run) <= offsets[np.searchsorted(offsets, starts, "right")]]
    for step, token in enumerate(run):
        starts = starts[ids[starts + step] == token]
    rows = np.unique(np.searchsorted(offsets, starts, "right") - 1)
    return pieces["post"].to_numpy()[rows], np.diff(offsets)[rows]


def _posts(path: Path, keys: np.ndarray) -> Iterator[dict[str, Any]]:
    """Reads only the row groups that hold these posts, and no more of them than are asked for."""
    if not len(keys):
        return
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            rows = np.flatnonzero(np.isin(file.read_row_group(group, ["key"])["key"].to_numpy(), keys))
            if len(rows):
                yield from file.read_row_group(group, ["text", "time"]).take(rows).to_pylist()
