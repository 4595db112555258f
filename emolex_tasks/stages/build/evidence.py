"""The files in which the stages hand on what they computed from the corpus."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from emolex_tasks.common import storage
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.methods.base import Counts, Evidence, Learning
from emolex_tasks.stages.build.context import Build

EMOTICONS_FILE = "emoticons.parquet"
LEARNING_FILE = "learning.json"
_MATRICES = ("post_words", "post_signals", "word_signals")


def save_counts(counts: Counts, folder: Path) -> None:
    for name in _MATRICES:
        sparse.save_npz(folder / f"{name}.npz", getattr(counts, name), compressed=False)
    lists = {name: getattr(counts, name) for name in ("words", "emoticons", "seeds", "tags", "merges")}
    (folder / "counts.json").write_text(json.dumps(lists), "utf-8")


def load_counts(build: Build) -> Counts:
    folder = build.folder("aggregate")
    lists = storage.read_json(folder / "counts.json")
    matrices = {name: sparse.load_npz(folder / f"{name}.npz") for name in _MATRICES}
    return Counts(**lists | matrices | {"merges": list(map(tuple, lists["merges"]))})


def load_evidence(build: Build, *, posts: bool = False, walk_of: str = "") -> Evidence:
    """The counts and what the stages after them have left so far; on request the posts, and one method's walk."""
    emoticons_file, emoticons = build.folder("infer_emoticons") / EMOTICONS_FILE, {}
    if emoticons_file.exists():
        table = pq.ParquetFile(emoticons_file).read()
        distributions = distributions_of(table, build.inputs.scheme)
        emoticons = dict(zip(table["emoticon"].to_pylist(), distributions, strict=True))
    walk_file = build.folder("walk") / f"{walk_of}.npy"
    learning = build.folder("learn_words") / LEARNING_FILE
    return Evidence(
        load_counts(build),
        Pieces.load(build.folder("aggregate"), "used") if posts else None,
        emoticons,
        np.load(walk_file) if walk_file.exists() else None,
        msgspec.json.decode(learning.read_bytes(), type=Learning) if learning.exists() else Learning(),
    )


def associations(counts: Counts, most: int = 8) -> pa.Table:
    """For each word, the signals that it goes with more often than by chance."""
    pairs = sparse.coo_array(counts.word_signals)
    expected = counts.word_posts[pairs.row] * (counts.signal_posts[pairs.col] / max(counts.posts, 1))
    order = np.lexsort((-pairs.data * np.log(pairs.data / expected), pairs.row))
    order = order[(pairs.data[order] > np.maximum(expected[order], 1))]
    rows = pairs.row[order]
    order = order[np.arange(len(order)) - np.searchsorted(rows, rows) < most]
    return pa.table(
        {
            "term": pa.array(counts.words, pa.string()).take(pairs.row[order]),
            "signal": pa.array(counts.emoticons + counts.seeds, pa.string()).take(pairs.col[order]),
            "posts": pairs.data[order],
            "lift": np.round(pairs.data[order] / expected[order], 1),
        }
    )
