"""The stage that turns the walk into the default lexicon. For the papers' methods it only applies overrides."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse
from threadpoolctl import threadpool_limits

from emolex_tasks.lexicon import prior
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of, entry_table
from emolex_tasks.lexicon.mix import Mix
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods import refined
from emolex_tasks.stages.aggregate import Aggregate
from emolex_tasks.stages.emoticons import emoticon_vectors
from emolex_tasks.stages.inputs import Build
from emolex_tasks.stages.steps import Summary, run_step
from emolex_tasks.stages.views import Views, gather_terms
from emolex_tasks.stages.walk import walk
from emolex_tasks.text.candidates import eligible
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind, Tokens

WEIGHT_STEP = 1 / 32  # coarse enough to compress well, and far too fine to change a result
WEAKEST_ENTRY = 0.35


def refine(build: Build) -> Summary:
    return run_step(build.folder("refine"), lambda folder: _refine(build, folder))


def _refine(build: Build, folder: Path) -> Summary:
    walk(build)
    draft, lines = Draft.load(build.folder("walk")), []
    if build.is_refined:
        # A sum split over threads would make the last digits depend on the number of cores.
        with threadpool_limits(1):
            draft = _refined(build, draft, folder)
        lines = [f"In: the walk, the corpus, {len(build.lessons.allowed):,} labelled sentences."]
    draft = Draft(*build.overrides.applied(draft.scorer, draft.entries))
    draft.save(folder)
    pins, bans = len(build.overrides.pins), len(build.overrides.bans)
    overridden = f"; {pins} pinned, {bans} banned" if pins or bans else ""
    lines.append(
        f"Out: {len(draft.entries):,} entries and {len(draft.scorer.terms):,} term weights{overridden}."
    )
    return {"entries": len(draft.entries), "terms": len(draft.scorer.terms), "lines": lines}


def _refined(build: Build, walked: Draft, folder: Path) -> Draft:
    counts, emoticons = Aggregate.of(build), emoticon_vectors(build)
    pieces, lessons = counts.pieces(), build.lessons
    listed = sorted({*build.cues, *emoticons, *(build.prior.words if build.prior else ())})
    terms = gather_terms(build, pieces.tokens, Merger(counts.merges)(lessons.tokens), listed)
    starter = prior.Starter(build.starter, build.scheme) if build.starter else None
    corpus = Views(build, terms, pieces, walked, emoticons)
    views = corpus.stacked(starter.guess(terms.posts, terms.names) if starter else None)

    path = build.pack.folder / "mix.json"
    mix = Mix.load(path).adapted(build.scheme.names) if path.exists() else Mix.plain(build.scheme.names)
    names, table, bias, posts = terms.names, views @ mix.stacked, mix.bias, corpus.support
    if starter:
        own_words = corpus.said_by_user()
        names, table, bias, posts = starter.blend(names, table, bias, posts, own_words)
    if len(lessons.allowed):
        own = slice(len(terms.names))
        nothing = sparse.csr_array((len(views), 0), dtype=np.float32)
        alone = refined.learn(terms.sentences, lessons.allowed, views @ mix.stacked, mix.bias, views, nothing)
        mix.plus(alone.mix, alone.bias).save(folder / "mix.json")
        freedom = np.where(terms.padded(np.ones(len(terms.wholes), bool)), refined.freedom(table[own]), 0.7)
        features = sparse.csr_array(terms.features * freedom.astype(np.float32)[:, None])
        lesson = refined.learn(terms.sentences, lessons.allowed, table[own], bias, views, features)
        table[own] += views @ lesson.mix + features @ lesson.features
        bias = bias + lesson.bias

    table = (np.round(table / WEIGHT_STEP) * WEIGHT_STEP + 0.0).astype(np.float32)
    order = sorted(range(len(names)), key=names.__getitem__)
    scorer = replace(
        walked.scorer, rule="softmax", terms=[names[i] for i in order], weights=table[order], bias=bias
    )
    return Draft(scorer, _entries(build, corpus, scorer, starter))


def _entries(build: Build, corpus: Views, scorer: Scorer, starter: prior.Starter | None) -> pa.Table:
    """The content words that are common enough and show an emotion."""
    terms, tags = corpus.terms, corpus.pieces.tags
    wholes = Tokens(terms.wholes, terms.kinds, np.zeros(0, np.int32), np.zeros(1, np.int64))
    size = len(terms.wholes)
    steady_posts = (corpus.support * corpus.steadiness)[:size]
    is_entry = eligible(wholes, tags, build.pack, build.listed_words) & (
        steady_posts >= build.settings.min_count
    )
    is_entry |= wholes.among(set(build.cues)) & (terms.kinds == Kind.WORD)
    rows = {
        terms.wholes[i]: (int(corpus.support[i]), tags.get(terms.wholes[i], ""))
        for i in np.flatnonzero(is_entry)
    }
    if starter:
        rows = starter.with_entries(rows, dict(zip(terms.wholes, corpus.support.tolist(), strict=False)))
    words = sorted(rows)
    posts = np.array([rows[word][0] for word in words], int)
    distributions, strength = refined.alone(scorer.vectors(words), scorer.bias)
    entries = entry_table(
        build.scheme, words, distributions, posts, [rows[word][1] for word in words], strength
    )
    return entries.filter(distributions_of(entries, build.scheme).max(axis=1) >= WEAKEST_ENTRY)
