"""The settings under `[sources]`."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from emolex_tasks import resources
from emolex_tasks.config.section import Section


class SourceSettings(Section):
    """One live service to crawl. Its credentials come from a Connection or the environment."""

    max_posts: int | None = Field(None, ge=10, description="The most posts that one run fetches.")
    base_url: str | None = Field(None, description="The server to ask; by default the service's own.")
    connection: str | None = Field(None, description="An Airflow Connection; by default emolex_<source>.")
    languages: list[str] = Field([], description="Languages to ask for; by default those to build.")
    queries: dict[str, list[str]] = Field({}, description="Per language, in place of the shipped terms.")

    @field_validator("base_url")
    @classmethod
    def _safe_for_credentials(cls, url: str) -> str:
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if not (parts.scheme == "https" or is_local) or not parts.hostname or set(url) & set("@?#"):
            raise ValueError("must be an https address such as https://mastodon.social, with no login in it")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _known_languages(self) -> Self:
        for lang in (*self.languages, *self.queries):
            resources.check_language(lang)
        return self


class XSettings(SourceSettings):
    full_archive: bool = Field(False, description="Search all of X, not only its last seven days.")


class DatabaseSettings(Section):
    """A table or query to fetch posts from. Its URL comes from a Connection or the environment."""

    table: str | None = Field(None, description="A table or view, as name or schema.name.")
    query: str | None = Field(None, description="A SELECT statement, in place of a table.")
    connection: str | None = Field(None, description="An Airflow Connection; by default emolex_<source>.")
    url_env: str | None = Field(
        None, description="The environment variable with the URL; by default EMOLEX_<SOURCE>_URL."
    )
    text_column: str | None = None
    date_column: str | None = None
    lang: str | None = Field(None, description="The language of rows that name none; by default detected.")
    timezone: str | None = Field(None, description="The zone of times stored without one.")
    day_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="How to read the text 03/04/2020."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.table) == bool(self.query):
            raise ValueError(
                "a database needs either table or query; the services are weibo, x, mastodon, bluesky"
            )
        if self.connection and self.url_env:
            raise ValueError("give either connection or url_env")
        if not all(re.fullmatch(r"[\w.-]+", name) for name in (self.connection, self.url_env) if name):
            raise ValueError(
                "connection and url_env take a name; the URL itself does not belong in this file"
            )
        if self.timezone and self.timezone not in available_timezones():
            raise ValueError(f"{self.timezone!r} is not a time zone such as UTC or Asia/Shanghai")
        if self.lang:
            resources.check_language(self.lang)
        return self


class SourcesSettings(Section, extra="allow"):
    """A source is fetched only if it has a table here. Any name but a service's is a database."""

    __pydantic_extra__: dict[str, DatabaseSettings] = Field(init=False)

    weibo: SourceSettings | None = None
    x: XSettings | None = None
    mastodon: SourceSettings | None = None
    bluesky: SourceSettings | None = None

    @model_validator(mode="after")
    def _plain_names(self) -> Self:
        for name in self.enabled():  # a name becomes part of folder and variable names
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,49}", name):
                raise ValueError(f"name the source {name!r} with lower-case letters, digits, - and _")
        return self

    def enabled(self) -> dict[str, SourceSettings | DatabaseSettings]:
        return {name: source for name, source in self if source is not None}
