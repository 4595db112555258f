"""A batch of rows from any kind of file."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

BATCH_ROWS = 65_536
BAD_BYTES = "bytes that are not in the file's encoding"
_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(4096)
def fold(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one column name."""
    return re.sub(r"[\s_\-\ufeff]", "", name).casefold()


def as_text(value: Any) -> str | None:
    """A JSON value or a spreadsheet's cell, as a person would have typed it."""
    if value is None or isinstance(value, str):
        return value and _SURROGATE.sub("\ufffd", value)  # half an emoji, where a service cut the text
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list) and {_is_styled(part) for part in value if type(part) is not str} == {True}:
        return as_text("".join(str(part["text"] if _is_styled(part) else part) for part in value))
    if isinstance(value, bool | list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return value.isoformat().replace("T", " ") if isinstance(value, date) else str(value)


def _is_styled(part: Any) -> bool:
    """Telegram writes a text with links or bold words as a list of plain and styled parts."""
    return isinstance(part, dict) and {"type", "text"} <= part.keys()


def as_number(cell: str) -> float | None:
    """A cell's number, however a spreadsheet spells it.

    >>> as_number("0,5"), as_number("５E-01"), as_number("nan")
    (0.5, 0.5, None)
    """
    try:
        value = float(cell.replace(",", ".").replace("．", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers is empty, or says so as R, pandas and Excel do."""
    return cell.strip().lower() in ("", "na", "nan", "n/a", "#n/a", "null", "-")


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


def numbered(names: Sequence[str], given: str) -> str:
    """The name of the column that a number counted from 1 stands for. A name stays as it is."""
    is_number = given not in names and given.isdecimal() and 0 < int(given) <= len(names)
    return names[int(given) - 1] if is_number else given


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:25]) + (" and more" if len(names) > 25 else "")


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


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
