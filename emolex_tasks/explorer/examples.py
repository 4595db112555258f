"""A few posts that use a word.

There is no index to build or to keep in step. Each slice's stored vocabulary says whether the word is in it,
its tokens say in which posts, and the text comes from the live slice, where a forgotten post no longer is.
No release is read, so every release shows the same posts.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import feather

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.text.packs import load_pack

MOST_POSTS = 4
MOST_SLICES = 60  # the newest; it bounds the time that an unknown word takes
READABLE_TOKENS = 16
SHOWN_CHARACTERS = 240

Span = tuple[int, int]


@dataclass(frozen=True)
class Examples:
    posts: list[dict[str, Any]]  # text and time
    unsearched: int  # posts that are too old, or not segmented yet


def find_examples(workspace: Workspace, lang: str, term: str, most: int = MOST_POSTS) -> Examples:
    slices = read_manifest(workspace).of(lang)[::-1]
    folders = _token_folders(workspace)
    searched = [part for part in slices if part.name in folders][:MOST_SLICES]
    spans = _spans(term, spaced=load_pack(lang).spaced)
    posts: dict[str, dict[str, Any]] = {}
    for part in searched:
        for folder in folders[part.name]:
            # Housekeeping or `forget` may take either file away at any moment.
            with suppress(FileNotFoundError):
                for post in _posts(part.path(workspace), _keys(folder, spans)):
                    posts.setdefault(post["text"], post)
                    if len(posts) == most:
                        return Examples(list(posts.values()), 0)
    return Examples(list(posts.values()), sum(part.posts for part in set(slices) - set(searched)))


def bare(term: str) -> str:
    """Without the marks of a hashtag."""
    return term.strip("#") or term


def around(text: str, term: str, width: int = SHOWN_CHARACTERS) -> list[str]:
    """The text near the term, split so that every second part is the term."""
    pattern = re.compile(f"({re.escape(term)})", re.IGNORECASE)
    start = max(found.start() - width // 2, 0) if (found := pattern.search(text)) else 0
    stop = start + width
    return pattern.split("…" * (start > 0) + text[start:stop] + "…" * (stop < len(text)))


def _token_folders(workspace: Workspace) -> dict[str, list[Path]]:
    """By slice. A slice has several if it was cut with several dictionaries."""
    folders = defaultdict(list)
    for path in sorted(workspace.work.glob("tokens/[0-9]*/")):
        folders[path.name.rpartition("-")[0]].append(path)
    return folders


def _spans(term: str, *, spaced: bool) -> dict[str, list[Span]]:
    """Each token that could be a part of the term, with where in the term it would lie.

    Stored tokens are unmerged, so slang or a phrase is there as a run of several.
    """
    units, glue = (bare(term).split(), " ") if spaced else (list(bare(term).replace(" ", "")), "")
    spans = defaultdict(list)
    for start, stop in combinations(range(len(units) + 1), 2):
        spans[glue.join(units[start:stop])].append((start, stop))
    for whole in {term, f"#{bare(term)}", f"#{bare(term)}#"} - spans.keys():
        spans[whole].append((0, len(units)))
    return spans


def _keys(folder: Path, spans: dict[str, list[Span]]) -> np.ndarray:
    """The keys of a few posts of a slice that have the term, those of a readable length first."""
    vocabulary = feather.read_table(folder / "pieces-vocabulary.arrow", ["token"], memory_map=False)["token"]
    numbers = pc.indices_nonzero(pc.is_in(vocabulary, pa.array(spans))).to_pylist()
    steps = sorted((*span, number) for number in numbers for span in spans[vocabulary[number].as_py()])
    end, reached = max(stop for each in spans.values() for _, stop in each), {0}
    for start, stop, _ in steps:
        if start in reached:
            reached.add(stop)
    if not end or end not in reached:
        return np.zeros(0, np.uint64)
    pieces = feather.read_table(folder / "pieces.arrow", ["post", "tokens"], memory_map=False)
    found = [_pieces_with(batch, steps, end) for batch in pieces.to_batches()]
    keys, lengths = map(np.concatenate, zip(*found, strict=True))
    return keys[np.argsort(np.abs(lengths - READABLE_TOKENS), kind="stable")[: 4 * MOST_POSTS]]


def _pieces_with(
    pieces: pa.RecordBatch, steps: list[tuple[int, int, int]], end: int
) -> tuple[np.ndarray, np.ndarray]:
    """The post and the length of each piece in which a run of tokens spells the term.

    A step is a token's span in the term and its number; the steps are sorted.
    """
    ids, offsets = pieces["tokens"].values.to_numpy(), pieces["tokens"].offsets.to_numpy()
    # For each length of the term's start, the positions of the last tokens of the runs that spell it.
    ends: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(0, np.int64))
    for start, stop, token in steps:
        if start:
            following = ends[start] + 1
            following = following[offsets[np.searchsorted(offsets, following)] != following]
            found = following[ids[following] == token]
        else:
            found = offsets[0] + np.flatnonzero(ids[offsets[0] : offsets[-1]] == token)
        ends[stop] = np.union1d(ends[stop], found)
    rows = np.unique(np.searchsorted(offsets, ends[end], "right") - 1)
    return pieces["post"].to_numpy()[rows], np.diff(offsets)[rows]


def _posts(path: Path, keys: np.ndarray) -> Iterator[dict[str, Any]]:
    """Reads only the row groups that hold these posts. Within one, they come in the order of `keys`."""
    if not len(keys):
        return
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            stored = file.read_row_group(group, ["key"])["key"]
            if len(rows := pc.index_in(pa.array(keys), stored).drop_null()):
                yield from file.read_row_group(group, ["text", "time"]).take(rows).to_pylist()
