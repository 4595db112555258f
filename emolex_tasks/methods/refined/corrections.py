"""Corrections to the fitted weights. Few posts or labels have a word alone, yet that is what people try first."""

import numpy as np

from emolex_tasks.methods.refined.features import Features
from emolex_tasks.methods.refined.parameters import Parameters


def corrected(
    table: np.ndarray, bias: np.ndarray, features: Features, neutral_excess: np.ndarray, p: Parameters
) -> np.ndarray:
    """`neutral_excess` is what the starter's stricter bias costs each word that was clear by itself."""
    table = table.copy()
    table[:, -1] -= neutral_excess
    raise_seeds(table, bias, features.stated(), p)
    plain, negated = features.cue_rows()
    lower_neutral(table, bias, plain, p.lone_word_terms)
    lower_neutral(table, bias, negated, p.short_text_terms)
    return table


def raise_seeds(table: np.ndarray, bias: np.ndarray, seeds: np.ndarray, p: Parameters) -> None:
    """Raise each seed's major emotion until it decides a short text, however few posts have the seed."""
    rows = np.flatnonzero(seeds.any(axis=1))
    major = seeds[rows].argmax(axis=1)
    # The longer a text, the more another column's lead in the bias counts.
    leads = np.maximum(bias - bias[major, None], 0) * np.sqrt(1 + p.short_text_terms)
    table[rows, major] = (table[rows] + leads + p.seed_margin * (np.arange(len(bias)) != major[:, None])).max(
        axis=1
    )


def lower_neutral(table: np.ndarray, bias: np.ndarray, rows: np.ndarray, terms: int) -> None:
    """Lower these rows' neutral weight until each is emotional in a text of so many terms."""
    logits = table[rows] + np.sqrt(1 + terms) * bias
    table[rows, -1] -= np.maximum(logits[:, -1] - logits[:, :-1].max(axis=1), 0)
