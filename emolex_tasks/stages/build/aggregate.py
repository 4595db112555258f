"""The stages that count: `aggregate` picks the posts and the candidate words, `count_pairs` counts word pairs."""

import json
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy import sparse

from emolex_tasks.common import storage
from emolex_tasks.common.errors import TooFewPosts
from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import connect
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.stages import housekeeping
from emolex_tasks.stages.build.hashtags import count_hashtags
from emolex_tasks.stages.build.inputs import Build, as_matrix
from emolex_tasks.stages.build.names import name_tags
from emolex_tasks.stages.build.selection import select
from emolex_tasks.stages.cache import Summary, run_step
from emolex_tasks.stages.ingest.segment import shards_for
from emolex_tasks.text import chinese, slang
from emolex_tasks.text.candidates import eligible, tags_after_merging
from emolex_tasks.text.merges import Merge, Merger
from emolex_tasks.text.tokens import Kind, Tokens

SLANG_POSTS = 300_000  # enough to find what is common; more would only cost time
OWN_EXAM_POSTS = 5000


@dataclass(frozen=True)
class Aggregate:
    """What `aggregate` leaves for the later stages."""

    folder: Path
    posts: int  # in the graph
    words: list[str]
    tags: dict[str, str]
    emoticons: list[str]
    seeds: list[str]
    merges: list[Merge]

    @classmethod
    def of(cls, build: Build) -> Self:
        aggregate(build)
        values = storage.read_json(build.folder("aggregate") / "graph.json")
        return cls(build.folder("aggregate"), **values | {"merges": list(map(tuple, values["merges"]))})

    def matrix(self, name: str) -> sparse.csr_array:
        """`words` or `signals` by post, or `word_signals`. The signals are the emoticons, then the seeds."""
        return sparse.load_npz(self.folder / f"{name}.npz")

    def pieces(self, name: str = "used") -> Pieces:
        """The `used` pieces, merged. Unmerged: a sample of them (`own`), or those that it is `measured` on."""
        return Pieces.load(self.folder, name)


def aggregate(build: Build) -> Summary:
    return build.run("aggregate", count_hashtags if build.is_soa else _aggregate)


def _aggregate(build: Build, folder: Path) -> Summary:
    known = slang.merges_for(sorted(build.cues), build.tokenizer)
    with connect(build.workspace) as db:
        selection = select(build, db, Merger(known))
        raw, facts = selection.used.tokens, selection.used.facts
        if not len(raw):
            housekeeping.finish(build)
            raise TooFewPosts(_why_nothing(build, selection.dropped))
        own = raw.between(0, OWN_EXAM_POSTS).compact()
        for name, sample in {"own": own, "measured": selection.held_out or own}.items():
            Pieces(sample, pa.table({"row": np.arange(len(sample))})).save(folder, name)

        merges = _merges(build, raw, known)
        tokens = Merger(merges)(raw).compact()
        tags = _tags(build, db, tokens, merges)
        signals = build.emoticon_counts | build.cues
        reach = as_matrix(signals, [name for name in signals if name in tokens.numbers], len(build.scheme))
        if build.is_refined:
            Pieces(tokens, facts.select(["day"])).save(folder, "used")
            # The walk is the paper's, so it sees only the posts that the paper would keep.
            is_plain = ~(facts["has_negation"].to_numpy() | facts["has_adversative"].to_numpy())
            has_signal = tokens.rows_with(tokens.among({*build.seeds, *build.kept_emoticons}))
            tokens = tokens.take(np.flatnonzero(is_plain & has_signal))
        graph = _count_graph(build, db, tokens, tags, folder)
    (folder / "graph.json").write_text(json.dumps(graph | {"merges": merges, "tags": tags}), "utf-8")

    dropped = selection.dropped
    pieces = len(raw) + sum(dropped.values())
    return {
        "funnel": {"posts": build.plan.posts, "pieces": pieces, "dropped": dropped, "used": len(raw)},
        "unreached": list(compress(build.scheme.names, reach.sum(axis=0) == 0)),
        "is_held_out": selection.held_out is not None,
        "lines": [
            f"In: {build.plan.posts:,} {build.plan.lang} posts, in {pieces:,} pieces.",
            *([f"Dropped: {_reasons(dropped)}."] if dropped else []),
            f"Out: {len(raw):,} pieces, and {len(graph['words']):,} candidate words for the walk.",
        ],
    }


def _merges(build: Build, tokens: Tokens, known: list[Merge]) -> list[Merge]:
    merges = {*known, *(build.starter.scorer.merges if build.starter else ())}
    if build.uses("slang") and not build.pack.spaced:
        sample = Merger(sorted(merges))(tokens.between(0, SLANG_POSTS))
        merges.update(slang.discover(sample, build.pack, frozenset(build.cues) | build.tokenizer.dictionary))
    return sorted(merges)


def _tags(build: Build, db: DuckDBPyConnection, tokens: Tokens, merges: list[Merge]) -> dict[str, str]:
    """Parts of speech, for the words that can become entries. A tag belongs to the word, so each is tagged once."""
    is_common = counts.tally(tokens.ids, len(tokens.vocabulary)) >= build.settings.min_count
    words = {*compress(tokens.vocabulary, is_common & (tokens.kinds == Kind.WORD)), *build.cues}
    if build.pack.spaced:
        return name_tags(build, db, sorted(words))
    cut = sorted(words.union(*merges).difference(Merger(merges).words))
    return tags_after_merging(dict(zip(cut, chinese.tag_words(cut), strict=True)), merges, build.pack)


def _count_graph(
    build: Build, db: DuckDBPyConnection, tokens: Tokens, tags: dict[str, str], folder: Path
) -> dict[str, Any]:
    is_eligible = eligible(tokens, tags, build.pack, build.listed_words) & ~tokens.among(set(build.seeds))
    words = [
        tokens.vocabulary[i] for i in counts.candidates(db, tokens, is_eligible, build.settings.min_count)
    ]
    emoticons, seeds = build.kept_emoticons, sorted(build.seeds)
    vertices = counts.Vertices(
        counts.vertex_counts(tokens, words, counts.MOST_WORDS_PER_POST),
        counts.vertex_counts(tokens, emoticons + seeds),
    )
    for name, matrix in {**vars(vertices), "word_signals": counts.word_signal_counts(db, vertices)}.items():
        sparse.save_npz(folder / f"{name}.npz", matrix, compressed=False)
    return {"posts": len(tokens), "words": words, "emoticons": emoticons, "seeds": seeds}


def _reasons(dropped: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in dropped.items())


def _why_nothing(build: Build, dropped: dict[str, int]) -> str:
    what = f"no {build.plan.lang} post is left for {build.settings.method}"
    return f"{what} ({_reasons(dropped)}); add posts with emoticons or seed words"


def pair_shards(build: Build) -> int:
    if build.is_soa:
        return 1
    posts = min(build.plan.posts, build.settings.max_posts) if build.is_refined else build.plan.posts
    return shards_for(build.workspace, posts)


def pairs_folder(build: Build, shard: int, shards: int) -> Path:
    return build.workspace.work / "count_pairs" / f"{build.folder('aggregate').name}-{shard}-of-{shards}"


def count_pairs(build: Build, shard: int, shards: int) -> Summary:
    def make(folder: Path) -> Summary:
        if build.is_soa:
            return {"pairs": 0, "lines": ["The method soa needs no word pairs."]}
        words = Aggregate.of(build).matrix("words")
        low, high = counts.shard_bounds(words.shape[1], shard, shards)
        with connect(build.workspace) as db:
            pairs = counts.word_pair_counts(db, words, low, high)
        sparse.save_npz(folder / "pairs.npz", pairs, compressed=False)
        line = (
            f"Counted {pairs.nnz:,} word pairs in {words.shape[0]:,} pieces (shard {shard + 1} of {shards})."
        )
        return {"pairs": pairs.nnz, "lines": [line]}

    return run_step(pairs_folder(build, shard, shards), make)


def word_pairs(build: Build, words: int) -> sparse.csr_array:
    """All shards in one matrix, filled in place so that it is never held twice."""
    shards = pair_shards(build)
    total = sum(count_pairs(build, shard, shards)["pairs"] for shard in range(shards))
    index_type = np.int32 if total < 2**31 else np.int64
    data, indices, offsets = np.empty(total), np.empty(total, index_type), [np.zeros(1, index_type)]
    filled = 0
    for shard in range(shards):
        part = sparse.load_npz(pairs_folder(build, shard, shards) / "pairs.npz")
        data[filled : filled + part.nnz], indices[filled : filled + part.nnz] = part.data, part.indices
        offsets.append(part.indptr[1:].astype(index_type) + filled)
        filled += part.nnz
    return sparse.csr_array((data, indices, np.concatenate(offsets)), shape=(words, words))
