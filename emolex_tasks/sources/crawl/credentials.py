"""Where credentials come from. Light enough for a DAG file to import."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from emolex_tasks.config.settings import Settings
from emolex_tasks.config.sources import DatabaseSettings, SourceSettings

# Per source: the field of its Airflow Connection, and the environment variable that it fills.
VARIABLES = {
    "weibo": {"password": "EMOLEX_WEIBO_TOKEN"},
    "x": {"password": "EMOLEX_X_TOKEN"},
    "mastodon": {"password": "EMOLEX_MASTODON_TOKEN"},
    "bluesky": {"login": "EMOLEX_BLUESKY_HANDLE", "password": "EMOLEX_BLUESKY_PASSWORD"},
}
# The other extras of a Connection are for Airflow's own hooks, and a driver would reject them.
DRIVER_OPTIONS = ("ssl", "channel_binding", "options", "connect_timeout", "unix_socket")


def connection_id(name: str, source: SourceSettings | DatabaseSettings) -> str:
    return source.connection or f"emolex_{name}"


def url_variable(name: str, source: DatabaseSettings) -> str:
    return source.url_env or f"EMOLEX_{name.upper().replace('-', '_')}_URL"


def credential_environment(
    settings: Settings, find_connection: Callable[[str], Any], name: str
) -> dict[str, str]:
    """The variables to add to the environment in which the source `name` is fetched.

    `find_connection(id)` gives an Airflow Connection, or None if there is none; the source then
    uses the variables that are already set.
    """
    source = settings.sources.enabled().get(name)
    if source is None or getattr(source, "url_env", None):
        return {}
    if (connection := find_connection(connection_id(name, source))) is None:
        return {}
    if isinstance(source, DatabaseSettings):
        return {url_variable(name, source): _database_url(connection)}
    values = {variable: getattr(connection, field) for field, variable in VARIABLES[name].items()}
    return {variable: value for variable, value in values.items() if value}


def _database_url(connection: Any) -> str:
    """A Connection as a SQLAlchemy URL."""
    if connection.conn_type == "sqlite":
        return f"sqlite:///{connection.host or connection.schema}"
    login = ":".join(quote(part or "", safe="") for part in (connection.login, connection.password))
    host = f"[{connection.host}]" if ":" in (connection.host or "") else connection.host or ""
    port = f":{connection.port}" if connection.port else ""
    extras = dict(connection.extra_dejson)
    if isinstance(ssl := extras.pop("ssl", None), dict):  # as Airflow's MySQL provider nests them
        extras |= {f"ssl_{key}": value for key, value in ssl.items()}
    options = {key: value for key, value in extras.items() if key.startswith(DRIVER_OPTIONS)}
    database = quote(connection.schema or "", safe="")
    return f"{connection.conn_type}://{login}@{host}{port}/{database}?{urlencode(options)}"
