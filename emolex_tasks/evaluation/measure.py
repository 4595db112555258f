"""Measuring any lexicon against labelled sentences or against another lexicon."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, NotRequired

import numpy as np

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.config.emotions import NEUTRAL, Scheme, scheme_of
from emolex_tasks.evaluation import metrics
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.evaluation.metrics import NO_CLASS
from emolex_tasks.evaluation.references import Reference
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.text.tokens import Kind, Tokens


class SentenceScores(metrics.Classification):
    """Of the emotional sentences without emoticons, as in the paper; then of more of the sentences."""

    AP: float
    calibration_error: float
    with_emoticons: metrics.Classification
    with_neutral: NotRequired[metrics.Classification]


class AllRows(metrics.Classification):
    """Of every sentence, as `score` would class it: neutral ones and those with emoticons too."""

    kappa: float | None


class PairedDrop(NamedTuple):
    new: float
    old: float
    is_significant: bool


def common_scheme(labels: Collection[str], scheme: Scheme) -> Scheme:
    """The labels' own scheme if it is coarser and a lexicon's `scheme` folds into it, else the lexicon's."""
    own = scheme_of(labels)
    if not own or len(own) >= len(scheme) or set(own.names).intersection(labels) <= set(scheme.names):
        return scheme
    return own if own.folding(scheme.names).any(axis=1).all() else scheme


@dataclass(frozen=True)
class EvaluationSet:
    """Sentences with their right answers in one scheme. Class `len(scheme)` is neutral."""

    scheme: Scheme
    tokens: Tokens
    gold: np.ndarray
    gold2: np.ndarray

    @classmethod
    def of(cls, labelled: Labelled, scorer: Scorer) -> "EvaluationSet":
        scheme = common_scheme(labelled.labels, scorer.scheme)
        return cls(scheme, scorer.tokenizer(labelled.texts), *labelled.classes(scheme))

    @property
    def is_emotional(self) -> np.ndarray:
        return (self.gold != NO_CLASS) & (self.gold < len(self.scheme))

    @property
    def is_counted(self) -> np.ndarray:
        """As in the paper: emotional and with no emoticon to give the answer away, if any sentence is so."""
        plain = self.is_emotional & ~self.tokens.rows_with(self.tokens.kinds == Kind.EMOTICON)
        return plain if plain.any() else self.is_emotional

    def counted(self) -> "EvaluationSet":
        rows = np.flatnonzero(self.is_counted)
        return EvaluationSet(self.scheme, self.tokens.take(rows).compact(), self.gold[rows], self.gold2[rows])

    def answers(self, scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities in this set's scheme, zero where voting found no word; and which texts are neutral."""
        scores = scorer.score_tokens(self.tokens)
        probabilities = normalise_rows(scores.probabilities @ self.scheme.folding(scorer.scheme.names))
        if scorer.rule == "vote":
            probabilities *= scores.has_evidence[:, None]
        return probabilities, scores.is_neutral


def on_sentences(scorer: Scorer, sentences: EvaluationSet) -> SentenceScores:
    probabilities, is_neutral = sentences.answers(scorer)
    predicted, names = metrics.predictions(probabilities), sentences.scheme.names
    counted, emotional = sentences.is_counted, sentences.is_emotional
    result: SentenceScores = {
        **metrics.classification(sentences.gold[counted], predicted[counted], names),
        "AP": metrics.average_precision(
            probabilities[counted], sentences.gold[counted], sentences.gold2[counted]
        ),
        "calibration_error": metrics.calibration_error(probabilities[counted], sentences.gold[counted]),
        "with_emoticons": metrics.classification(sentences.gold[emotional], predicted[emotional], names),
    }
    if (sentences.gold == len(names)).any():
        known = sentences.gold != NO_CLASS
        decided = np.where(is_neutral, len(names), predicted)
        result["with_neutral"] = metrics.classification(
            sentences.gold[known], decided[known], [*names, NEUTRAL]
        )
    return result


def on_all_rows(scorer: Scorer, sentences: EvaluationSet) -> AllRows:
    probabilities, is_neutral = sentences.answers(scorer)
    names, known = [*sentences.scheme.names, NEUTRAL], sentences.gold != NO_CLASS
    gold = sentences.gold[known]
    decided = np.where(is_neutral, len(names) - 1, metrics.predictions(probabilities) % len(names))[known]
    return {**metrics.classification(gold, decided, names), "kappa": metrics.kappa(gold, decided)}


def against_reference(built: Reference, reference: Reference, scheme: Scheme) -> metrics.ReferenceAgreement:
    rows = {word: row for row, word in enumerate(reference.words)}
    shared = np.array([(i, rows[word]) for i, word in enumerate(built.words) if word in rows], int).reshape(
        -1, 2
    )
    return metrics.agreement(built.strengths, reference.strengths, shared, scheme.names)


def paired_drop(sentences: EvaluationSet, new: Scorer, old: Scorer, draws: int = 500) -> PairedDrop:
    """Both macro-F1s on the same sentences, and whether the new one is lower in 97.5% of resamples."""
    counted, classes = sentences.is_counted, len(sentences.scheme)
    gold = sentences.gold[counted]
    answers = [
        metrics.predictions(sentences.answers(scorer)[0])[counted] % (classes + 1) for scorer in (new, old)
    ]
    shape = (classes, classes + 1, classes + 1)
    cells = np.bincount(np.ravel_multi_index((gold, *answers), shape), minlength=np.prod(shape))
    samples = np.random.default_rng(0).multinomial(len(gold), cells / len(gold), draws).reshape(draws, *shape)
    is_lower = metrics.macro_f1(samples.sum(axis=3)) < metrics.macro_f1(samples.sum(axis=2))
    cube = cells.reshape(shape)
    return PairedDrop(
        float(metrics.macro_f1(cube.sum(axis=2))),
        float(metrics.macro_f1(cube.sum(axis=1))),
        bool(is_lower.mean() >= 0.975),
    )


def describe(result: Mapping[str, Any]) -> list[str]:
    """A line for each kind of measurement in the result."""
    lines = []
    if on := result.get("sentences"):
        low, high = on["macro_f1_interval"]
        lines.append(
            f"{on['sentences']:,} emotional sentences: macro-F1 {on['macro_f1']:.3f} ({low:.3f} to {high:.3f}), "
            f"MaP {on['MaP']:.3f}, MaR {on['MaR']:.3f}, MaF {on['MaF']:.3f}, "
            f"accuracy {on['accuracy']:.3f}, AP {on['AP']:.3f}."
        )
        for key, which in (("with_emoticons", "those with emoticons"), ("with_neutral", "neutral ones")):
            if key in on and on[key]["sentences"] > on["sentences"]:
                lines.append(
                    f"With {which} too ({on[key]['sentences']:,}): macro-F1 {on[key]['macro_f1']:.3f}."
                )
    if on := result.get("reference"):
        lines.append(
            f"{on['shared_words']:,} words shared with the reference: precision {on['precision']:.3f}, "
            f"recall {on['recall']:.3f}, F {on['f']:.3f}, KL {on['kl']:.3f}."
        )
    return lines
