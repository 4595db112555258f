"""Scoring streams of tables: a row out for each row in, or emotion shares by period or group."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from emolex_tasks.common import arrow
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon.lexicon import Lexicon, even_batches, sendable

PERIODS = ("day", "week", "month", "year")


def scored(
    lexicon: Lexicon, batches: Iterable[tuple[pa.Table, pa.Array]], *, neutral: bool
) -> Iterator[pa.Table]:
    """Each table's columns, then `emotion`, `emotion2` and a probability per emotion."""
    waiting: deque[pa.Table] = deque()

    def texts() -> Iterator[pa.Array]:
        for table, column in batches:
            for rows in even_batches(len(table)):
                waiting.append(table[rows])
                yield sendable(column[rows])

    labels = arrow.strings([*lexicon.emotions, NEUTRAL, None])
    added = ["emotion", "emotion2", *lexicon.emotions]
    for scores in lexicon.score_batches(texts()):
        table = waiting.popleft()
        columns = [labels.take(arrow.numbers(top)) for top in scores.top_two(neutral=neutral).T]
        columns += map(arrow.numbers, np.round(scores.probabilities, 6).T)
        yield pa.Table.from_arrays([*table.columns, *columns], [*_renamed(table.column_names, added), *added])


def _renamed(names: list[str], added: list[str]) -> list[str]:
    """An input column with the name of one of ours is kept, as `input_<name>`."""
    taken, result = {*names, *added}, []
    for name in names:
        if name in added:
            while name in taken:
                name = f"input_{name}"
        result.append(name)
    return result


def periods(times: pa.Array, period: str, timezone: str) -> pa.Array:
    """The first local day of each time's period. Weeks start on Monday."""
    import pyarrow.compute as pc

    local = pc.local_timestamp(times.cast(pa.timestamp("us", timezone)))
    return pc.floor_temporal(local, unit=period).cast(pa.date32())


def shares(tables: Iterable[pa.Table], classes: list[str], name: str) -> pa.Table:
    """From scored tables whose first column is the group: its texts, and the share that each class has."""
    counts: dict[Any, np.ndarray] = {}
    for table in tables:
        pairs = pa.table({"group": table.column(0), "emotion": table["emotion"]})
        for row in pairs.group_by(["group", "emotion"]).aggregate([([], "count_all")]).to_pylist():
            group = row["group"] if row["group"] == row["group"] else None  # NaN is missing
            counts.setdefault(group, np.zeros(len(classes), int))[classes.index(row["emotion"])] += row[
                "count_all"
            ]
    groups = sorted(counts, key=lambda group: (group is None, group))
    matrix = np.array([counts[group] for group in groups], int).reshape(-1, len(classes))
    totals = matrix.sum(axis=1)
    columns = [pa.array(groups), totals, *np.round(matrix / totals[:, None], 4).T]
    return pa.table(columns, [*_renamed([name], ["texts", *classes]), "texts", *classes])
