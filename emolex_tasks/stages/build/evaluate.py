"""The stage that measures a build: on the test file, else on held-out labels, else on held-out posts."""

from pathlib import Path

import numpy as np

from emolex_tasks.corpus.counts import vertex_counts
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.evaluation.references import Reference
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.emoticon_inference import bayes
from emolex_tasks.stages.build.aggregate import Aggregate, aggregate
from emolex_tasks.stages.build.inputs import Build, as_matrix
from emolex_tasks.stages.build.refine import refine
from emolex_tasks.stages.build.walk import baseline_names, walk
from emolex_tasks.stages.cache import Summary
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.tokens import Kind

HELD_OUT_LABELS, HELD_OUT_POSTS = "held-out labels", "held-out posts"

OWN_POSTS = "its own posts (too few to hold any out)"


def evaluate(build: Build) -> Summary:
    return build.run("evaluate", _evaluate)


def exam_of(build: Build, scorer: Scorer) -> measure.Exam | None:
    """None when there is no sentence with an emotion to measure on."""
    if not build.test:
        return posts_exam(build, "measured")
    exam = measure.Exam.of(build.test, scorer)
    return exam if exam.is_emotional.any() else None


def posts_exam(build: Build, pieces: str) -> measure.Exam | None:
    """Posts labelled by their emoticons and seeds, which are then hidden."""
    if build.is_soa:
        return None
    counts = Aggregate.of(build)
    tokens = counts.pieces(pieces).tokens
    emoticons = bayes(as_matrix(build.emoticon_counts, counts.emoticons, len(build.scheme)))
    vectors = np.vstack((emoticons, as_matrix(build.seeds, counts.seeds, len(build.scheme))))
    evidence = vertex_counts(Merger(counts.merges)(tokens), counts.emoticons + counts.seeds).sign() @ vectors
    hidden = tokens.only((tokens.kinds != Kind.EMOTICON) & ~tokens.among(set(counts.seeds)))
    rows = np.flatnonzero(evidence.any(axis=1) & hidden.rows_with(hidden.kinds == Kind.WORD))
    gold = evidence[rows].argmax(axis=1)
    return (
        measure.Exam(build.scheme, hidden.take(rows), gold, np.full(len(rows), NO_CLASS))
        if len(rows)
        else None
    )


def measured_on(build: Build) -> str:
    if build.test:
        return build.settings.test.name if build.settings.test else HELD_OUT_LABELS
    if build.is_soa:
        return "nothing (soa holds no posts out; give it --test)"
    return HELD_OUT_POSTS if aggregate(build)["is_held_out"] else OWN_POSTS


def _evaluate(build: Build, _: Path) -> Summary:
    refine(build)
    draft = Draft.load(build.folder("refine"))
    exam = exam_of(build, draft.scorer)

    def measured(lexicon: Draft) -> Summary:
        result: Summary = {"entries": len(lexicon.entries)}
        if exam:
            result["sentences"] = measure.on_sentences(lexicon.scorer, exam)
        if build.reference:
            built = Reference(
                lexicon.entries["term"].to_pylist(), distributions_of(lexicon.entries, build.scheme)
            )
            result["reference"] = measure.against_reference(built, build.reference, build.scheme)
        return result

    metrics = measured(draft) | {"measured_on": measured_on(build)}
    walk(build)
    baselines = {name: measured(Draft.load(build.folder("walk") / name)) for name in baseline_names(build)}
    return {"metrics": metrics, "baselines": baselines, "lines": _lines(metrics, baselines)}


def _lines(metrics: Summary, baselines: dict[str, Summary]) -> list[str]:
    is_telling = metrics["measured_on"] != OWN_POSTS

    def described(result: Summary) -> list[str]:
        return measure.describe(result if is_telling else result | {"sentences": None})

    first = f"Measured on {metrics['measured_on']}"
    first += "." if is_telling else ", which says little about quality; `test` names labelled sentences."
    others = [
        f"{name}: {' '.join(lines)}" for name, result in baselines.items() if (lines := described(result))
    ]
    return [first, *described(metrics), *others]
