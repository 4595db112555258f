"""Mastodon's hashtag and public timelines: pages of up to 40, with no search by date or language."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

import requests

from emolex_tasks.sources.crawl.errors import PermanentError
from emolex_tasks.sources.crawl.service import Day, Page, Query, Service

PUBLIC_TIMELINE = "*"


class Mastodon(Service):
    name = "mastodon"
    layout = "mastodon"
    default_url = "https://mastodon.social"
    filters_by_language = False
    counts_only_kept = True  # most authors leave indexing off, which is the default
    largest_page = 40
    _feed_is_open = False

    def search_text(self, term: str) -> str | None:
        return "#" + term.lstrip("#").lower() if re.fullmatch(r"#?\w+", term) else None

    def reason_to_skip(self, record: dict[str, Any]) -> str | None:
        account = record.get("account") or {}
        if account.get("bot"):
            return "bot"
        return "not_indexable" if account.get("noindex") or account.get("indexable") is False else None

    def fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        is_public = query.text == PUBLIC_TIMELINE
        timeline = "public" if is_public else f"tag/{quote(query.text.lstrip('#'), safe='')}"
        ids = range(_first_id(day.start), _first_id(day.end))
        params = {"limit": size, "since_id": ids.start - 1, "max_id": cursor or ids.stop}
        response = self._get(f"/api/v1/timelines/{timeline}", params)
        if response.status_code == 404:  # a hashtag that nobody has used
            page = Page([], None)
        else:
            self.client.check(response)
            # Only the cursor is taken from the link, which could name another host.
            link = parse_qs(urlsplit(response.links.get("next", {}).get("url", "")).query)
            page = Page(response.json(), link.get("max_id", [None])[0])
        if not all(str(post["id"]).isdecimal() and int(post["id"]) in ids for post in page.records):
            raise PermanentError(
                f"{self.client.base_url} cannot list a past day; set base_url to a stock Mastodon"
            )
        if not (page.records or self._feed_is_open):
            self._check_feed("live_feeds" if is_public else "hashtag_feeds")
        self._feed_is_open = True
        return page

    def _check_feed(self, feed: str) -> None:
        """A disabled feed looks like a quiet day, which would be recorded as finished."""
        response = self._get("/api/v2/instance", {})
        self.client.check(response)
        access = response.json()["configuration"].get("timelines_access", {}).get(feed, {})
        if set(access.values()) == {"disabled"}:
            raise PermanentError(f"{self.client.base_url} has disabled its timelines; set another base_url")

    def _get(self, path: str, params: dict[str, Any]) -> requests.Response:
        response = self.client.send(path, params=params, bearer=self.credential(required=False))
        if response.status_code in (401, 403, 422):
            raise self.needs_credentials(f"{self.client.base_url} wants a valid token with read:statuses")
        return response


def _first_id(moment: datetime) -> int:
    """A stock server's ids are Unix milliseconds followed by 16 bits."""
    return int(moment.timestamp() * 1000) << 16
