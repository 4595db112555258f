"""HTTP for every service: timeouts, short retries and rate limits."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from emolex_tasks.sources.crawl.errors import PermanentError, RateLimited, TransientError

TIMEOUT_SECONDS = (10, 60)  # to connect, and between two reads
RETRY_SECONDS = (1, 2, 4)
LONGEST_SLEEP = 20  # a longer wait is left to the scheduler, so that it holds no worker
LONGEST_WAIT = 24 * 3600
UNSTATED_WAIT = 300
RATE_LIMIT_HEADERS = ("x-rate-limit-", "x-ratelimit-", "ratelimit-")  # X, Mastodon, Bluesky

# urllib3 logs whole URLs, and Weibo's token travels in the URL.
for _logger in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_logger).addFilter(lambda record: "access_token=" not in record.getMessage())

Result = TypeVar("Result")


class Client:
    """Talks to one server only: it follows no redirect and takes no URL from a reply."""

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url
        self.not_before = 0.0
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "emolex"
        self.session.auth = lambda request: request  # or an entry in ~/.netrc would replace the token

    def hold_until(self, moment: float) -> None:
        self.not_before = max(self.not_before, min(moment, time.time() + LONGEST_WAIT))

    def with_retries(self, attempt: Callable[[], Result]) -> Result:
        """Call `attempt` until it works, a few times at most."""
        for pause in RETRY_SECONDS:
            try:
                return attempt()
            except TransientError:
                self.hold_until(time.time() + pause)
        try:
            return attempt()
        except TransientError:
            self._wait()  # a rate limit met on the last try is still a wait, not a fault
            raise

    def send(self, path: str, *, bearer: str = "", method: str = "GET", **content: Any) -> requests.Response:
        self._wait()
        try:
            response = self.session.request(
                method,
                self.base_url + path,
                headers={"Authorization": f"Bearer {bearer}"} if bearer else {},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                **content,
            )
        except (requests.RequestException, ValueError) as error:
            cause = type(error).__name__
        else:
            self.hold_until(_rate_limit_end(response))
            return response
        # Raised out here so that the original, which quotes the URL, is not chained to it.
        raise TransientError(f"no complete reply from {self.base_url} ({cause})")

    def check(self, response: requests.Response) -> None:
        """Raise for the statuses that mean the same on every service."""
        status = response.status_code
        if status in (408, 429) or status >= 500:
            raise TransientError(f"{self.base_url} answered HTTP {status}")
        if 300 <= status < 400:
            raise PermanentError(
                f"{self.base_url} redirects elsewhere; set base_url to the API's own address"
            )
        if status != 200:
            raise PermanentError(f"{self.base_url} answered HTTP {status}; check this source's base_url")

    def _wait(self) -> None:
        seconds = self.not_before - time.time()
        if seconds > LONGEST_SLEEP:
            raise RateLimited(self.not_before)
        if seconds > 0:
            time.sleep(seconds)


def json_object(response: requests.Response) -> dict[str, Any]:
    """The reply's JSON object; empty for anything else, such as a proxy's error page."""
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    return {}


def _rate_limit_end(response: requests.Response) -> float:
    """When the headers allow the next call, in Unix seconds; 0 for at once."""
    headers = response.headers
    with suppress(KeyError, InvalidHeader):
        return time.time() + Retry().parse_retry_after(headers["retry-after"])
    for prefix in RATE_LIMIT_HEADERS:
        with suppress(KeyError, ValueError):
            if int(headers[f"{prefix}remaining"]) > 0:
                return 0
            reset = headers[f"{prefix}reset"]
            return 1 + (int(reset) if reset.isdigit() else datetime.fromisoformat(reset).timestamp())
    return time.time() + UNSTATED_WAIT if response.status_code == 429 else 0
