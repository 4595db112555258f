"""Makes Airflow safe on SQLite, and quick to start and stop.

`emolex up` copies this file to where every Airflow process loads it.
"""

import atexit
import gc
import sqlite3
from typing import Any

from sqlalchemy import Engine, event

# Wait for the one writer, rather than fail after five seconds on a busy machine.
CONNECT_ARGS = {"timeout": 60, "check_same_thread": False}
__all__: list[str] = []

# Collections take much of the time that Airflow spends importing, and the last one takes its server seconds.
gc.set_threshold(50_000)
atexit.register(gc.freeze)


@event.listens_for(Engine, "savepoint")
def begin_before_savepoint(connection: Any, _: str | None) -> None:
    """Python's sqlite3 opens no transaction for a savepoint, so releasing it commits.

    A backfill that reprocesses days would commit run by run, fail on a lock, and then delete the old runs
    that it had taken over. In one transaction that holds the write lock, it is all or nothing.
    """
    driver = connection.connection.dbapi_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        driver.execute("BEGIN IMMEDIATE")
