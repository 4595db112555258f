"""Finding a table's header, and the row at which its data starts.

`wanted` holds folded column names that give a header away. A number among them means that columns are
chosen by position, so the table may have no header.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from emolex_tasks.sources.files.rows import filled, fold, is_missing

HEADER_ROWS = 50  # how far down a header is looked for
ABOVE_HEADER = "a row above the header; move the header to the top if it is data"
_NUMERIC = re.compile(r"\s*[-+]?\d")

Sample = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int  # the first row to read, which is above the header if the table was sorted with it
    doubtful: Sequence[int] = ()  # rows before `start` that may be data, and so are reported
    is_written: bool = True  # false if the names are made up


def known_names(cells: Sequence[str], wanted: Collection[str]) -> int:
    names = {fold(cell) for cell in cells if len(cell) < 200}
    return sum(not name.isdigit() for name in names.intersection(wanted))


def is_by_number(wanted: Collection[str]) -> bool:
    return any(map(str.isdigit, wanted))


def header_row(rows: Sample, wanted: Collection[str]) -> int | None:
    """The first row with the most wanted names; a title or note above a table is narrower."""
    widths = {index: width for index, cells in enumerate(rows[:HEADER_ROWS]) if (width := filled(cells))}
    if not widths:
        return None
    usual = sorted(widths.values())[len(widths) // 2]

    def merit(index: int) -> tuple[int, bool, bool]:
        cells = rows[index]
        known = known_names(cells, wanted)
        # Under rows as wide as its own, a word such as `post` may be a value rather than a name.
        above = [rows[other] for other in widths if other < index and widths[other] >= widths[index]]
        if known and above:
            others = (rows[other] for other in widths if rows[other] != cells)
            recurs = any(
                a == b and fold(a) in wanted for row in others for a, b in zip(row, cells, strict=False)
            )
            is_like_data = shape(cells) == shape(above[-1]) and (len(above) > 3 or "0" in shape(cells))
            known *= not recurs and (known > 1 or not is_like_data)
        return known, widths[index] > usual / 2, known > 0 and widths[index] >= usual

    return max(widths, key=merit)


def find_header(rows: Sample, wanted: Collection[str]) -> Header | None:
    """The header of a table with these first rows; None if they are all empty."""
    if (index := header_row(rows, wanted)) is None:
        return None
    below = [cells for cells in rows[index + 1 : index + HEADER_ROWS] if filled(cells)]
    names = _without_empty_columns(rows[index], below)
    if not known_names(names, wanted):
        if len(names) == 1 and "text" in wanted and not is_by_number(wanted):
            return Header(["text"], 0, is_written=False)
        if is_by_number(wanted) and not _looks_like_names(names, below):
            width = max(map(len, [names, *below]))
            first = next(n for n, cells in enumerate(rows) if n == index or filled(cells) > 1)
            return Header([f"column{n + 1}" for n in range(width)], first, is_written=False)
    shapes = set(map(shape, below))
    wide = [n for n in range(index) if filled(rows[n]) > len(names) / 2]
    if len(names) > 1 and any(shape(rows[n]) in shapes or not below for n in wide):
        return Header(names, wide[0])
    # An empty row separates a table from the notes above it.
    doubtful = [n for n in wide if filled(rows[n]) >= filled(names) and all(map(filled, rows[n:index]))]
    return Header(_with_missing_name(names, below, wanted), index + 1, doubtful)


def shape(cells: Sequence[str]) -> str:
    """Which cells are empty, numeric or words."""
    return "".join("0" if _NUMERIC.match(cell) else "a" if cell.strip() else " " for cell in cells).rstrip()


def _looks_like_names(cells: Sequence[str], below: Sample) -> bool:
    """Whether the cells are short words, with one above a column of numbers; or are pandas' 0, 1, 2."""
    if "0" in shape(cells) or any(len(cell) > 40 for cell in cells):
        return list(cells) == [str(n) for n in range(len(cells))]
    columns = zip(cells, zip(*map(shape, below), strict=False), strict=False)
    return any(not is_missing(cell) and set(column) == {"0"} for cell, column in columns)


def _without_empty_columns(header: Sequence[str], below: Sample) -> list[str]:
    """The header without the unnamed columns at its end that most rows leave empty."""
    width = len(header)
    while width > 1 and not header[width - 1].strip():
        if 2 * sum(filled(cells[width - 1 : width]) for cells in below) > len(below):
            break
        width -= 1
    return list(header[:width])


def _with_missing_name(names: list[str], below: Sample, wanted: Collection[str]) -> list[str]:
    """An empty name is added to a header that is one cell shorter than nearly all rows."""
    longer = [cells for cells in below if len(cells) == len(names) + 1]
    if len(longer) <= 0.9 * len(below) or not any(cells[-1].strip() for cells in longer):
        return names
    if fold(names[0]) != "id" and all(cells[0] == str(n) for n, cells in enumerate(longer, 1)):
        return ["", *names]  # R writes no name above its row numbers
    # A comma in a text that was not quoted also adds a cell.
    is_split = fold(names[-1]) in wanted or any(cell[:1] == " " for cells in longer for cell in cells)
    return names if is_split and not is_by_number(wanted) else [*names, ""]
