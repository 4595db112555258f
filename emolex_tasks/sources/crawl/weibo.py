"""Weibo's keyword search: numbered pages of up to 50, and rate limits told only by error codes."""

import time

from emolex_tasks.sources.crawl.client import json_object
from emolex_tasks.sources.crawl.errors import BadQuery, PermanentError, TransientError
from emolex_tasks.sources.crawl.service import PAGE_STEP, Day, Page, Query, Service

MOST_RESULTS = 1000  # of one query
SERVER_FAULTS = (10001, 10002, 10003, 10009, 10010, 10011)
ADDRESS_REFUSED = 10004
NO_PERMISSION = (10005, 10014)
RATE_LIMITS = (10022, 10023, 10024)
TOKEN_FAULTS = (10006, *range(21300, 21400), 21501)


class Weibo(Service):
    name = "weibo"
    layout = "weibo-api"
    default_url = "https://c.api.weibo.com"
    default_languages = ("zh",)
    largest_page = 50

    def search_text(self, term: str) -> str:
        return f"{term}#" if term.startswith("#") and not term.endswith("#") else term

    def fetch(self, query: Query, day: Day, cursor: str | None, size: int) -> Page:
        # The cursor is an offset, and a numbered page starts there only if its size divides it.
        offset = int(cursor or 0)
        count = next(count for count in range(size, 0, -PAGE_STEP) if offset % count == 0)
        params = {
            "access_token": self.credential(),
            "q": query.text,
            "starttime": int(day.start.timestamp()),
            "endtime": int(day.end.timestamp()) - 1,
            "sort": "time",
            "hasori": 1,
            "count": count,
            "page": offset // count + 1,
        }
        response = self.client.send("/2/search/statuses/limited.json", params=params)
        body = json_object(response)
        if str(body.get("error_code")).isdecimal():
            self._raise_for(int(body["error_code"]))
        self.client.check(response)
        posts = body["statuses"]
        total = int(body.get("total_number") or (MOST_RESULTS if posts else 0))
        return Page(posts, str(offset + count) if offset + count < min(total, MOST_RESULTS) else None)

    def _raise_for(self, code: int) -> None:
        cause = f"Weibo answered error {code}"
        if code in RATE_LIMITS:
            self.client.hold_until((time.time() // 3600 + 1) * 3600 + 60)  # its limits count by the hour
        if code in (*RATE_LIMITS, *SERVER_FAULTS):
            raise TransientError(cause)
        if code == ADDRESS_REFUSED:
            raise PermanentError(f"{cause}: it limits this IP address; check the app's allowed addresses")
        if code in NO_PERMISSION:
            raise PermanentError(f"{cause}: this app may not search; ask Weibo for the commercial search API")
        if code in TOKEN_FAULTS:
            raise self.needs_credentials(f"{cause}: the token is wrong or has expired")
        raise BadQuery(cause)
