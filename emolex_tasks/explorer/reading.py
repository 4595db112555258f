"""A scored text, with what each of its terms did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.text import clauses
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.pairs import JOIN
from emolex_tasks.text.terms import NOT

SHOWN_TERMS = 8
FAINT = 0.18  # of the strongest term's push; less is left uncoloured


@dataclass(frozen=True)
class Reading:
    emotion: str
    has_evidence: bool
    shares: dict[str, float]
    tokens: list[dict[str, Any]]  # text, is_negated, emotion, weight from 0 to 1
    terms: list[tuple[str, list[float]]]  # the strongest, with what each adds to each of `classes`
    classes: list[str]


def read(lexicon: Lexicon, text: str) -> Reading:
    scorer, classes = lexicon.scorer, [*lexicon.emotions, NEUTRAL]
    scores = scorer.score([text])
    terms, rows = lexicon.contributions(text)
    if scorer.rule == "softmax":
        # Only differences count in a softmax. The last row is the bias, which no term brought.
        terms, rows = terms[:-1], rows[:-1] - rows[:-1].mean(axis=1, keepdims=True)
    order = [i for i in np.argsort(-rows.max(axis=1), kind="stable")[:SHOWN_TERMS] if rows[i].any()]
    columns = np.flatnonzero(rows.any(axis=0))
    return Reading(
        classes[scores.top_two(neutral=True)[0, 0]],
        bool(scores.has_evidence[0]),
        dict(zip(lexicon.emotions, scores.probabilities[0].tolist(), strict=True)),
        _tokens(lexicon, text, dict(zip(terms, rows, strict=True)), classes),
        [(terms[i], rows[i, columns].tolist()) for i in order],
        [classes[column] for column in columns],
    )


def _tokens(
    lexicon: Lexicon, text: str, added: dict[str, np.ndarray], classes: list[str]
) -> list[dict[str, Any]]:
    scorer = lexicon.scorer
    tokens = Merger(scorer.merges)(scorer.tokenizer([text]))
    (words,) = tokens.to_lists()
    negated = (clauses.negated(tokens, scorer.tokenizer.pack) & (scorer.rule == "softmax")).tolist()
    pushes = np.zeros((len(words), len(classes)))
    for i, word in enumerate(words):
        pushes[i] += added.get(NOT * negated[i] + word, 0)
        if i and not negated[i - 1]:  # a pair's weight is shared between its two words
            pushes[i - 1 : i + 1] += added.get(words[i - 1] + JOIN + word, 0) / 2
    weights = pushes.max(axis=1) / (pushes.max(initial=0) or 1)
    return [
        {
            "text": word,
            "is_negated": is_negated,
            "emotion": classes[push.argmax()] if weight >= FAINT else None,
            "weight": round(float(weight), 2),
        }
        for word, is_negated, push, weight in zip(words, negated, pushes, weights, strict=True)
    ]
