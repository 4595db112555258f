"""DuckDB in memory, held to the workspace's limits, running the queries in `sql/`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace


@contextmanager
def connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    workspace.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=workspace.work, prefix=storage.TEMPORARY_PREFIX) as spill:
        config: dict[str, Any] = {
            "threads": workspace.settings.workers,
            # The other half is for the arrays on Python's side.
            "memory_limit": f"{workspace.settings.memory // 2}B",
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection


def query(
    connection: duckdb.DuckDBPyConnection, name: str, tables: dict[str, Any] | None = None, **parameters: Any
) -> pa.Table:
    """Run `sql/<name>.sql` with Arrow `tables` in scope and `parameters` bound."""
    for table_name, table in (tables or {}).items():
        connection.register(table_name, table)
    statement = (resources.SQL / f"{name}.sql").read_text("utf-8")
    return connection.sql(statement, params=parameters).to_arrow_table()
