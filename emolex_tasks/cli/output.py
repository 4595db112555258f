"""Tables on their way out: to a terminal, a pipe, a file or JSON."""

import json
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from emolex_tasks.common import spreadsheets
from emolex_tasks.common.errors import UserError

if TYPE_CHECKING:
    from rich.table import Column

SHOWN_ROWS = 60
WRAPPED_WIDTH = 10


def protect_inputs(outputs: Iterable[Path | str | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuse to write over an input, under any of its names, or over a file in a folder that is an input."""
    existing = [path for name in inputs if name and (path := Path(name).expanduser()).exists()]
    for output in (Path(name).expanduser().resolve() for name in outputs if name):
        for source in existing:
            if output.exists() and any(map(source.samefile, (output, *output.parents))):
                raise UserError(f"writing {output} would overwrite the input {source}; choose another name")


def emit(tables: Iterable[pa.Table], out: Path | None, *, as_json: bool) -> None:
    """To `out` if it is given. Otherwise JSON, a drawn table for a few rows on a terminal, or CSV."""
    if out:
        rows = spreadsheets.write_table_file(tables, out)
        print(json.dumps({"out": str(out), "rows": rows}) if as_json else f"Wrote {rows:,} rows to {out}")
    elif as_json:
        spreadsheets.write_json(tables, sys.stdout.buffer)
    elif not sys.stdout.isatty():
        spreadsheets.write_csv(tables, sys.stdout.buffer, mark=False)
    elif len(first := next(rest := iter(tables))) <= SHOWN_ROWS and (second := next(rest, None)) is None:
        draw(first)
    else:
        ahead = [first] if len(first) > SHOWN_ROWS else [first, second]
        spreadsheets.write_csv(chain(ahead, rest), sys.stdout.buffer, mark=False)


def draw(table: pa.Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=0, show_edge=False)
    for field in table.schema:
        is_number = pa.types.is_floating(field.type) or pa.types.is_integer(field.type)
        is_short = is_number or field.name in ("emotion", "emotion2")
        drawn.add_column(
            Text(field.name), justify="right" if is_number else "left", no_wrap=is_short, overflow="fold"
        )
    for row in zip(*table.to_pydict().values(), strict=True):
        drawn.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    if sum(_width(column) + 1 for column in drawn.columns) <= console.width:
        return console.print(drawn)
    # A table too wide for the terminal would have its numbers cut off, so each row becomes a paragraph.
    for first, *rest in (row.items() for row in table.to_pylist()):
        console.print(Text(_cell(first[1]), style="bold"))
        cells = "  ".join(f"{name}={_cell(value)}" for name, value in rest if value is not None)
        console.print(Padding(Text(cells), (0, 0, 0, 2), expand=False))
    return None


def _width(column: "Column") -> int:
    """The least that a column needs. One that may wrap needs `WRAPPED_WIDTH` at most."""
    widest = max(cell.cell_len for cell in (column.header, *column.cells))  # type: ignore[union-attr]
    return widest if column.no_wrap else min(widest, WRAPPED_WIDTH)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return (
        "" if value is None else "".join(c if c.isprintable() or c == "\u200d" else " " for c in str(value))
    )
