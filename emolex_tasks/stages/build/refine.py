"""The stage that turns the walk into the default lexicon. For the papers' methods it only applies overrides."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from emolex_tasks.common.spreadsheets import write_table_file
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.kinds import with_kinds
from emolex_tasks.methods import refined
from emolex_tasks.methods.mix import Mix
from emolex_tasks.methods.prior import Starter
from emolex_tasks.stages.build.aggregate import Aggregate
from emolex_tasks.stages.build.emoticons import emoticon_vectors
from emolex_tasks.stages.build.inputs import Build
from emolex_tasks.stages.build.refined_entries import entries_by_pos, refined_entries
from emolex_tasks.stages.build.term_table import gather_terms
from emolex_tasks.stages.build.views import Views
from emolex_tasks.stages.build.walk import walk
from emolex_tasks.stages.cache import Summary
from emolex_tasks.text.merges import Merger

WEIGHT_STEP = 1 / 32  # coarse enough to compress well, and far too fine to change a result
WEAKEST_PAIR = 0.25


def refine(build: Build) -> Summary:
    return build.run("refine", _refine)


def _refine(build: Build, folder: Path) -> Summary:
    walk(build)
    draft, lines = Draft.load(build.folder("walk")), []
    if build.is_refined:
        # A sum split over threads would make the last digits depend on the number of cores.
        import_module("scipy.optimize")  # which brings a BLAS of its own, and only a loaded one is limited
        with threadpool_limits(1):
            draft = _refined(build, draft, folder)
        lines = [f"In: the walk, the corpus, {len(build.lessons.allowed):,} labelled sentences."]
    scorer, entries = build.overrides.applied(draft.scorer, draft.entries)
    draft = Draft(scorer, with_kinds(entries, build.pack, build.scheme, build.seeds))
    draft.save(folder)
    pins, bans = len(build.overrides.pins), len(build.overrides.bans)
    overridden = f"; {pins} pinned, {bans} banned" if pins or bans else ""
    lines.append(
        f"Out: {len(draft.entries):,} entries and {len(draft.scorer.terms):,} term weights{overridden}."
    )
    return {"entries": len(draft.entries), "terms": len(draft.scorer.terms), "lines": lines}


def _refined(build: Build, walked: Draft, folder: Path) -> Draft:
    counts, emoticons = Aggregate.of(build), emoticon_vectors(build)
    pieces, allowed, offered = counts.pieces(), build.lessons.allowed, build.lessons.offered
    listed = sorted({*build.cues, *emoticons, *(build.prior.words if build.prior else ())})
    terms = gather_terms(build, pieces.tokens, Merger(counts.merges)(build.lessons.tokens), listed)
    starter = Starter(build.starter, build.scheme, terms.names) if build.starter else None
    views = Views(build, terms, pieces.facts["day"].to_numpy(), walked, emoticons, starter)

    mix = Mix.default(build.pack.folder, build.scheme.names)
    table, bias = views.mixed @ mix.stacked, mix.bias
    if len(allowed):
        no_features = sparse.csr_array((len(table), 0), dtype=np.float32)
        lesson = refined.learn(terms.sentences, allowed, offered, table, bias, views.mixed, no_features)
        mix.plus(lesson.mix, lesson.bias).save(folder / "mix.json")
    if starter:
        table, bias = starter.blend(table, bias, views.support, views.said_by_user())
    table = refined.with_seeds_heard(table, bias, views.stated())
    if len(allowed):
        every_view = np.hstack((views.mixed, views.for_labels()))
        features = sparse.csr_array(terms.features * refined.freedom(table, terms.is_whole)[:, None])
        lesson = refined.learn(terms.sentences, allowed, offered, table, bias, every_view, features)
        table, bias = table + every_view @ lesson.mix + features @ lesson.features, bias + lesson.bias

    # Few posts or labels have a listed word alone or negated, yet that is what people try first.
    plain, negated = views.cue_rows()
    table = refined.never_neutral(table, bias, plain, refined.LONE_WORD_TERMS)
    table = refined.never_neutral(table, bias, negated, refined.SHORT_TEXT_TERMS)

    rows = np.flatnonzero(~terms.is_pair | (np.abs(table).max(axis=1) >= WEAKEST_PAIR))
    names, table = [terms.names[i] for i in rows.tolist()], table[rows]
    if starter:
        other_names, other_rows = starter.other_terms()
        names, table = names + other_names, np.vstack((table, other_rows))
    order = sorted(range(len(names)), key=names.__getitem__)
    weights = (np.round(table[order] / WEIGHT_STEP) * WEIGHT_STEP + 0.0).astype(np.float32)
    scorer = replace(
        walked.scorer, rule="softmax", terms=[names[i] for i in order], weights=weights, bias=bias
    )
    entries = refined_entries(build, views, counts.tags, scorer, starter)
    if build.settings.by_pos:
        _, decided = build.overrides.applied(scorer, entries)
        write_table_file(
            [entries_by_pos(build, views, pieces.tokens, counts.tags, decided)], folder / "lexicon_by_pos.csv"
        )
    return Draft(scorer, entries)
