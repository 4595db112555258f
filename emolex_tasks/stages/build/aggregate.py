"""The stage that picks the posts and the candidate words, and counts words with emoticons and seeds."""

from datetime import datetime
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from emolex_tasks.common.errors import TooFewPosts
from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import connect
from emolex_tasks.corpus.manifest import end_times
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.methods.base import Counts
from emolex_tasks.methods.inputs import as_matrix
from emolex_tasks.releases.manifest import Funnel
from emolex_tasks.stages.build import wording
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import save_counts
from emolex_tasks.stages.build.hashtags import count_hashtags
from emolex_tasks.stages.build.names import name_tags
from emolex_tasks.stages.build.results import Aggregated
from emolex_tasks.stages.build.selection import select
from emolex_tasks.text import chinese, slang
from emolex_tasks.text.candidates import eligible, tags_after_merging
from emolex_tasks.text.merges import Merge, Merger
from emolex_tasks.text.tokens import Kind, Tokens

SLANG_POSTS = 300_000  # enough to find what is common; more would only cost time
IN_SAMPLE_POSTS = 5000  # to measure on, when none can be held out


def aggregate(build: Build, folder: Path) -> Aggregated:
    count = {"words": _count_words, "hashtags": count_hashtags}[build.method.needs.counts]
    with connect(build.workspace) as db:
        counted, used, dropped, facts = count(build, db, folder)
    save_counts(counted, folder)
    posts, first, last = _window(build)
    funnel = Funnel(posts=posts, pieces=used + sum(dropped.values()), dropped=dropped, used=used)
    return Aggregated(funnel=funnel, candidates=len(counted.words), first_post=first, last_post=last, **facts)


def _window(build: Build) -> tuple[int, datetime | None, datetime | None]:
    """How many posts the build's window holds, and the first and last of their times."""
    plan = build.plan
    if not plan.settings.is_window:
        ends = end_times(plan.slices)
        return plan.posts, min(ends, default=None), max(ends, default=None)
    posts, ends = 0, []
    for part in plan.slices:
        times = read_slice(build.workspace, part, ["time"])
        for bound, is_inside in ((plan.start, pc.greater_equal), (plan.stop, pc.less)):
            times = times.filter(is_inside(times["time"], bound)) if bound else times
        posts, ends = posts + len(times), [*ends, *pc.min_max(times["time"]).as_py().values()]
    return posts, min(filter(None, ends), default=None), max(filter(None, ends), default=None)


def _count_words(
    build: Build, db: DuckDBPyConnection, folder: Path
) -> tuple[Counts, int, dict[str, int], dict]:
    inputs = build.inputs
    known = slang.merges_for(sorted(inputs.cues), inputs.tokenizer)
    selection = select(build, db, Merger(known))
    raw, facts = selection.used.tokens, selection.used.facts
    if not len(raw):
        raise TooFewPosts(
            f"no {build.plan.lang} post is left for {build.plan.settings.method} "
            f"({wording.reasons(selection.dropped)}); add posts with emoticons or seed words"
        )
    np.save(folder / "distinct.npy", selection.distinct)
    measured = selection.held_out or raw.between(0, IN_SAMPLE_POSTS).compact()
    Pieces(measured, pa.table({"row": np.arange(len(measured))})).save(folder, "measured")

    merges = _merges(build, raw, known)
    tokens = Merger(merges)(raw).compact()
    tags = _tags(build, db, tokens, merges)
    signals = inputs.emoticon_counts | inputs.cues
    reach = as_matrix(signals, [name for name in signals if name in tokens.numbers], len(inputs.scheme))
    if build.method.needs.posts:
        Pieces(tokens, facts.select(["day"])).save(folder, "used")
        # The walk is the paper's, so it sees only the posts that the paper would keep.
        is_plain = ~(facts["has_negation"].to_numpy() | facts["has_adversative"].to_numpy())
        has_signal = tokens.rows_with(tokens.among({*inputs.seeds, *inputs.kept_emoticons}))
        tokens = tokens.take(np.flatnonzero(is_plain & has_signal))

    is_eligible = eligible(tokens, tags, inputs.pack, inputs.listed_words) & ~tokens.among(set(inputs.seeds))
    words = [
        tokens.vocabulary[i]
        for i in counts.candidates(db, tokens, is_eligible, build.plan.settings.min_count)
    ]
    emoticons, seeds = inputs.kept_emoticons, sorted(inputs.seeds)
    vertices = counts.Vertices(
        counts.vertex_counts(tokens, words, counts.MOST_WORDS_PER_POST),
        counts.vertex_counts(tokens, emoticons + seeds),
    )
    together = counts.word_signal_counts(db, vertices)
    unreached = list(compress(inputs.scheme.names, reach.sum(axis=0) == 0))
    return (
        Counts(words, emoticons, seeds, tags, merges, vertices.words, vertices.signals, together),
        len(raw),
        selection.dropped,
        {"unreached": unreached, "is_held_out": selection.held_out is not None},
    )


def _merges(build: Build, tokens: Tokens, known: list[Merge]) -> list[Merge]:
    merges = {*known, *(build.inputs.starter.scorer.merges if build.inputs.starter else ())}
    if build.method.needs.slang and not build.inputs.pack.spaced:
        sample = Merger(sorted(merges))(tokens.between(0, SLANG_POSTS))
        merges.update(
            slang.discover(
                sample, build.inputs.pack, frozenset(build.inputs.cues) | build.inputs.tokenizer.dictionary
            )
        )
    return sorted(merges)


def _tags(build: Build, db: DuckDBPyConnection, tokens: Tokens, merges: list[Merge]) -> dict[str, str]:
    """Parts of speech, for the words that can become entries. A tag belongs to the word, so each is tagged once."""
    is_common = counts.tally(tokens.ids, len(tokens.vocabulary)) >= build.plan.settings.min_count
    words = {*compress(tokens.vocabulary, is_common & (tokens.kinds == Kind.WORD)), *build.inputs.cues}
    if build.inputs.pack.spaced:
        return name_tags(build, db, sorted(words))
    cut = sorted(words.union(*merges).difference(Merger(merges).words))
    return tags_after_merging(dict(zip(cut, chinese.tag_words(cut), strict=True)), merges, build.inputs.pack)
