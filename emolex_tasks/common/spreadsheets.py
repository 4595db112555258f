"""Writing a stream of tables to a file that opens as it is in a spreadsheet, with text that stays text."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from emolex_tasks.common import arrow, storage
from emolex_tasks.common.errors import UserError

BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel reads UTF-8 as the local code page
_FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"
ESCAPED_FORMULA = r"^'(\s*[=+\-@])"  # as `as_text` writes one
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767


def as_text(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    is_formula = pc.match_substring_regex(cells, _FORMULA_START)
    if not pc.any(is_formula).as_py():
        return cells
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def _flat(column: pa.ChunkedArray) -> Any:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return arrow.strings([None if value is None else _json(value) for value in column.to_pylist()])
    if pa.types.is_dictionary(column.type) or column.type in (pa.large_string(), pa.string_view()):
        return column.cast(pa.string())
    return column


def write_csv(
    tables: Iterable[pa.Table], stream: BinaryIO, *, delimiter: str = ",", mark: bool = True
) -> None:
    for number, table in enumerate(tables):
        if number == 0 and mark:
            stream.write(BYTE_ORDER_MARK)
        columns = [as_text(c) if c.type == pa.string() else c for c in map(_flat, table.columns)]
        names = as_text(arrow.strings(table.column_names)).to_pylist()
        options = csv.WriteOptions(include_header=number == 0, delimiter=delimiter, batch_size=16_384)
        csv.write_csv(pa.Table.from_arrays(columns, names), stream, options)


def write_xlsx(tables: Iterable[pa.Table], stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(stream, options | {"nan_inf_to_errors": True}) as book:
        sheet, row = book.add_worksheet(), 0
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # or `{=1}` is a formula
        sheet.freeze_panes(1, 0)
        for table in tables:
            columns = [map(_cell, _flat(column).to_pylist()) for column in table.columns]
            for cells in chain([] if row else [table.column_names], zip(*columns, strict=True)):
                if row == SHEET_ROWS:
                    raise UserError(
                        f"a workbook holds at most {SHEET_ROWS - 1:,} rows; write .csv or .parquet"
                    )
                sheet.write_row(row, 0, cells)
                row += 1


def _cell(value: Any) -> Any:
    """Excel keeps only 15 digits of a number, so a long id goes as text."""
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        return value
    if len(text := _NOT_IN_XML.sub(" ", str(value))) > CELL_CHARACTERS:
        raise UserError(
            f"a workbook's cell holds at most {CELL_CHARACTERS:,} characters; write .csv or .parquet"
        )
    return text


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_rows(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for table in tables:
        for row in table.to_pylist():
            yield _json({name: value if value == value else None for name, value in row.items()}).encode()


def write_json(tables: Iterable[pa.Table], stream: BinaryIO) -> None:
    stream.write(b"[")
    stream.writelines(b",\n" + row if number else row for number, row in enumerate(_json_rows(tables)))
    stream.write(b"]\n")


def write_json_lines(tables: Iterable[pa.Table], stream: BinaryIO) -> None:
    stream.writelines(row + b"\n" for row in _json_rows(tables))


def write_parquet(tables: Iterable[pa.Table], stream: BinaryIO) -> None:
    first = next(rest := iter(tables))
    with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        for table in chain([first], rest):
            writer.write_table(table)


WRITERS: dict[str, Any] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, delimiter="\t"),
    ".xlsx": write_xlsx,
    ".json": write_json,
    ".jsonl": write_json_lines,
    ".parquet": write_parquet,
}


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise UserError(f"cannot tell the format of {path}; end its name in {', '.join(WRITERS)}")


def write_table_file(tables: Iterable[pa.Table], path: Path) -> int:
    """In the format that the name ends in. Returns the number of rows."""
    check_table_name(path)
    rows = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal rows
        for table in tables:
            rows += len(table)
            yield table

    with storage.atomic(path, durable=False) as temporary, temporary.open("wb") as stream:
        WRITERS[path.suffix.lower()](counted(), stream)
    return rows
