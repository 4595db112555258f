"""A batch of rows from any kind of file, and finding the header of a table."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa

HEADER_ROWS = 50  # how far down a header is looked for
BAD_BYTES = "bytes that are not in the file's encoding"
_SURROGATE = re.compile("[\ud800-\udfff]")


def fold(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one column name."""
    return re.sub(r"[\s_\-\ufeff]", "", name).casefold()


def as_text(value: Any) -> str | None:
    """A JSON value or a spreadsheet's cell, as a person would have typed it."""
    if value is None or isinstance(value, str):
        return value and _SURROGATE.sub("\ufffd", value)  # half an emoji, where a service cut the text
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bool | list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return value.isoformat().replace("T", " ") if isinstance(value, date) else str(value)


def strings(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string()) if len(values) else pa.nulls(0, pa.string())
    except (pa.ArrowException, UnicodeError):
        return pa.array([str(v) if type(v) is int else as_text(v) for v in values], pa.string())


def column_strings(column: pa.Array) -> pa.Array:
    if not pa.types.is_floating(column.type):  # Arrow would write a long id as 4.8e+15
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.string())
    return strings(column.to_pylist())


class Rows:
    """Rows and the line on which each starts. An unreadable one is null, with its cause in `faults`."""

    names: list[str]

    def __init__(self, lines: Sequence[int], faults: Mapping[int, str] | None) -> None:
        self.lines = lines
        self.faults = dict(faults or {})  # by position in the batch

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.names)}

    def name_of(self, wanted: str) -> str | None:
        return wanted if wanted in self.names else self._by_folded_name.get(fold(wanted))

    def column(self, path: str) -> pa.Array | None:
        """A column by its name in any case, or a nested field by a dotted path."""
        if (name := self.name_of(path)) is not None:
            return self._array(name)
        first, *steps = path.split(".")
        if (name := self.name_of(first)) is None:
            return None
        values = self._values(name)
        for step in steps:
            values = [value.get(step) if isinstance(value, dict) else None for value in values]
        return strings(values) if any(value is not None for value in values) else None

    def table(self, names: Iterable[str]) -> pa.Table:
        missing = pa.nulls(len(self), pa.string())
        return pa.table({name: self._array(name) if name in self.names else missing for name in names})

    def _array(self, name: str) -> pa.Array:
        raise NotImplementedError

    def _values(self, name: str) -> list[Any]:
        raise NotImplementedError


class TableRows(Rows):
    def __init__(
        self, table: pa.Table, lines: Sequence[int], faults: Mapping[int, str] | None = None
    ) -> None:
        super().__init__(lines, faults)
        self.names = distinct(table.column_names)
        self._table = table.rename_columns(self.names)

    def _array(self, name: str) -> pa.Array:
        column = self._table[name]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    def _values(self, name: str) -> list[Any]:
        return self._table[name].to_pylist() if pa.types.is_struct(self._table[name].type) else []


class RecordRows(Rows):
    """JSON objects. Only the fields that are asked for become columns."""

    def __init__(
        self, records: list[dict[str, Any]], lines: Sequence[int], faults: Mapping[int, str] | None = None
    ) -> None:
        super().__init__(lines, faults)
        self.records = records
        keys = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape)
        self.names = [key for key in keys if not _SURROGATE.search(key)]

    def _array(self, name: str) -> pa.Array:
        return strings(self._values(name))

    def _values(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with `_2` and so on after those that repeat."""
    taken: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in names:
        candidate = name
        while candidate in taken:
            uses[name] += 1
            candidate = f"{name}_{uses[name] + 1}"
        taken[candidate] = None
    return list(taken)


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def known_names(cells: Sequence[str], wanted: Collection[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 200}.intersection(wanted))


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int | None:
    """The first row with the most `wanted` (folded) names; a title or note above a table is narrower."""
    widths = {index: width for index, cells in enumerate(rows[:HEADER_ROWS]) if (width := filled(cells))}
    if not widths:
        return None
    usual = sorted(widths.values())[len(widths) // 2]

    def merit(index: int) -> tuple[int, bool, bool]:
        cells = rows[index]
        known = known_names(cells, wanted)
        # Under rows as wide as its own, a word such as `post` may be a value rather than a name.
        if known and (above := sum(other < index and widths[other] >= widths[index] for other in widths)):
            others = (rows[other] for other in widths if rows[other] != cells)
            recurs = any(
                a == b and fold(a) in wanted for row in others for a, b in zip(row, cells, strict=False)
            )
            known *= not recurs and above <= 3
        return known, widths[index] > usual / 2, known > 0 and widths[index] >= usual

    return max(widths, key=merit)


def lacks_header(names: Sequence[str], wanted: Collection[str]) -> bool:
    """Whether the first row is already a post: one column of texts, under no name that is known."""
    return len(names) == 1 and "text" in wanted and not known_names(names, wanted)


def header_names(header: Sequence[str], below: Sequence[Sequence[str]]) -> list[str]:
    """The header without the unnamed columns at its end that most rows leave empty."""
    width = len(header)
    rows = [cells for cells in below if filled(cells)]
    while width > 1 and not header[width - 1].strip():
        if 2 * sum(filled(cells[width - 1 : width]) for cells in rows) > len(rows):
            break
        width -= 1
    return list(header[:width])


def under_header(names: list[str], rows: Iterable[tuple[int, list[str] | str]]) -> TableRows:
    """A table from (line, cells or the cause of a fault). Empty rows and repeated headers are left out."""
    width, last_name = len(names), names[-1]
    kept: list[Sequence[str | None]] = []
    lines, faults = [], {}
    for line, cells in rows:
        if not isinstance(cells, str) and len(cells) != width:
            if filled(cells[width:]):
                cells = f"{len(cells)} cells under a header of {width}: the columns are shifted"
            else:
                cells = cells[:width] + [""] * (width - len(cells))
        if isinstance(cells, str):
            faults[len(kept)] = cells
            kept.append([None] * width)
        elif (width > 1 and not any(map(str.strip, cells))) or (
            cells[-1].lstrip("\ufeff") == last_name and list(map(fold, cells)) == list(map(fold, names))
        ):
            continue
        else:
            kept.append(cells)
        lines.append(line)
    columns = [strings([cells[index] for cells in kept]) for index in range(width)]
    return TableRows(pa.table(columns, names=names), lines, faults)
