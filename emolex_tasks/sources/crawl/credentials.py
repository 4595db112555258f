"""Where credentials come from. Light enough for a DAG file to import."""

from collections.abc import Callable
from typing import Any

from emolex_tasks.config.settings import Settings
from emolex_tasks.config.sources import SourceSettings

# Per source: the field of its Airflow Connection, and the environment variable that it fills.
VARIABLES = {
    "weibo": {"password": "EMOLEX_WEIBO_TOKEN"},
    "x": {"password": "EMOLEX_X_TOKEN"},
    "mastodon": {"password": "EMOLEX_MASTODON_TOKEN"},
    "bluesky": {"login": "EMOLEX_BLUESKY_HANDLE", "password": "EMOLEX_BLUESKY_PASSWORD"},
}


def connection_id(name: str, source: SourceSettings) -> str:
    return source.connection or f"emolex_{name}"


def credential_environment(
    settings: Settings, find_connection: Callable[[str], Any], name: str
) -> dict[str, str]:
    """The variables to add to the environment in which the source `name` is fetched.

    `find_connection(id)` gives an Airflow Connection, or None if there is none; the source then
    uses the variables that are already set.
    """
    source = settings.sources.enabled().get(name)
    connection = source and find_connection(connection_id(name, source))
    if connection is None:
        return {}
    values = {variable: getattr(connection, field) for field, variable in VARIABLES[name].items()}
    return {variable: value for variable, value in values.items() if value}
