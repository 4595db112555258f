"""X's v2 search: the last seven days, or the full archive at one call a second. Each post costs money."""

import time

import emoji

from emolex_tasks.config.sources import XSettings
from emolex_tasks.sources.crawl.client import json_object
from emolex_tasks.sources.crawl.errors import BadQuery, PermanentError
from emolex_tasks.sources.crawl.service import Day, Page, Query, Service, iso

INDEXING_SECONDS = 30  # a search may not end later than this long ago
LANGUAGE_FILTERS = {"zh": "(lang:zh-CN OR lang:zh-TW)"}
# X is renaming "tweet" to "post". Its API reference has the first spelling and its guides the second.
FIELDS = {"post.fields": "created_at,lang,note_post"}
OLDER_FIELDS = {"tweet.fields": "created_at,lang,note_tweet"}


class X(Service):
    name = "x"
    layout = "x-v2"
    default_url = "https://api.x.com"
    default_max_posts = 500

    def __init__(self, settings: XSettings) -> None:
        super().__init__(settings)
        self.full_archive = settings.full_archive
        self.largest_page = 500 if self.full_archive else 100
        self.reach_days = None if self.full_archive else 7
        self._fields = FIELDS

    def search_text(self, term: str) -> str | None:
        """X wants quotes around an emoji that has a variant, such as ❤."""
        if emoji.is_emoji(term) and ("\ufe0f" in term or emoji.EMOJI_DATA[term].get("variant")):
            return f'"{term}"'
        return super().search_text(term)

    def fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        language = LANGUAGE_FILTERS.get(query.lang, f"lang:{query.lang}")
        params = {
            "query": f"({query.text}) {language} -is:retweet",
            "start_time": iso(day.start),
            "end_time": iso(day.end),
            "max_results": size,
            **self._fields,
            "next_token": cursor,
        }
        self.client.hold_until(day.end.timestamp() + INDEXING_SECONDS)
        path = f"/2/tweets/search/{'all' if self.full_archive else 'recent'}"
        response = self.client.send(path, params=params, bearer=self.credential())
        if self.full_archive:
            self.client.hold_until(time.time() + 1)
        status, body = response.status_code, json_object(response)
        if status == 402 or str(body.get("type")).endswith("usage-capped"):
            self.client.not_before = 0  # only paying helps, and then at once
            raise PermanentError("X's credit or monthly quota is spent; add credit in X's developer console")
        if status in (401, 403):
            raise self.needs_credentials(f"X does not let this bearer token search (HTTP {status})")
        if status == 400 and self._fields is FIELDS and "post.fields" in response.text:
            self._fields = OLDER_FIELDS
            return self.fetch(query, day, cursor, size)
        if status == 400:
            raise BadQuery("X answered HTTP 400")
        self.client.check(response)
        page = Page(body.get("data", []), body["meta"].get("next_token"))
        for field in ("text", "created_at", "lang"):
            if page.records and not any(field in post for post in page.records):
                raise PermanentError(
                    f"X sent posts without `{field}`, so its API has changed; upgrade emolex"
                )
        return page
