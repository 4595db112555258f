"""A read-only connection, whose errors name their cause and never a password."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from emolex_tasks.config.sources import DatabaseSettings
from emolex_tasks.sources.crawl.credentials import connection_id, url_variable
from emolex_tasks.sources.crawl.errors import PermanentError, TransientError

CONNECT_SECONDS = 20
# For a URL that names no driver: the one that our extra installs.
DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
# Compiling the expression that sorts rows into years of days takes PostgreSQL many times longer than running it.
NO_JIT = "SELECT set_config(name, 'off', true) FROM pg_settings WHERE name = 'jit'"
EXTRAS = {"postgresql+psycopg": "postgres", "mysql+pymysql": "mysql"}


def database_url(name: str, settings: DatabaseSettings) -> sa.URL:
    variable = url_variable(name, settings)
    if not (text := os.environ.get(variable, "").strip()):
        other = (
            "" if settings.url_env else f", or create the Airflow Connection {connection_id(name, settings)}"
        )
        raise PermanentError(f"no database is named; set {variable} to its URL{other}")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After an unescaped @, the rest of the password is read as the host, which errors quote.
    if url is None or (url.password and text.count("@") > 1 + (url.username or "").count("@")):
        raise PermanentError(
            f"{variable} is not a URL such as postgresql://user:password@host/database; "
            "write an @ in the password as %40"
        )
    return url.set(drivername=DRIVERS.get(url.drivername, url.drivername))


@contextmanager
def read_only(url: sa.URL, home: Path) -> Iterator[sa.Connection]:
    """One transaction, which is never committed. A relative SQLite path starts at `home`."""
    engine = _engine(url, home)
    if engine.driver == "pymysql":
        sa.event.listen(engine.pool, "invalidate", _abandon_result)
    try:
        with engine.connect() as connection:
            if engine.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
                connection.exec_driver_sql(NO_JIT)
            elif engine.name in ("mysql", "mariadb"):
                connection.exec_driver_sql("START TRANSACTION READ ONLY")
            yield connection
    except sa.exc.DBAPIError as error:
        cause = " ".join(str(error.orig).split())
        for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            cause = cause.replace(secret, "***")
        is_transient = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
        kind = TransientError if is_transient or error.connection_invalidated else PermanentError
        raise kind(f"the database could not be read: {cause[:500]}") from None


def _abandon_result(connection: Any, *_: Any) -> None:
    """After a lost connection, PyMySQL's finalizers would try to read on, and print tracebacks."""
    if result := getattr(connection, "_result", None):
        result.unbuffered_active = False


def _engine(url: sa.URL, home: Path) -> sa.Engine:
    options: dict[str, object] = {"poolclass": sa.NullPool}
    if url.get_backend_name() == "sqlite":
        path = home / Path(url.database or "").expanduser()
        if not path.is_file():
            raise PermanentError(f"{path}: no such file")
        options["creator"] = lambda: sqlite3.connect(
            f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False
        )
    elif url.drivername in EXTRAS and "connect_timeout" not in url.query:
        options["connect_args"] = {"connect_timeout": CONNECT_SECONDS}
    try:
        return sa.create_engine(url, **options)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        extra = EXTRAS.get(url.drivername)
        remedy = f"pip install 'emolex[{extra}]'" if extra else f"install its SQLAlchemy driver ({error})"
        raise PermanentError(f"{url.drivername} needs a driver: {remedy}") from None
