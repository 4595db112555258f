"""The stage that measures a build: on the test file, else on held-out labels, else on held-out posts."""

from pathlib import Path
from typing import Any

import numpy as np

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.corpus.counts import vertex_counts
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.evaluation.references import Reference
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.inputs import as_matrix
from emolex_tasks.releases.manifest import EvaluationKind
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import load_counts, load_evidence
from emolex_tasks.stages.build.refine import tuned_methods
from emolex_tasks.stages.build.results import Aggregated, Evaluated
from emolex_tasks.stages.cache import result_in
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind


def evaluate(build: Build, _: Path) -> Evaluated:
    inputs, settings, draft = build.inputs, build.plan.settings, Draft.load(build.folder("refine"))
    kind = _kind(build)
    sentences = None if kind == "none" else test_set(build, draft.scorer) if inputs.test else _posts(build)

    def measured(lexicon: Draft) -> dict[str, Any]:
        result: dict[str, Any] = {"entries": len(lexicon.entries)}
        if sentences:
            result["sentences"] = measure.on_sentences(lexicon.scorer, sentences)
        if inputs.reference:
            built = Reference(
                lexicon.entries["term"].to_pylist(), distributions_of(lexicon.entries, inputs.scheme)
            )
            result["reference"] = measure.against_reference(built, inputs.reference, inputs.scheme)
        return result

    baselines = {
        name: measured(method.fit(inputs, load_evidence(build, walk_of=name)).lexicon)
        for name, method in tuned_methods(build).items()
        if name != settings.method
    }
    test_name = settings.test.name if settings.test else None
    return Evaluated(kind=kind, test_name=test_name, metrics=measured(draft), baselines=baselines)


def _kind(build: Build) -> EvaluationKind:
    if build.inputs.test:
        return "test" if build.plan.settings.test else "held_out_labels"
    if build.method.needs.counts == "hashtags":
        return "none"
    return (
        "held_out_posts" if result_in(build.folder("aggregate"), Aggregated).is_held_out else "training_posts"
    )


def test_set(build: Build, scorer: Scorer) -> measure.EvaluationSet | None:
    """None when there is no labelled sentence with an emotion."""
    sentences = measure.EvaluationSet.of(build.inputs.test, scorer) if build.inputs.test else None
    return sentences if sentences and sentences.is_emotional.any() else None


def _posts(build: Build) -> measure.EvaluationSet | None:
    """Posts labelled by their emoticons and seeds, which are then hidden."""
    inputs, counts = build.inputs, load_counts(build)
    tokens = Pieces.load(build.folder("aggregate"), "measured").tokens
    emoticons = normalise_rows(as_matrix(inputs.emoticon_counts, counts.emoticons, len(inputs.scheme)))
    vectors = np.vstack((emoticons, as_matrix(inputs.seeds, counts.seeds, len(inputs.scheme))))
    signals = vertex_counts(Merger(counts.merges)(tokens), counts.emoticons + counts.seeds).sign() @ vectors
    hidden = tokens.only((tokens.kinds != Kind.EMOTICON) & ~tokens.among(set(counts.seeds)))
    rows = np.flatnonzero(signals.any(axis=1) & hidden.rows_with(hidden.kinds == Kind.WORD))
    if not len(rows):
        return None
    return measure.EvaluationSet(
        inputs.scheme, hidden.take(rows), signals[rows].argmax(axis=1), np.full(len(rows), NO_CLASS)
    )
