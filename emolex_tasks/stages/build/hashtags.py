"""What the stages do for `soa`: `aggregate` counts hashtags by class, and `walk` weighs them."""

from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.common.errors import TooFewPosts
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import connect, query
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of, entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods import soa
from emolex_tasks.stages import housekeeping
from emolex_tasks.stages.build.inputs import Build, Vectors, as_matrix
from emolex_tasks.stages.cache import Summary
from emolex_tasks.text.tokens import Tokens

_COUNTS_FILE = "hashtags.parquet"
# The language's own hashtags step in only where they mark this many times more posts than the English ones.
NATIVE_ADVANTAGE = 100


def count_hashtags(build: Build, folder: Path) -> Summary:
    with connect(build.workspace) as db:
        tokens, dropped = _hashtags_by_post(build, db)
        classes, is_native = _classes_by_post(build, tokens)
        rows = np.flatnonzero(classes.any(axis=1))
        dropped["no_signal"] += len(tokens) - len(rows)
        if not len(rows):
            housekeeping.finish(build)
            raise TooFewPosts(
                f"no {build.plan.lang} post that is not a retweet has a seed hashtag such as #sad; "
                "add such posts, or name other hashtags with --seeds"
            )
        tokens = tokens.take(rows).compact()
        holds = counts.vertex_counts(tokens, tokens.vocabulary)
        together = counts.word_signal_counts(db, counts.Vertices(holds, sparse.csr_array(classes[rows])))

    columns = dict(zip(build.scheme.names, together.toarray().T, strict=True))
    table = pa.table({"term": tokens.vocabulary, "posts": counts.posts_holding(holds), **columns})
    pq.write_table(table, folder / _COUNTS_FILE)
    class_posts = dict(zip(build.scheme.names, classes.sum(axis=0).tolist(), strict=True))
    posts, dropped = build.plan.posts, +dropped
    lines = [f"In: {posts:,} {build.plan.lang} posts."]
    if dropped:
        lines.append(f"Dropped: {', '.join(f'{n:,} {why}' for why, n in dropped.items())}.")
    if is_native:
        lines.append(f"Hardly any has an English seed, so {build.pack.name} emotion hashtags are seeds too.")
    return {
        "funnel": {"posts": posts, "pieces": posts, "dropped": dict(dropped), "used": len(rows)},
        "unreached": [name for name, total in class_posts.items() if not total],
        "is_held_out": False,
        "class_posts": class_posts,
        "native_seeds": is_native,
        "lines": [*lines, f"Out: {len(rows):,} posts with a seed hashtag, and {len(table):,} hashtags."],
    }


def _hashtags_by_post(build: Build, db: DuckDBPyConnection) -> tuple[Tokens, Counter[str]]:
    parts, dropped = [], Counter[str]()
    for part in build.plan.slices:
        tables = {"posts": read_slice(build.workspace, part, ["text", "time", "is_repost"])}
        posts = query(db, "hashtag_posts", tables, start=build.plan.start, stop=build.plan.stop)
        dropped.update(posts["reason"].drop_null().to_pylist())
        tokens = build.tokenizer(posts["text"].drop_null().to_pylist())
        if (is_test := build.quarantine(tokens)).any():
            dropped["test_sentence"] += int(is_test.sum())
            tokens = tokens.take(np.flatnonzero(~is_test))
        parts.append(tokens.only(np.array(list(map(_is_counted, tokens.vocabulary)), bool)).compact())
    return Tokens.concatenate(parts), dropped


def _is_counted(token: str) -> bool:
    return token.startswith("#") and len(token) > 2 and any(map(str.isalpha, token))


def _classes_by_post(build: Build, tokens: Tokens) -> tuple[np.ndarray, bool]:
    """Which classes each post belongs to, and whether that took the language's own hashtags."""

    def marked_by(seeds: Vectors) -> np.ndarray:
        seeds = {"#" + seed.removeprefix("#"): vector for seed, vector in seeds.items()}
        vectors = as_matrix(seeds, list(seeds), len(build.scheme))
        is_major = (vectors == vectors.max(axis=1, keepdims=True)) & (vectors > 0)
        return counts.vertex_counts(tokens, list(seeds)) @ is_major > 0

    if build.settings.seeds:
        return marked_by(build.seeds), False
    seeded = build.scheme if any(emotion.seeds for emotion in build.scheme.emotions) else load_scheme("ucomp")
    english = marked_by(build.one_hot({emotion.name: list(emotion.seeds) for emotion in seeded.emotions}))
    native = marked_by(build.one_hot(build.pack.seeds) | build.one_hot(build.pack.hashtags))
    is_native = bool(native.any(axis=1).sum() > NATIVE_ADVANTAGE * max(english.any(axis=1).sum(), 1))
    return english | (native & is_native), is_native


def weigh_hashtags(build: Build, counted: Summary, folder: Path) -> Summary:
    table = pq.ParquetFile(build.folder("aggregate") / _COUNTS_FILE).read()
    hashtags, posts = table["term"].to_pylist(), table["posts"].to_numpy()
    together = distributions_of(table, build.scheme)
    class_posts = np.array([counted["class_posts"][name] for name in build.scheme.names])
    associations = soa.association(together, posts, class_posts)
    distributions, words = normalise_rows(associations), [hashtag[1:] for hashtag in hashtags]
    entries = entry_table(
        build.scheme,
        words,
        distributions,
        posts,
        [""] * len(words),
        soa.strength(associations, together),
        soa=np.log(associations.max(axis=1)),
    )
    # In a text, a hashtag votes with or without its `#`; but `#not` must not make every "not" vote.
    pack = build.pack
    can_vote = [word not in pack.function_words for word in words]
    terms, weights = [*hashtags, *compress(words, can_vote)], (distributions, distributions[can_vote])
    scorer = Scorer.voting(build.tokenizer, build.scheme, terms, np.vstack(weights))
    no_text, no_numbers = pa.array([], pa.string()), np.zeros(0)
    no_links = pa.table({"term": no_text, "signal": no_text, "posts": no_numbers, "lift": no_numbers})
    Draft(scorer, entries).save(folder, associations=no_links)
    line = f"Out: {len(entries):,} hashtags, each in the class with which it is most strongly associated."
    return {name: counted[name] for name in ("class_posts", "native_seeds")} | {"lines": [line]}
