"""Bluesky's post search, signed in at the account's own server: pages of up to 100."""

from typing import Any

from emolex_tasks.sources.crawl.client import json_object
from emolex_tasks.sources.crawl.errors import BadQuery, TransientError
from emolex_tasks.sources.crawl.service import Day, Page, Query, Service, iso


class Bluesky(Service):
    name = "bluesky"
    layout = "bluesky"
    default_url = "https://bsky.social"
    largest_page = 100
    _access = _refresh = ""

    def fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        if not self._access:
            self._sign_in()
        params = {
            "q": query.text,
            "lang": query.lang,
            "since": iso(day.start),
            "until": iso(day.end),
            "sort": "latest",
            "limit": size,
            "cursor": cursor,
        }
        response = self.client.send("/xrpc/app.bsky.feed.searchPosts", params=params, bearer=self._access)
        status, body = response.status_code, json_object(response)
        if body.get("error") in ("ExpiredToken", "InvalidToken"):
            self._access = ""
            raise TransientError("Bluesky keeps ending the session")
        if status in (401, 403):
            raise self.needs_credentials(f"Bluesky does not let this account search (HTTP {status})")
        if status == 400:
            raise BadQuery("Bluesky answered HTTP 400")
        self.client.check(response)
        return Page(body["posts"], body.get("cursor"))

    def _sign_in(self) -> None:
        """Renew the session if there is one, since logins are limited to 300 a day."""
        if self._refresh and self._open("refreshSession", bearer=self._refresh):
            return
        login = {"identifier": self.credential("login").removeprefix("@"), "password": self.credential()}
        if not self._open("createSession", json=login):
            raise self.needs_credentials("Bluesky refused the handle or app password")

    def _open(self, procedure: str, **content: Any) -> bool:
        response = self.client.send(f"/xrpc/com.atproto.server.{procedure}", method="POST", **content)
        if response.status_code in (400, 401, 403):
            return False
        self.client.check(response)
        session = json_object(response)
        self._access, self._refresh = session["accessJwt"], session["refreshJwt"]
        return True
