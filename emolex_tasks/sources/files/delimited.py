"""CSV and its relatives. Arrow reads each block that is provably well formed; the rest go row by row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from emolex_tasks.common import arrow
from emolex_tasks.sources.files import headers, rows
from emolex_tasks.sources.files.headers import HEADER_ROWS
from emolex_tasks.sources.files.opening import MAX_RECORD_BYTES
from emolex_tasks.sources.files.rows import TableRows

ONE_COLUMN = "\x1f"  # a separator that text does not hold
MAX_QUOTED_BYTES = 4 * 2**20  # a quote that is still open after this is taken to be unclosed
_UNDECODED = re.compile("[\udc80-\udcff]")

csv.field_size_limit(MAX_RECORD_BYTES)

Row = tuple[int, list[str] | str]  # the line, and the cells or the cause of a fault


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool = False  # a space follows each separator


def split_lines(block: bytes) -> list[str]:
    return io.StringIO(block.decode("utf-8", "surrogateescape"), newline="").readlines()


def is_undecoded(text: str) -> bool:
    return bool(_UNDECODED.search(text))


def parse(
    lines: list[str], dialect: Dialect, first_line: int = 1, *, more: bool = False
) -> tuple[list[Row], int]:
    """The rows, and how many lines they took: with `more` to come, a row still open at the end is left."""
    found: list[Row] = []
    start = alone_until = 0
    while start < len(lines):
        # What a runaway quote swallowed is read a line at a time, which keeps the work linear.
        offset, stop = start, start + 1 if start < alone_until else len(lines)
        reader = csv.reader(
            map(lines.__getitem__, range(start, stop)),
            delimiter=dialect.separator,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
        try:
            for cells in reader:
                if dialect.separator == "\t" and _are_rows(
                    lines[start : offset + reader.line_num], len(cells)
                ):
                    raise csv.Error("the quotes belong to the texts")
                found.append((first_line + start, rows.BAD_BYTES if is_undecoded("".join(cells)) else cells))
                start = offset + reader.line_num
        except csv.Error as error:
            open_at_end = more and stop == len(lines) and "end of data" in str(error)
            if open_at_end and sum(map(len, lines[start:])) < MAX_QUOTED_BYTES:
                break
            alone_until = max(alone_until, offset + reader.line_num - 1)
            found.append((first_line + start, _loosely(lines[start], dialect)))
            start += 1
    return found, start


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether the lines between two stray quotes are each a whole row of a tab-separated file."""
    if len(lines) < 2 or width < 2 or any(line.count("\t") != width - 1 for line in lines):
        return False
    return headers.shape(lines[0].split("\t")) == headers.shape(lines[-1].split("\t"))


def _loosely(line: str, dialect: Dialect) -> list[str] | str:
    """A line whose writer did not escape quotes, as in `"Yes" she said`."""
    if is_undecoded(line):
        return rows.BAD_BYTES
    cells = line.rstrip("\r\n").split(dialect.separator)
    is_open = any(cell.lstrip().startswith('"') and cell.count('"') % 2 for cell in cells)
    if is_open and dialect.separator != "\t":  # many tab-separated files quote nothing
        return "a quote is not closed"
    return [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in cells]


def first_rows(lines: list[str], dialect: Dialect) -> list[list[str]]:
    found, _ = parse(lines[: 20 * HEADER_ROWS], dialect)
    return [[] if isinstance(cells, str) else cells for _, cells in found[:HEADER_ROWS]]


def usual_width(sample: Iterable[list[str]]) -> tuple[float, int]:
    """The commonest number of cells, after the share of rows that have it."""
    widths = Counter(len(cells) for cells in sample if rows.filled(cells))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return widths[width] / max(widths.total(), 1), width


def commonest_separator(lines: list[str]) -> str:
    """For a file with no header and ragged rows: the separator that most lines have outside quotes."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    return max([ONE_COLUMN, "\t", ";", ","], key=lambda separator: sum(separator in line for line in bare))


def find_dialect(lines: list[str], wanted: Collection[str]) -> Dialect:
    """The separator that reveals the most `wanted` names, or else that splits most rows alike."""

    def merit(separator: str) -> tuple[int, float, bool, int]:
        sample = first_rows(lines, Dialect(separator, spaced=True))
        header = headers.header_row(sample, wanted)
        names = [] if header is None else sample[header]
        known = headers.known_names(names, wanted)
        share, width = usual_width(sample)
        if separator == ONE_COLUMN:
            return known, 0.45, False, 1
        splits = len(names) > 1 if known else width > 1
        return known, (known + share) * splits, separator == "\t", width

    separator = max([",", "\t", ";", "|", ONE_COLUMN], key=merit)
    sample = first_rows(lines, Dialect(separator))
    header = headers.header_row(sample, wanted)
    later = [] if header is None else sample[header][1:]
    return Dialect(separator, spaced=bool(later) and all(cell.startswith(" ") for cell in later))


def read(
    blocks: Iterator[bytes], head: list[str], dialect: Dialect, wanted: Collection[str]
) -> Iterator[TableRows]:
    """The rows under the header, which is looked for in `head`, the first lines."""
    if not (header := headers.find_header(first_rows(head, dialect), wanted)):
        return
    starts = [*(line for line, _ in parse(head[: 20 * HEADER_ROWS], dialect)[0]), len(head) + 1]
    names, line, rest = header.names, starts[header.start], b""
    skip = len("".join(head[: line - 1]).encode("utf-8", "surrogateescape"))
    yield rows.under_header(names, [])  # a file with no rows still has columns
    if header.doubtful:
        yield rows.under_header(names, [(starts[row], headers.ABOVE_HEADER) for row in header.doubtful])
    for block in chain(blocks, [None]):
        if block is not None:
            block, skip = block[skip:], max(0, skip - len(block))
        data = rest + (block or b"")
        if not data:
            continue
        if quick := _read_well_formed(data, names, dialect, line):
            batch, used, rest = quick
        else:
            lines = split_lines(data)
            found, used = parse(lines, dialect, line, more=block is not None)
            batch = rows.under_header(names, found)
            rest = "".join(lines[used:]).encode("utf-8", "surrogateescape")
        line += used
        if block is None and rest:
            yield batch
            batch = rows.under_header(names, parse(split_lines(rest), dialect, line)[0])
        yield batch


def _read_well_formed(
    data: bytes, names: list[str], dialect: Dialect, first_line: int
) -> tuple[TableRows, int, bytes] | None:
    """The whole rows in `data`, their number of lines, and what is left; None if any needs a closer look.

    Arrow lets an unclosed quote swallow the rows after it, so the quotes are checked here first.
    """
    if dialect.spaced:
        return None
    octets = np.frombuffer(data, np.uint8)
    quotes, breaks = np.flatnonzero(octets == ord('"')), np.flatnonzero(octets == ord("\n"))
    row_ends = np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
    if not len(row_ends):
        return None
    if dialect.separator == "\t" and (np.searchsorted(quotes, np.flatnonzero(octets == ord("\t"))) % 2).any():
        return None  # see `_are_rows`
    end = int(breaks[row_ends[-1]]) + 1
    # Index -1, before a quote that starts the block, wraps to the final line break.
    whole, quotes = octets[:end], quotes[quotes < end]
    beside = np.concatenate([whole[quotes[::2] - 1], whole[quotes[1::2] + 1]])
    if (
        len(data) - end > MAX_QUOTED_BYTES
        or not np.isin(beside, list(f'"\r\n{dialect.separator}'.encode())).all()
    ):
        return None
    keys = [str(index) for index in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[:end]),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=end + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(row_ends) or _has_rows_to_leave_out(table, names):
        return None
    lines = first_line + np.concatenate([[0], row_ends[:-1] + 1])
    return TableRows(table.rename_columns(names), lines), int(row_ends[-1]) + 1, data[end:]  # type: ignore[arg-type]


def _has_rows_to_leave_out(table: pa.Table, names: list[str]) -> bool:
    """Whether a row may be empty or repeat the header."""
    last_name, nothing = arrow.strings([names[-1], ""])
    if pc.any(pc.equal(pc.utf8_ltrim(table.columns[-1], "\ufeff"), last_name)).as_py():
        return True
    for column in table.column_names if len(names) > 1 else []:
        table = table.filter(pc.equal(pc.utf8_trim_whitespace(table[column]), nothing))
    return len(names) > 1 and len(table) > 0
