"""The lexicon that people read: one row per word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from emolex_tasks.common.arrays import ranking
from emolex_tasks.config.emotions import Scheme

ENTRIES_FILE = "lexicon.parquet"
# With this many posts behind it, an entry is trusted half as much as one with very many.
HALF_TRUST_POSTS = 20


def entry_table(
    scheme: Scheme,
    terms: Sequence[str],
    distributions: np.ndarray,
    posts: np.ndarray,
    tags: Sequence[str],
    strength: np.ndarray | None = None,
    **further: Any,
) -> pa.Table:
    """Rows by emotion, strongest first. `strength`, from 0 to 1, is how surely a word shows its major emotion."""
    top = ranking(distributions)[:, :2]
    if strength is None:
        strength = distributions.max(axis=1) * posts / (posts + HALF_TRUST_POSTS)
    names = pa.array(scheme.names)
    has_second = np.count_nonzero(distributions, axis=1) > 1
    table = pa.table(
        {
            "term": pa.array(terms, pa.string()),
            **dict(zip(scheme.names, np.round(distributions, 7).T, strict=True)),
            "emotion": names.take(top[:, 0]),
            "emotion2": names.take(pa.array(top[:, -1], mask=~has_second)),
            "polarity": np.round(distributions @ scheme.polarities, 4),
            "strength": np.round(strength, 4),
            "posts": posts.astype(np.int64),
            "pos": pa.array(tags, pa.string()),
            **further,
        }
    )
    return table.sort_by([("emotion", "ascending"), ("strength", "descending"), ("term", "ascending")])


def distributions_of(entries: pa.Table, scheme: Scheme) -> np.ndarray:
    return np.column_stack([entries[name].to_numpy() for name in scheme.names])
