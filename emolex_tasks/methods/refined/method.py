"""The default method: each term's features, mixed linearly into one table of weights."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import Emoticons, Evidence, Fit, Method, Needs
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined import weights
from emolex_tasks.methods.refined.corrections import corrected
from emolex_tasks.methods.refined.emoticons import infer_emoticons
from emolex_tasks.methods.refined.entries import entries_by_pos, refined_entries
from emolex_tasks.methods.refined.features import Features
from emolex_tasks.methods.refined.mix import Mix
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.prior import Starter
from emolex_tasks.methods.refined.terms import gather_terms
from emolex_tasks.text.merges import Merger


class Refined(Method):
    def __init__(self, settings: LexiconSettings) -> None:
        self.parameters = p = Parameters(tuple(settings.without), settings.min_count, settings.by_pos)
        self.needs = Needs(
            walk=(settings.b1, settings.b2) if p.uses("walk") else None,
            posts=True,
            max_posts=settings.max_posts,
            starter=settings.starter,
            cues=p.uses("cues"),
            slang=p.uses("slang"),
            spam_filter=p.uses("spam-filter"),
        )

    def check(self, inputs: Inputs) -> None:
        if self.parameters.by_pos and not inputs.pack.pos_after:
            raise UserError("by_pos needs a language with part-of-speech tags (zh)")
        inputs.check_reach(inputs.training.allowed[:, :-1].sum(axis=0))

    def infer_emoticons(self, inputs: Inputs, evidence: Evidence) -> Emoticons:
        assert evidence.posts
        return infer_emoticons(inputs, evidence.posts.tokens, self.parameters)

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit:
        # A sum split over threads would make the last digits depend on the number of cores.
        import_module("scipy.optimize")  # which brings a BLAS of its own, and only a loaded one is limited
        with threadpool_limits(1):
            return _fit(inputs, evidence, self.parameters)


def _fit(inputs: Inputs, evidence: Evidence, p: Parameters) -> Fit:
    assert evidence.posts
    posts, training = evidence.posts, inputs.training
    listed = sorted({*inputs.cues, *evidence.emoticons, *(inputs.prior or ())})
    terms = gather_terms(inputs, posts.tokens, Merger(evidence.counts.merges)(training.tokens), listed, p)
    starter = Starter(inputs.starter, inputs.scheme, terms.names) if inputs.starter else None
    features = Features(inputs, evidence, terms, posts.facts["day"].to_numpy(), starter, p)

    mix = Mix.default(inputs.pack.folder, inputs.scheme.names)
    table, bias, excess = features.mixed @ mix.stacked, mix.bias, np.zeros(len(terms.names))
    labels, converged = (terms.sentences, training.allowed, training.offered), features.regression[1]
    files: dict[str, Any] = {}
    if training:
        no_parts = sparse.csr_array((len(table), 0), dtype=np.float32)
        update = weights.fit_labels(*labels, table, bias, features.mixed, no_parts, p)
        files["mix.json"] = mix.plus(update.mix, update.bias).to_json()
    if starter:
        table, bias, excess = starter.blend(table, bias, features.support, features.said_by_user(), p)
    if training:
        every_feature = np.hstack((features.mixed, features.for_labels()))
        parts = sparse.csr_array(terms.made_of * weights.freedom(table, terms.is_whole)[:, None])
        update = weights.fit_labels(*labels, table, bias, every_feature, parts, p)
        table, bias = table + every_feature @ update.mix + parts @ update.parts, bias + update.bias
        converged &= update.converged
    if p.uses("corrections"):
        table = corrected(table, bias, features, excess, p)

    scorer = _scorer(table, bias, features)
    entries = refined_entries(features, scorer)
    if p.by_pos:
        overridden = inputs.overrides.applied(scorer, entries)[1]
        files["lexicon_by_pos.csv"] = entries_by_pos(features, posts.tokens, overridden)
    return Fit(Draft(scorer, entries), converged, files)


def _scorer(table: np.ndarray, bias: np.ndarray, features: Features) -> Scorer:
    """The table without its weak pairs, and with the starter's other terms."""
    inputs, terms, p = features.inputs, features.terms, features.p
    rows = np.flatnonzero(~terms.is_pair | (np.abs(table).max(axis=1) >= p.min_pair_weight))
    names, table = [terms.names[i] for i in rows.tolist()], table[rows]
    if features.starter:
        other_names, other_rows = features.starter.other_terms()
        names, table = names + other_names, np.vstack((table, other_rows))
    order = sorted(range(len(names)), key=names.__getitem__)
    rounded = (np.round(table[order] / p.weight_step) * p.weight_step + 0.0).astype(np.float32)
    empty = Scorer.voting(
        inputs.tokenizer, inputs.scheme, [], rounded[:0, :-1], features.evidence.counts.merges
    )
    return replace(empty, rule="softmax", terms=[names[i] for i in order], weights=rounded, bias=bias)
