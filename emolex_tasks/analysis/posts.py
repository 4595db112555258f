"""Posts to analyse, in batches: from a file or from the stored corpus, within a range of local days."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.common import parallel
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.keys import clock_times
from emolex_tasks.corpus.manifest import Slice
from emolex_tasks.corpus.schema import TIME
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.lexicon.batches import WORTH_CORES, even_batches
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.multilingual import Router
from emolex_tasks.lexicon.scorer import Scorer

PERIODS = ("hour", "day", "week", "month", "year")
STORED_COLUMNS = ("source", "lang", "is_repost")

Result = TypeVar("Result")


class Batch(NamedTuple):
    lexicon: Lexicon | None  # None for a language that has no lexicon
    posts: pa.Table  # `text`, `time`, and perhaps `group`


@dataclass(frozen=True)
class Grouping:
    """What a row of shares stands for. With neither part, there is one row for all posts."""

    period: str | None = None
    column: str | None = None

    @classmethod
    def parse(cls, names: Sequence[str]) -> Self:
        names = [name for name in names if name.lower() != "all"]
        periods = [name.lower() for name in names if name.lower() in PERIODS]
        columns = [name for name in names if name.lower() not in PERIODS]
        if len(periods) > 1 or len(columns) > 1:
            raise UserError(f"cannot group by {' and '.join(names)}; give at most one period and one column")
        return cls(next(iter(periods), None), next(iter(columns), None))

    @property
    def keys(self) -> list[str]:
        return ["period"] * bool(self.period) + ["group"] * bool(self.column)

    def keys_of(self, posts: pa.Table, zone: str) -> dict[str, pa.ChunkedArray]:
        return {
            key: periods(posts["time"], self.period, zone) if key == "period" and self.period else posts[key]
            for key in self.keys
        }


def periods(times: pa.ChunkedArray, period: str, zone: str) -> pa.ChunkedArray:
    """The local start of each time's period. Weeks start on Monday."""
    starts = pc.floor_temporal(clock_times(times, zone), unit=period)
    return starts.cast(pa.timestamp("s") if period == "hour" else pa.date32())


@dataclass(frozen=True)
class Days:
    """A range of local days, which may be open at either end."""

    zone: str
    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise UserError(f"the range starts on {self.first}, after its end on {self.last}")

    @property
    def is_bounded(self) -> bool:
        return bool(self.first or self.last)

    def holds(self, days: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.and_(
            pc.greater_equal(days, self.first or date.min), pc.less_equal(days, self.last or date.max)
        )

    def select(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Undated posts are in no bounded range."""
        for lexicon, posts in batches:
            if self.is_bounded:
                posts = posts.filter(self.holds(periods(posts["time"], "day", self.zone)))
            if len(posts):
                yield Batch(lexicon, posts)

    def may_overlap(self, part: Slice) -> bool:
        if not (part.first and part.last):
            return not self.is_bounded
        margin = timedelta(days=1)  # a slice's span is in UTC
        return (part.last + margin).date() >= (self.first or date.min) and (part.first - margin).date() <= (
            self.last or date.max
        )


def posts_table(texts: Any, times: Any = None, groups: Any = None) -> pa.Table:
    columns = {
        "text": texts.cast(pa.large_string()).fill_null(""),
        "time": pa.nulls(len(texts), TIME) if times is None else times.cast(TIME),
    }
    return pa.table(columns if groups is None else columns | {"group": groups})


def group_column(table: pa.Table, name: str, where: object) -> pa.ChunkedArray:
    """A column by its name in any case, with NaN and empty text made missing."""
    names = [own.strip().lower() for own in table.column_names]
    if name.lower() not in names:
        raise UserError(f"{where} has no column {name!r}; it has {', '.join(table.column_names)}")
    column = table.column(names.index(name.lower()))
    if pa.types.is_nested(column.type):
        raise UserError(f"{where}: {name!r} holds several values in a row; group by a column that holds one")
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        column = pc.utf8_trim_whitespace(column.cast(pa.string()))
        return pc.if_else(pc.equal(column, ""), None, column)
    return column


def in_batches(lexicon: Lexicon | None, posts: pa.Table) -> Iterator[Batch]:
    return (Batch(lexicon, posts[rows]) for rows in even_batches(len(posts)) if len(posts))


def routed(router: Router, posts: pa.Table, labels: pa.Array | None = None) -> Iterator[Batch]:
    """Each post with the lexicon of its own language, which is detected where `labels` do not give it."""
    for lang, rows in router.split(posts["text"].combine_chunks(), labels).items():
        own = posts if len(rows) == len(posts) else posts.take(rows)
        is_known = lang in router.lexicons
        yield from in_batches(router.lexicons[lang] if is_known else None, own)


def stored_batches(
    workspace: Workspace,
    parts: Iterable[Slice],
    lexicon_of: Callable[[str], Lexicon | None],
    column: str | None,
) -> Iterator[Batch]:
    if column and column.lower() not in STORED_COLUMNS:
        raise UserError(f"stored posts have no column {column!r}; they have {', '.join(STORED_COLUMNS)}")
    for part in parts:
        table = read_slice(workspace, part, ["text", "time", *([column.lower()] if column else [])])
        groups = group_column(table, column, "the corpus") if column else None
        yield Batch(lexicon_of(part.lang), posts_table(table["text"], table["time"], groups))


def map_batches(
    work: Callable[[Scorer | None, pa.Table], Result], batches: Iterable[Batch]
) -> Iterator[Result]:
    """`work` on each batch, in order. A long stream uses every core."""
    rest, ahead = iter(batches), list[Batch]()
    while (count := sum(len(posts) for _, posts in ahead)) <= WORTH_CORES and (more := list(islice(rest, 1))):
        ahead += more
    if count <= WORTH_CORES:
        return (work(lexicon.scorer if lexicon is not None else None, posts) for lexicon, posts in ahead)
    scorers = {lexicon.folder: lexicon.scorer for lexicon, _ in ahead if lexicon is not None}
    for scorer in scorers.values():
        scorer.prepare()  # so that each worker does not build the tables again
    # `take` copies: sending a mere slice would send all that it was cut from.
    jobs = (
        (None if lexicon is None else lexicon.folder, posts.take(np.arange(len(posts))))
        for lexicon, posts in chain(ahead, rest)
    )
    return parallel.starmap(partial(_in_worker, work, scorers), jobs, parallel.available_workers())


def _in_worker(
    work: Callable[[Scorer | None, pa.Table], Result],
    scorers: dict[Path, Scorer],
    folder: Path | None,
    posts: pa.Table,
) -> Result:
    if folder and folder not in scorers:
        scorers[folder] = Scorer.load(folder)
    return work(scorers[folder] if folder else None, posts)
