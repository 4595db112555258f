"""The default method: each term's features, mixed linearly into one table of weights."""

from contextlib import AbstractContextManager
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
from emolex_tasks.methods.base import (
    Corpus,
    Counts,
    Emoticons,
    Evidence,
    Fit,
    LabelCheck,
    Learning,
    Method,
    Needs,
)
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined import weights
from emolex_tasks.methods.refined.corrections import corrected
from emolex_tasks.methods.refined.cross_validation import cross_validate
from emolex_tasks.methods.refined.emoticons import infer_emoticons
from emolex_tasks.methods.refined.entries import entries_by_pos, refined_entries
from emolex_tasks.methods.refined.features import Features
from emolex_tasks.methods.refined.learning.learner import learn_words
from emolex_tasks.methods.refined.mix import Mix
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.prior import Starter, adapted_starter
from emolex_tasks.methods.refined.terms import gather_terms
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind, Tokens


class Refined(Method):
    """With the starter, posts change it only through `learn_words` and new emoticons.

    The terms' features from the corpus, the walk among them, say which emotion a word goes with but not whether it
    shows one. So they are computed only where labels can weigh them, or where there is no starter.
    """

    def __init__(self, settings: LexiconSettings) -> None:
        self.parameters = p = Parameters(tuple(settings.without), settings.min_count, settings.by_pos)
        self.has_features = bool(settings.labels or settings.by_pos) or not settings.starter
        self.needs = Needs(
            walk=(settings.b1, settings.b2) if self.has_features and p.uses("walk") else None,
            posts=True,
            corpus=settings.starter,
            max_posts=settings.max_posts,
            starter=settings.starter,
            cues=p.uses("cues"),
            slang=p.uses("slang") and not settings.starter,
            spam_filter=p.uses("spam-filter"),
        )

    def check(self, inputs: Inputs) -> None:
        if self.parameters.by_pos and not inputs.pack.pos_after:
            raise UserError("by_pos needs a language with part-of-speech tags (zh)")
        inputs.check_reach(inputs.training.allowed[:, :-1].sum(axis=0))

    def infer_emoticons(self, inputs: Inputs, evidence: Evidence) -> Emoticons:
        assert evidence.posts
        return infer_emoticons(inputs, evidence.posts.tokens, self.parameters)

    def learn_words(self, inputs: Inputs, corpus: Corpus, counts: Counts) -> Learning:
        with _one_blas_thread():
            return learn_words(inputs, corpus, counts, self.parameters)

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit:
        assert evidence.posts
        posts, p = evidence.posts.tokens, self.parameters
        if inputs.starter and not self.has_features:
            posts, p = (
                posts.only(posts.kinds == Kind.EMOTICON).compact(),
                replace(p, without=(*p.without, "regression")),
            )
        listed = sorted({*inputs.cues, *evidence.emoticons, *(inputs.prior or ())})
        terms = gather_terms(inputs, posts, Merger(evidence.counts.merges)(inputs.training.tokens), listed, p)
        starter = (
            Starter(adapted_starter(inputs, evidence.learning.words, p), terms.names)
            if inputs.starter
            else None
        )
        with _one_blas_thread():
            return _fit(
                Features(inputs, evidence, terms, evidence.posts.facts["day"].to_numpy(), starter, p), posts
            )


def _one_blas_thread() -> AbstractContextManager:
    """A sum split over threads would make the last digits depend on the number of cores."""
    import_module("scipy.optimize")  # which brings a BLAS of its own, and only a loaded one is limited
    return threadpool_limits(1)


def _fit(features: Features, posts: Tokens) -> Fit:
    inputs, terms, starter, p = features.inputs, features.terms, features.starter, features.p
    mix, training = Mix.default(inputs.pack.folder, inputs.scheme.names), inputs.training
    table, bias, excess = features.mixed @ mix.stacked, mix.bias, np.zeros(len(terms.names))
    is_fitted, converged, check = np.ones(len(table), bool), features.regression[1], None
    files: dict[str, Any] = {}
    if training:
        no_parts = sparse.csr_array((len(table), 0), dtype=np.float32)
        labels = terms.sentences, training.allowed, training.offered
        update = weights.fit_labels(*labels, table, bias, features.mixed, no_parts, p)
        files["mix.json"] = mix.plus(update.mix, update.bias).to_json()
    if starter:
        shares = starter.shares(features.support * terms.is_emoticon, features.said_by_user(), p)
        (table, excess), bias = starter.blend(table, bias, shares), starter.scorer.bias
        is_fitted = (shares > 0) | bool(training)
    if training:
        table, bias, labels_converged, check = _with_labels(table, bias, features)
        converged &= labels_converged
    if p.uses("corrections"):
        table = np.where(is_fitted[:, None], corrected(table, bias, features, excess, p), table)

    scorer = _scorer(table, bias, features)
    entries = refined_entries(features, scorer)
    if p.by_pos:
        files["lexicon_by_pos.csv"] = entries_by_pos(
            features, posts, inputs.overrides.applied(scorer, entries)[1]
        )
    return Fit(Draft(scorer, entries), converged, files, check)


def _with_labels(
    table: np.ndarray, bias: np.ndarray, features: Features
) -> tuple[np.ndarray, np.ndarray, bool, LabelCheck | None]:
    terms, training, p = features.terms, features.inputs.training, features.p
    every_feature = np.hstack((features.mixed, features.for_labels()))
    parts = sparse.csr_array(terms.made_of * weights.freedom(table, terms.is_whole)[:, None])

    if features.starter:
        p = replace(p, mix_penalty=p.mix_penalty * max(p.starter_sentences / len(training), 1))

    def fit(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        labels = terms.sentences[rows], training.allowed[rows], training.offered[rows]
        update = weights.fit_labels(*labels, table, bias, every_feature, parts, p)
        return table + every_feature @ update.mix + parts @ update.parts, bias + update.bias, update.converged

    is_few = len(training) <= p.max_cross_validated
    check = (
        cross_validate(training, terms.sentences, (table, bias), lambda rows: fit(rows)[:2])
        if is_few
        else None
    )
    return *fit(np.arange(len(training))), check


def _scorer(table: np.ndarray, bias: np.ndarray, features: Features) -> Scorer:
    """The table without its weak pairs, and with the starter's other terms."""
    inputs, terms, starter, p = features.inputs, features.terms, features.starter, features.p
    rows = np.flatnonzero(~terms.is_pair | (np.abs(table).max(axis=1) >= p.min_pair_weight))
    names, table = [terms.names[i] for i in rows.tolist()], table[rows]
    if starter:
        other_names, other_rows = starter.other_terms()
        names, table = names + other_names, np.vstack((table, other_rows))
    order = sorted(range(len(names)), key=names.__getitem__)
    return Scorer(
        inputs.pack.lang,
        inputs.scheme,
        "softmax",
        [names[i] for i in order],
        (np.round(table[order] / p.weight_step) * p.weight_step + 0.0).astype(np.float32),
        bias,
        sorted(inputs.tokenizer.dictionary.union(starter.scorer.dictionary if starter else ())),
        features.evidence.counts.merges,
        inputs.tokenizer.engine,
        starter.scorer.words if starter else (),
    )
