"""The tables of a SQLite file, which is opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa

from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import Rows, TableRows, strings

BATCH_ROWS = 8192


@contextmanager
def _connected(name: str, path: Path) -> Iterator[sqlite3.Connection]:
    try:
        # Batches are made on one thread at a time, but not always the same one.
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        raise BadFile(f"{name} cannot be read ({error}); copy it again while nothing writes to it") from error


def table_names(name: str, path: Path) -> list[str]:
    """Views and search indexes are left out, as they repeat the tables' rows."""
    with _connected(name, path) as connection:
        found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        return [table for (table,) in found if not table.startswith("sqlite_")]


def read(name: str, path: Path, table: str) -> Iterator[Rows]:
    with _connected(name, path) as connection:
        cursor = connection.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        names, line = [column[0] for column in cursor.description], 1
        yield TableRows(pa.table([strings([])] * len(names), names=names), [])
        while records := cursor.fetchmany(BATCH_ROWS):
            columns = [strings(values) for values in zip(*records, strict=True)]
            yield TableRows(pa.table(columns, names=names), range(line, line + len(records)))
            line += len(records)
