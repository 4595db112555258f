"""The stage that counts the word pairs of the walk's graph, in shards that can run side by side."""

from pathlib import Path

import numpy as np
from scipy import sparse

from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import connect
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import load_counts
from emolex_tasks.stages.build.results import PairsCounted
from emolex_tasks.stages.cache import cached
from emolex_tasks.stages.ingest.segment import shards_for


def pair_shards(build: Build) -> int:
    return shards_for(
        build.workspace, min(build.plan.posts, build.method.needs.max_posts or build.plan.posts)
    )


def _folder(build: Build, shard: int, shards: int) -> Path:
    return build.workspace.work / "count_pairs" / f"{build.folder('aggregate').name}-{shard}-of-{shards}"


def count_pairs(build: Build, shard: int, shards: int) -> PairsCounted:
    def make(folder: Path) -> PairsCounted:
        words = load_counts(build).post_words
        with connect(build.workspace) as db:
            pairs = counts.word_pair_counts(db, words, *counts.shard_bounds(words.shape[1], shard, shards))
        sparse.save_npz(folder / "pairs.npz", pairs, compressed=False)
        return PairsCounted(pairs=pairs.nnz)

    return cached(_folder(build, shard, shards), PairsCounted, make)


def word_pairs(build: Build, words: int) -> sparse.csr_array:
    """All shards in one matrix, filled in place so that it is never held twice."""
    shards = pair_shards(build)
    total = sum(count_pairs(build, shard, shards).pairs for shard in range(shards))
    index_type = np.int32 if total < 2**31 else np.int64
    data, indices, offsets = np.empty(total), np.empty(total, index_type), [np.zeros(1, index_type)]
    filled = 0
    for shard in range(shards):
        part = sparse.load_npz(_folder(build, shard, shards) / "pairs.npz")
        data[filled : filled + part.nnz], indices[filled : filled + part.nnz] = part.data, part.indices
        offsets.append(part.indptr[1:].astype(index_type) + filled)
        filled += part.nnz
    return sparse.csr_array((data, indices, np.concatenate(offsets)), shape=(words, words))
