"""Counts hashtags with the emotions that seed hashtags give their posts."""

from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection
from scipy import sparse

from emolex_tasks.common.errors import TooFewPosts
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.methods.base import Counts
from emolex_tasks.methods.inputs import Vectors, as_matrix
from emolex_tasks.stages.build.context import Build
from emolex_tasks.text.tokens import Tokens

# The language's own hashtags step in only where they mark this many times more posts than the English ones.
NATIVE_ADVANTAGE = 100


def count_hashtags(build: Build, db: DuckDBPyConnection, _: Path) -> tuple[Counts, int, dict[str, int], dict]:
    tokens, dropped = _hashtags_by_post(build, db)
    classes, is_native = _classes_by_post(build, tokens)
    rows, names = np.flatnonzero(classes.any(axis=1)), build.inputs.scheme.names
    dropped["no_signal"] += len(tokens) - len(rows)
    if not len(rows):
        raise TooFewPosts(
            f"no {build.plan.lang} post that is not a retweet has a seed hashtag such as #sad; "
            "add such posts, or name other hashtags with --seeds"
        )
    tokens = tokens.take(rows).compact()
    vertices = counts.Vertices(
        counts.vertex_counts(tokens, tokens.vocabulary), sparse.csr_array(classes[rows])
    )
    together = counts.word_signal_counts(db, vertices)
    return (
        Counts(tokens.vocabulary, [], names, {}, [], vertices.words, vertices.signals, together),
        len(rows),
        dict(+dropped),
        {
            "unreached": list(compress(names, classes.sum(axis=0) == 0)),
            "native_seeds": is_native,
            "class_posts": dict(zip(names, classes.sum(axis=0).tolist(), strict=True)),
        },
    )


def _hashtags_by_post(build: Build, db: DuckDBPyConnection) -> tuple[Tokens, Counter[str]]:
    parts, dropped = [], Counter[str]()
    for part in build.plan.slices:
        tables = {"posts": read_slice(build.workspace, part, ["text", "time", "is_repost"])}
        posts = query(db, "hashtag_posts", tables, start=build.plan.start, stop=build.plan.stop)
        dropped.update(posts["reason"].drop_null().to_pylist())
        tokens = build.inputs.tokenizer(posts["text"].drop_null().to_pylist())
        if (is_test := build.inputs.quarantine(tokens)).any():
            dropped["test_sentence"] += int(is_test.sum())
            tokens = tokens.take(np.flatnonzero(~is_test))
        parts.append(tokens.only(np.array(list(map(_is_counted, tokens.vocabulary)), bool)).compact())
    del dropped["outside_window"]  # the funnel starts from the window's posts
    return Tokens.concatenate(parts), dropped


def _is_counted(token: str) -> bool:
    return token.startswith("#") and len(token) > 2 and any(map(str.isalpha, token))


def _classes_by_post(build: Build, tokens: Tokens) -> tuple[np.ndarray, bool]:
    """Which classes each post belongs to, and whether that took the language's own hashtags."""

    def marked_by(seeds: Vectors) -> np.ndarray:
        seeds = {"#" + seed.removeprefix("#"): vector for seed, vector in seeds.items()}
        vectors = as_matrix(seeds, list(seeds), len(build.inputs.scheme))
        is_major = (vectors == vectors.max(axis=1, keepdims=True)) & (vectors > 0)
        return counts.vertex_counts(tokens, list(seeds)) @ is_major > 0

    if build.plan.settings.seeds:
        return marked_by(build.inputs.seeds), False
    seeded = (
        build.inputs.scheme
        if any(emotion.seeds for emotion in build.inputs.scheme.emotions)
        else load_scheme("ucomp")
    )
    english = marked_by(build.inputs.one_hot(seeded.seeds))
    native = marked_by(
        build.inputs.one_hot(build.inputs.pack.seeds) | build.inputs.one_hot(build.inputs.pack.hashtags)
    )
    is_native = bool(native.any(axis=1).sum() > NATIVE_ADVANTAGE * max(english.any(axis=1).sum(), 1))
    return english | (native & is_native), is_native
