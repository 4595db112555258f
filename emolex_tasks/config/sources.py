"""The settings under `[sources]`."""

from typing import Self
from urllib.parse import urlsplit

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


class SourcesSettings(Section):
    """A service is crawled only if it has a table here."""

    weibo: SourceSettings | None = None
    x: XSettings | None = None
    mastodon: SourceSettings | None = None
    bluesky: SourceSettings | None = None

    def enabled(self) -> dict[str, SourceSettings]:
        return {name: source for name, source in self if source is not None}
