"""The columns that scoring gives: emotions and probabilities, and on request the word counts."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from emolex_tasks.common import arrow
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon.scorer import Scorer, Scores
from emolex_tasks.text.constructions import DENIED
from emolex_tasks.text.tokens import Kind, Tokens


def score_schema(emotions: list[str], *, counts: bool) -> pa.Schema:
    types = dict.fromkeys(["emotion", "emotion2"], pa.string())
    types |= dict.fromkeys([*emotions, NEUTRAL, "valence", "intensity"], pa.float64())
    if counts:
        types |= dict.fromkeys(["words", *(f"{name}_words" for name in emotions)], pa.int64())
        types |= {"matched": pa.string()}
    return pa.schema(types)


def score_columns(
    scores: Scores, emotions: list[str], *, neutral: bool, decimals: int | None
) -> list[pa.Array]:
    labels = arrow.strings([*emotions, NEUTRAL, None])
    numbers = np.vstack((scores.probabilities.T, scores.neutral, scores.valence, scores.intensity))
    return [
        *(labels.take(arrow.numbers(top)) for top in scores.top_two(neutral=neutral).T),
        *map(arrow.numbers, numbers if decimals is None else np.round(numbers, decimals) + 0.0),
    ]


def count_columns(scorer: Scorer, tokens: Tokens, emotion_of: Mapping[str, int]) -> list[pa.Array]:
    """Each text's words, how many of them show each emotion, and which. A negated word shows none."""
    import pyarrow.compute as pc

    tokens, roles = scorer.read(tokens)
    emotions, width = tokens.renumbering(emotion_of), len(scorer.scheme)
    matches = tokens.where((emotions >= 0).take(tokens.ids) & (roles & DENIED == 0))
    cells = matches.rows.astype(np.int64) * width + emotions[matches.ids]
    counts = np.bincount(cells, minlength=len(tokens) * width).reshape(-1, width)
    words = arrow.strings(tokens.vocabulary).take(arrow.numbers(matches.ids))
    lists = pa.LargeListArray.from_arrays(arrow.numbers(matches.offsets), words)
    is_word = np.isin(tokens.kinds, (Kind.WORD, Kind.HASHTAG))
    totals = tokens.row_sums(is_word.take(tokens.ids))
    return [*map(arrow.numbers, (totals, *counts.T)), pc.binary_join(lists, arrow.strings([", "])[0])]
