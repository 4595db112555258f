"""The one reader of users' files: posts to import or score, labelled sentences and word lists."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from emolex_tasks.common.addresses import locate
from emolex_tasks.common.errors import UserError
from emolex_tasks.common.spreadsheets import ESCAPED_FORMULA
from emolex_tasks.sources.files import dates, delimited, formats, layouts, opening, workbooks
from emolex_tasks.sources.files.formats import Part
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import (
    BAD_BYTES,
    RecordRows,
    Rows,
    column_strings,
    distinct,
    listed,
    numbered,
)


@dataclass(frozen=True)
class PostRows:
    """A batch of rows of posts, with what is known about the table that it came from."""

    where: str
    rows: Rows
    layout: layouts.Layout
    day_order: dates.DayOrder

    def times(self, zone: str) -> pa.Array:
        try:
            return layouts.times_of(self.rows, self.layout, zone, self.day_order)
        except BadFile as error:
            raise BadFile(f"{self.where}: {error}") from error


def read_post_rows(
    path: Path | str,
    *,
    text_column: str | None = None,
    date_column: str | None = None,
    encoding: str | None = None,
    day_order: str | None = None,
) -> Iterator[PostRows]:
    if day_order and day_order not in dates.ORDERS:
        raise UserError(f"--day-order is dmy, mdy or ymd, not {day_order!r}")
    for part in _post_parts(locate(path), text_column, encoding):
        layout = None
        for rows in part.batches():
            if layout is None and rows.names and len(rows) > len(rows.faults):
                layout = layouts.choose_layout(part.name, rows, _own_column(part, text_column), date_column)
                order = cache(partial(_day_order, part, layout, day_order))
            if layout:
                yield PostRows(part.name, rows, layout, order)
            elif len(rows):  # nothing readable so far
                yield PostRows(part.name, rows, layouts.layouts()["table"], str)
        head = None if layout else next(part.batches(), None)
        if head is not None and head.names and not _is_nested(head):  # a header alone is still checked
            layouts.choose_layout(part.name, head, _own_column(part, text_column), date_column)


def _post_parts(path: Path, text_column: str | None, encoding: str | None) -> Iterator[Part]:
    choose = partial(_tables_of_posts, text_column=text_column)
    return formats.parts(path, layouts.header_words(text_column), encoding, choose)


def _tables_of_posts(name: str, tables: list[Part], text_column: str | None) -> list[Part]:
    """A database's tables with the user's column, or else a crawler's, or else those with a text column."""
    heads = {part: next(part.batches()) for part in tables}
    if text_column:
        columns = {part: numbered(heads[part].names, _own_column(part, text_column) or "") for part in tables}
        chosen = [part for part in tables if heads[part].name_of(columns[part])]
    elif not (chosen := [part for part in tables if layouts.known_layout(heads[part])]):
        texts = {part: found for part in tables if (found := layouts.text_candidates(heads[part]))}
        # Tables with differently named texts may be posts and a log.
        if len({column.lower() for found in texts.values() for column in found}) > 1:
            choices = [f"{part.table}.{column}" for part, found in texts.items() for column in found]
            raise BadFile(
                f"{name} has several columns that could be the text: {listed(choices)}; name one with --text-column"
            )
        chosen = list(texts)
    if not chosen:
        column = f"a column {text_column!r}" if text_column else "a column known to be the text"
        raise BadFile(
            f"{name} has no table with {column}; name it with --text-column TABLE.COLUMN "
            f"(its tables are {listed([part.table for part in tables])})"
        )
    return chosen


def _own_column(part: Part, column: str | None) -> str | None:
    return column.removeprefix(f"{part.table}.") if column and part.table else column


def _is_nested(rows: Rows) -> bool:
    """Nested fields show only once there are rows."""
    return any(pa.types.is_nested(kind) for kind in rows.table(rows.names).schema.types)


def _day_order(part: Part, layout: layouts.Layout, given: str | None) -> str:
    columns = (column for rows in part.batches() for column in layouts.time_columns(rows, layout))
    return given or dates.settle_day_order(columns, "ymd" if layout.weibo else None)


def read_texts(
    path: Path | str,
    *,
    with_time: bool = False,
    timezone: str = "Asia/Shanghai",
    on_reject: Callable[[str], None] | None = None,
    **options: Any,
) -> Iterator[tuple[Any, ...]]:
    """Batches of the file's own columns and each row's text; `with_time` adds each row's time in UTC.

    `options` are those of `read_post_rows`. A row that cannot be read raises an error; if `on_reject` is
    given it gets the message instead, and the row keeps its place with every column null.
    """
    path = locate(path)
    schema = _all_columns(path, options.get("text_column"), options.get("encoding"))

    def columns(batch: PostRows) -> tuple[Any, ...]:
        return (
            _conformed(batch.rows.table(schema.names), schema),
            layouts.texts_of(batch.rows, batch.layout),
            *([batch.times(timezone)] if with_time else []),
        )

    is_empty = True
    for batch in read_post_rows(path, **options):
        for message in _faults(batch.where, batch.rows):
            if on_reject is None:
                raise BadFile(f"{message}; repair or remove that row")
            on_reject(message)
        if len(batch.rows):
            is_empty = False
            yield columns(batch)
    if is_empty:
        yield columns(PostRows(str(path), RecordRows([], []), layouts.layouts()["table"], str))


def _all_columns(path: Path, text_column: str | None, encoding: str | None) -> pa.Schema:
    """A JSON field may first appear on the last line, so such a file is read once for its names."""
    types: dict[str, pa.DataType] = {}
    for part in _post_parts(path, text_column, encoding):
        for rows in part.batches():
            if isinstance(rows, RecordRows):
                types |= dict.fromkeys(rows.names, pa.string())
                continue
            for field in rows.table(rows.names).schema:
                types[field.name] = (
                    field.type if types.get(field.name, field.type) == field.type else pa.string()
                )
            break
    return pa.schema(types or {"text": pa.string()})


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def conform(column: pa.ChunkedArray, kind: pa.DataType) -> Any:
        if column.type == kind:
            return column
        return column_strings(column) if kind == pa.string() else pa.nulls(len(column), kind)

    return pa.table(list(map(conform, table.columns, schema.types)), schema=schema)


def _faults(where: str, rows: Rows) -> list[str]:
    return [f"{where}, line {rows.lines[index]}: {cause}" for index, cause in rows.faults.items()]


def read_table(path: Path, *, wanted: Collection[str] = (), encoding: str | None = None) -> pa.Table:
    """A whole small table as strings, with its column names stripped and in lower case."""
    tables = []
    for part in formats.parts(locate(path), wanted, encoding):
        for rows in part.batches():
            if faults := _faults(part.name, rows):
                raise BadFile(f"{faults[0]}; repair or remove that row")
            columns = [column_strings(column) for column in rows.table(rows.names).columns]
            tables.append(pa.table(columns, names=distinct(name.strip().lower() for name in rows.names)))
    return pa.concat_tables(tables, promote_options="default").combine_chunks() if tables else pa.table({})


def read_rows(path: Path, *, encoding: str | None = None) -> list[list[str]]:
    """A whole small file as rows of stripped cells. No row is a header, and empty rows are left out."""
    with opening.blaming(path):
        found = [row for member in opening.members(locate(path)) for row in _raw_rows(member, encoding)]
    return [cells for row in found if any(cells := list(map(_plain_cell, row)))]


def _plain_cell(cell: str | None) -> str:
    text = (cell or "").strip()
    return text[1:] if text.startswith("'") and re.match(ESCAPED_FORMULA, text) else text


def _raw_rows(member: opening.Member, encoding: str | None) -> list[Any]:
    if formats.is_workbook(member):
        return next((cells for _, cells in workbooks.read_sheets(member)), [])
    if formats.is_parquet(member):
        table = pa.concat_tables(rows.table(rows.names) for rows in formats.read_parquet(member))
        columns = [column_strings(column).to_pylist() for column in table.columns]
        return [table.column_names, *zip(*columns, strict=True)]
    lines = delimited.split_lines(_decoded(member, encoding).encode())
    found, _ = delimited.parse(lines, delimited.Dialect(delimited.commonest_separator(lines), spaced=True))
    # In a word list, a lone quote is a word or part of one.
    return [[lines[line - 1]] if isinstance(cells, str) else cells for line, cells in found]


def _decoded(member: opening.Member, encoding: str | None) -> str:
    data = b"".join(formats.text_head(member, encoding or opening.find_encoding(member))[1])
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{member.name}, line {line}: {BAD_BYTES}; save it again as UTF-8") from error
