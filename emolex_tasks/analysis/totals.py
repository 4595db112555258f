"""Scored posts, and their sums by group. Sums can be added to each other, so batches and slices are joined by them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from emolex_tasks.config.emotions import NEUTRAL, Scheme
from emolex_tasks.lexicon.scorer import Evidence, Scorer

COUNT, PROBABILITY = "count:", "probability:"  # prefixes of the columns that each class has
BATCHES_BETWEEN_SUMS = 50


@dataclass(frozen=True)
class Scored:
    """A batch of texts. One with no text of its own has no class, probability or valence."""

    scorer: Scorer
    evidence: Evidence
    classes: list[str]
    has_text: np.ndarray
    top: np.ndarray  # a position in `classes`, or -1
    probabilities: np.ndarray  # (texts, classes)
    valence: np.ndarray

    @classmethod
    def of(cls, scorer: Scorer, posts: pa.Table, *, neutral: bool = True) -> Self:
        scores, evidence = scorer.score_with_evidence(posts["text"].combine_chunks())
        has_text = scores.has_text
        top, probabilities = scores.probabilities.argmax(axis=1), scores.probabilities
        if neutral:
            top[scores.is_neutral] = len(scorer.scheme)
            probabilities = np.column_stack((probabilities * (1 - scores.neutral[:, None]), scores.neutral))
        return cls(
            scorer,
            evidence,
            scorer.scheme.names + [NEUTRAL] * neutral,
            has_text,
            np.where(has_text, top, -1),
            probabilities * has_text[:, None].astype(float),
            scores.valence * has_text.astype(float),
        )

    def totals(self, keys: dict[str, Any]) -> pa.Table:
        columns = {"texts": self.has_text, "no_text": ~self.has_text}
        columns |= {COUNT + name: self.top == number for number, name in enumerate(self.classes)}
        columns = {name: values.astype(np.int64) for name, values in columns.items()}
        columns |= dict(zip((PROBABILITY + name for name in self.classes), self.probabilities.T, strict=True))
        return summed(
            [pa.table(keys | columns | {"valence": self.valence, "squares": self.valence**2})], [*keys]
        )


def unscored_totals(count: int, keys: dict[str, Any]) -> pa.Table:
    """For posts in a language that has no lexicon."""
    return summed([pa.table(keys | {"no_lexicon": np.ones(count, np.int64)})], [*keys])


def summed(tables: Iterable[pa.Table], keys: Sequence[str]) -> pa.Table:
    """One row for each value of the keys, in their order with missing values last. A missing column counts as 0."""
    waiting: list[pa.Table] = []
    for table in tables:
        waiting.append(table)
        if len(waiting) > BATCHES_BETWEEN_SUMS:
            waiting = [summed(waiting[:-1], keys), table]
    if not waiting:
        return pa.table({})
    table = pa.concat_tables(waiting, promote_options="permissive")
    names = [name for name in table.column_names if name not in keys]
    sums = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in names])
    result = pa.table({key: sums[key] for key in keys} | {n: sums[f"{n}_sum"].fill_null(0) for n in names})
    return result.sort_by([(key, "ascending") for key in keys]) if keys else result


def classes_of(totals: pa.Table) -> list[str]:
    """The emotions of every lexicon that scored some of the posts, then neutral."""
    names = [name.removeprefix(COUNT) for name in totals.column_names if name.startswith(COUNT)]
    return sorted(names, key=NEUTRAL.__eq__)


def in_scheme(totals: pa.Table, scheme: Scheme) -> pa.Table:
    """Another scheme's emotion is added to the one that it counts as, such as joy to happiness."""
    columns = {
        name: totals[name] for name in totals.column_names if not name.startswith((COUNT, PROBABILITY))
    }
    for prefix in (COUNT, PROBABILITY):
        for name in dict.fromkeys([*scheme.names, *classes_of(totals)]):
            target = prefix + (name if (number := scheme.index(name)) is None else scheme.names[number])
            columns[target] = columns.get(target, 0) + column(totals, prefix + name)
    return pa.table(columns)


def column(totals: pa.Table, name: str) -> np.ndarray:
    return totals[name].to_numpy() if name in totals.column_names else np.zeros(len(totals), int)


def matrix(totals: pa.Table, prefix: str, classes: Sequence[str]) -> np.ndarray:
    return np.array([column(totals, prefix + name) for name in classes]).reshape(len(classes), len(totals)).T
