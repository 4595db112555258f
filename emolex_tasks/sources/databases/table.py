"""The posts in a table or query: counted by day, and streamed.

The statements are SQLAlchemy expressions, so that names are quoted and values bound in every dialect.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import sqlalchemy as sa

from emolex_tasks.config.sources import DatabaseSettings
from emolex_tasks.sources import languages
from emolex_tasks.sources.crawl.errors import PermanentError
from emolex_tasks.sources.crawl.service import Day
from emolex_tasks.sources.databases.time_column import find_time_format
from emolex_tasks.sources.files import layouts
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import TableRows, strings

BATCH_ROWS = 20_000
SAMPLE_ROWS = 200
EARLIEST, LATEST = datetime(1980, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
MYSQL_TIMESTAMP = 7  # the protocol's code for that column type

Condition = sa.ColumnElement[bool]
Totals = tuple[int, int]  # rows, and the summed length of their texts


class PostTable:
    def __init__(
        self, connection: sa.Connection, name: str, settings: DatabaseSettings, timezone: str
    ) -> None:
        self.connection, self.name, self.settings = connection, name, settings
        self.source = _from_clause(settings)
        result = connection.execute(self._select(sa.text("*")).limit(0))
        types = {column[0]: column[1] for column in result.cursor.description}
        header = _as_rows(list(result.keys()), result.all())
        self.layout = layout = self._choose_layout(header)
        paths = (path for paths in vars(layout).values() if isinstance(paths, list | tuple) for path in paths)
        self.names = _present(header, [path for path in paths if isinstance(path, str)])
        time_name = _present(header, layout.time)[0]
        self.text, self.time = _column(_present(header, layout.text)[0]), _column(time_name)
        self.zone = settings.timezone or (layouts.WEIBO_ZONE if layout.weibo else timezone)
        is_mysql = connection.dialect.name in ("mysql", "mariadb")
        if is_mysql and types[time_name] == MYSQL_TIMESTAMP and not settings.timezone:
            connection.exec_driver_sql("SET time_zone = '+00:00'")  # it sends them in the session's zone
            self.zone = "UTC"
        times = connection.scalars(self._select(self.time).where(self.time.is_not(None)).limit(SAMPLE_ROWS))
        self.format = find_time_format(times.all(), ZoneInfo(self.zone))
        self._detect = languages.Detector()

    def on_days(self, first: Day, last: Day) -> Condition:
        return self._between(first.start, last.end)

    def unsortable(self) -> Condition:
        """The rows that the database cannot put in a day: no time, or one in another format."""
        return self.time.is_(None) | ~self._between(EARLIEST, LATEST)

    def totals(self, condition: Condition) -> Totals:
        rows, length = self.connection.execute(
            self._select(*_totals(_length(self.text))).where(condition)
        ).one()
        return rows, int(length or 0)

    def totals_by_day(self, days: list[Day]) -> dict[date, Totals]:
        """For days in order, in one pass over the table."""
        found = {}
        if self.format:
            edges = sorted({moment for day in days for moment in (day.start, day.end)})
            interval = _interval_number(self.time, list(map(self.format.encode, edges)), 0, len(edges) - 1)
            rows = self._select(interval.label("n"), _length(self.text).label("size"))
            rows = rows.where(self.on_days(days[0], days[-1]))
            # An offset keeps SQLite from merging the two queries, and then sorting the texts themselves.
            inner = (rows.offset(0) if self.connection.dialect.name == "sqlite" else rows).subquery()
            counted = self.connection.execute(
                sa.select(inner.c.n, *_totals(inner.c.size)).group_by(inner.c.n)
            )
            found = {edges[n]: (count, int(length or 0)) for n, count, length in counted}
        return {day.local: found.get(day.start, (0, 0)) for day in days}

    def read(self, condition: Condition) -> Generator[layouts.Batch]:
        # As text, which Arrow converts many times faster than a driver makes Python values.
        statement = self._select(*(sa.cast(_column(name), sa.String) for name in self.names)).where(condition)
        with self.connection.execute(statement, execution_options={"stream_results": True}) as result:
            for records in result.partitions(BATCH_ROWS):
                rows = _as_rows(self.names, records)
                times = layouts.times_of(rows, replace(self.layout, weibo=False), self.zone, self._day_order)
                yield layouts.posts_of(rows, self.layout, times, self.name, self.settings.lang, self._detect)

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).select_from(self.source)

    def _between(self, start: datetime, end: datetime) -> Condition:
        if not self.format:
            return sa.false()
        within = (self.time >= self.format.encode(start)) & (self.time < self.format.encode(end))
        return within & self.time.like(self.format.pattern) if self.format.pattern else within

    def _choose_layout(self, header: TableRows) -> layouts.Layout:
        settings = self.settings
        try:
            layout = layouts.choose_layout(self.name, header, settings.text_column, settings.date_column)
        except BadFile:
            layout = None
        if not (layout and _present(header, layout.text) and _present(header, layout.time)):
            raise PermanentError(
                f"name the text and the time with text_column and date_column under [sources.{self.name}]; "
                f"the columns are {', '.join(header.names)}"
            )
        return layout

    def _day_order(self) -> str:
        if not self.settings.day_order:
            raise PermanentError(
                f"the day or the month could come first in {self.time.name}; "
                f'set day_order = "dmy" or "mdy" under [sources.{self.name}]'
            )
        return self.settings.day_order


def _from_clause(settings: DatabaseSettings) -> sa.FromClause:
    if settings.query:
        # A colon would start a parameter, and a comment on the last line would hide the closing bracket.
        query = settings.query.strip().rstrip(";").replace(":", r"\:")
        return sa.text(f"{query}\n").columns().subquery("posts")
    schema, _, table = (settings.table or "").rpartition(".")
    return sa.table(table, schema=schema or None)


def _column(name: str) -> sa.ColumnClause[Any]:
    return sa.column(sa.quoted_name(name, quote=True))


def _present(rows: TableRows, wanted: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(rows.name_of, wanted))))


def _as_rows(names: list[str], records: Sequence[Sequence[Any]]) -> TableRows:
    columns = [strings([record[index] for record in records]) for index in range(len(names))]
    return TableRows(pa.table(columns, names=names), range(len(records)))


def _length(text: sa.ColumnElement[Any]) -> Any:
    return sa.func.char_length(sa.cast(text, sa.String))


def _totals(length: sa.ColumnElement[Any]) -> tuple[Any, Any]:
    return sa.func.count(), sa.func.sum(length)


def _interval_number(value: sa.ColumnElement[Any], edges: list[Any], low: int, high: int) -> Any:
    """A binary search in SQL: the n from `low` up for which edges[n] <= value < edges[n + 1]."""
    if high - low == 1:
        return sa.literal_column(str(low))
    middle = (low + high) // 2
    below, above = _interval_number(value, edges, low, middle), _interval_number(value, edges, middle, high)
    return sa.case((value < edges[middle], below), else_=above)
