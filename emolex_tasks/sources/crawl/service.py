"""What the crawl loop needs to know about a service."""

import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, ClassVar, NamedTuple, Self
from zoneinfo import ZoneInfo

import emoji

from emolex_tasks.config.sources import SourceSettings
from emolex_tasks.sources.crawl.client import Client
from emolex_tasks.sources.crawl.credentials import VARIABLES, connection_id
from emolex_tasks.sources.crawl.errors import PermanentError

PAGE_STEP = 10  # pages come in multiples of X's smallest
ANY_LANGUAGE = "any"
WORDS = re.compile(r"#?\w[\w '’-]*")


class Query(NamedTuple):
    lang: str
    text: str


class Day(NamedTuple):
    local: date
    start: datetime  # in UTC, included
    end: datetime  # in UTC, not included

    @classmethod
    def of(cls, local: date, timezone: str) -> Self:
        midnight = datetime.combine(local, time(), ZoneInfo(timezone))
        return cls(local, midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC))


@dataclass(frozen=True)
class Page:
    records: list[dict[str, Any]]
    cursor: str | None  # None on the last page

    def __post_init__(self) -> None:
        if not isinstance(self.records, list) or not all(isinstance(post, dict) for post in self.records):
            raise TypeError("not a list of posts")


class Service(ABC):
    name: ClassVar[str]
    layout: ClassVar[str]
    default_url: ClassVar[str]
    default_max_posts: ClassVar[int] = 5000
    default_languages: ClassVar[tuple[str, ...]] = ()
    filters_by_language: ClassVar[bool] = True
    counts_only_kept: ClassVar[bool] = False  # if not, every post that is sent counts against `max_posts`
    largest_page: int
    reach_days: int | None = None  # how far back it can search, if there is a limit

    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        self.max_posts = settings.max_posts or self.default_max_posts
        self.client = Client(settings.base_url or self.default_url)

    @abstractmethod
    def fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        """One try at a page of at most `size` posts."""

    def search_text(self, term: str) -> str | None:
        """An emoticon, word or hashtag as a query; None if the service cannot search for it."""
        if emoji.is_emoji(term):
            return term
        if WORDS.fullmatch(term):
            return term if term.startswith("#") else f'"{term}"'
        return None  # searches ignore punctuation, so :D would find every lone "d"

    def reason_to_skip(self, record: dict[str, Any]) -> str | None:
        return None

    def credential(self, field: str = "password", *, required: bool = True) -> str:
        value = os.environ.get(VARIABLES[self.name][field], "").strip()
        if required and not value:
            raise self.needs_credentials("no credentials")
        if not (value.isascii() and value.isprintable()):
            raise self.needs_credentials("the credentials hold a line break or another stray character")
        return value

    def needs_credentials(self, cause: str) -> PermanentError:
        variables = VARIABLES[self.name]
        return PermanentError(
            f"{cause}; set {' and '.join(variables.values())}, or the {' and '.join(variables)} "
            f"of the Airflow Connection {connection_id(self.name, self.settings)}"
        )


def iso(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"
