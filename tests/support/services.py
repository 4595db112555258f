"""Loopback stand-ins for the four services, following their documented contracts. Posts are model-written.

with FakeX() as x:
    x.add("so happy #joy", noon, count=30)
    x.faults[2] = x.rate_limited(900)      # the reply to the second request
    settings_file.write_text(x.settings(max_posts=100))
    os.environ.update(x.environment)
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import emoji

SECRET = "s3cret-for-tests"


@dataclass
class Reply:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    cut: bool = False  # close the connection halfway through the body
    stall: bool = False  # say nothing until the server stops


HTML_PAGE = Reply(200, "<html><h1>Down for maintenance</h1></html>")
BAD_GATEWAY = Reply(502, "<html><h1>Bad gateway</h1></html>")
CUT = Reply(200, {"padding": "." * 200}, cut=True)
STALL = Reply(200, stall=True)


class Request(NamedTuple):
    path: str
    params: dict
    bearer: str | None


class Post(NamedTuple):
    id: int
    text: str
    time: datetime
    lang: str
    extra: dict


class FakeService:
    name = ""

    def __init__(self):
        self.posts = []
        self.requests = []
        self.served = []  # the id of each post sent, as a bill would list them
        self.faults = {}  # request number, from 1 -> the Reply sent in place of the right one
        self.outage = None  # a Reply sent to every other request
        self.secret = SECRET
        self._stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        return {f"EMOLEX_{self.name.upper()}_TOKEN": SECRET}

    def settings(self, queries=None, **values):
        """This source's table in emolex.toml."""
        lines = [f"{key} = {json.dumps(value)}" for key, value in {"base_url": self.url, **values}.items()]
        lines += [f"queries.{lang} = {json.dumps(texts)}" for lang, texts in (queries or {}).items()]
        return "\n".join([f"[sources.{self.name}]", *lines, ""])

    def add(self, text, when, *, lang="en", count=1, **extra):
        """`count` posts, a second apart; `extra` replaces fields of their records."""
        for n in range(count):
            moment = when + timedelta(seconds=n)
            number = (int(moment.timestamp() * 1000) << 16) + len(self.posts)
            self.posts.append(Post(number, text, moment, lang, extra))

    def search(self, term, lang=None, start=None, end=None):
        found = [
            post
            for post in self.posts
            if term.strip('"') in post.text
            and lang in (None, post.lang)
            and (start is None or start <= post.time < end)
        ]
        return sorted(found, reverse=True)

    def records(self, posts):
        self.served += [post.id for post in posts]
        return [self.record(post) | post.extra for post in posts]

    def _handler(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
                bearer = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
                request = Request(unquote(url.path), dict(parse_qsl(url.query)) | sent, bearer)
                service.requests.append(request)
                reply = service.faults.get(len(service.requests)) or service.outage or service.answer(request)
                if reply.stall:
                    service._stopped.wait()
                    return
                is_text = isinstance(reply.body, str)
                body = (reply.body if is_text else json.dumps(reply.body)).encode()
                self.send_response(reply.status)
                self.send_header("Content-Type", "text/html" if is_text else "application/json")
                for name, value in {"Content-Length": len(body), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if reply.cut else body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        return Handler


def _iso(moment):
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z"


class FakeWeibo(FakeService):
    name = "weibo"

    @staticmethod
    def error(code, status=403):
        return Reply(status, {"error": f"error for access_token={SECRET}", "error_code": code})

    def rate_limited(self, _seconds=None):
        return self.error(10023)

    def record(self, post):
        local = post.time.astimezone(timezone(timedelta(hours=8)))
        created = f"{local:%a %b %d %H:%M:%S %z %Y}"
        return {"id": post.id, "text": post.text, "created_at": created, "user": {"screen_name": "author-1"}}

    def answer(self, request):
        params = request.params
        if request.path != "/2/search/statuses/limited.json":
            return Reply(404)
        if params.get("access_token") != self.secret:
            return self.error("21327", 401)
        count, page = int(params["count"]), int(params["page"])
        if not 10 <= count <= 50 or "{" in params["q"]:
            return self.error(10008, 400)
        start, last = (datetime.fromtimestamp(int(params[key]), UTC) for key in ("starttime", "endtime"))
        found = self.search(params["q"], None, start, last + timedelta(seconds=1))
        posts = found[:1000][(page - 1) * count : page * count]
        return Reply(200, {"statuses": self.records(posts), "total_number": len(found)})


class FakeX(FakeService):
    name = "x"
    NO_CREDIT = Reply(402, {"title": "CreditsDepleted"})
    USAGE_CAPPED = Reply(429, {"type": "https://api.x.com/2/problems/usage-capped"})
    PARAMETERS = ("query", "start_time", "end_time", "max_results", "next_token")
    LANGUAGES = ("de", "en", "es", "fr", "it", "pt", "ru", "zh-CN", "zh-TW")
    word = "post"  # or "tweet", as X's guides still spell the fields
    withheld = ()  # fields that are left out although they were asked for

    def rate_limited(self, seconds, remaining=0):
        headers = {"x-rate-limit-remaining": remaining, "x-rate-limit-reset": int(time.time() + seconds)}
        return Reply(429, {"title": "Too Many Requests"}, headers)

    def record(self, post):
        whole = {f"note_{self.word}": {"text": post.text}} if len(post.text) > 280 else {}
        return {
            "id": str(post.id),
            "text": post.text[:280],
            "created_at": _iso(post.time),
            "lang": post.lang,
            **whole,
        }

    def _parse(self, text):
        """The term and the languages of a query, or None if X's documentation does not allow it."""
        query = re.fullmatch(r"\(([^()]+)\) (lang:\S+|\(lang:\S+(?: OR lang:\S+)+\)) -is:retweet", text)
        if not query or len(text) > 512 or "\ufe0f" in emoji.emojize(emoji.demojize(query[1].split('"')[0])):
            return None
        languages = re.findall(r"lang:([\w-]+)", query[2])
        return (query[1], languages) if set(languages) <= set(self.LANGUAGES) else None

    def answer(self, request):
        params = request.params
        largest = {"/2/tweets/search/recent": 100, "/2/tweets/search/all": 500}.get(request.path)
        if not largest:
            return Reply(404)
        if request.bearer != self.secret:
            return Reply(401, {"title": "Unauthorized", "detail": f"Bad token {request.bearer}"})
        if unknown := params.keys() - {*self.PARAMETERS, f"{self.word}.fields"}:
            return Reply(400, {"errors": [{"parameters": {name: [params[name]]}} for name in unknown]})
        fields = set(filter(None, params.get(f"{self.word}.fields", "").split(",")))
        if fields - {"created_at", "lang", f"note_{self.word}", f"referenced_{self.word}s"}:
            return Reply(400, {"title": "Invalid Request"})
        query = self._parse(params["query"])
        start, end = (datetime.fromisoformat(params[key]) for key in ("start_time", "end_time"))
        size, now = int(params["max_results"]), datetime.now(UTC)
        too_old = largest == 100 and start < now - timedelta(days=7)
        if not query or not 10 <= size <= largest or too_old or end > now - timedelta(seconds=10):
            return Reply(400, {"title": "Invalid Request"})
        term, languages = query
        found = [post for post in self.search(term, None, start, end) if post.lang in languages]
        offset, sent = int(params.get("next_token", 0)), {"id", "text", *fields} - set(self.withheld)
        records = self.records(found[offset : offset + size])
        data = [{name: value for name, value in record.items() if name in sent} for record in records]
        more = {"next_token": str(offset + size)} if offset + size < len(found) else {}
        return Reply(200, ({"data": data} if data else {}) | {"meta": {"result_count": len(data), **more}})


class FakeMastodon(FakeService):
    name = "mastodon"
    access = "public"  # or "authenticated", or "disabled"
    link_url = None  # where Link headers point, if not at this server

    def rate_limited(self, seconds):
        reset = _iso(datetime.fromtimestamp(time.time() + seconds, UTC))
        return Reply(429, {"error": "Too many"}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset})

    def record(self, post):
        html = re.sub(r"#(\w+)", r'<a class="mention hashtag">#<span>\1</span></a>', post.text)
        return {
            "id": str(post.id),
            "uri": f"https://example.org/statuses/{post.id}",
            "created_at": _iso(post.time),
            "content": f"<p>{html}</p>",
            "spoiler_text": "",
            "language": post.lang,
            "reblog": None,
            "account": {"acct": "author-1", "bot": False, "indexable": True, "noindex": False},
        }

    def answer(self, request):
        if request.path == "/api/v2/instance":
            feed = {"local": self.access, "remote": self.access}
            access = {"live_feeds": feed, "hashtag_feeds": feed}
            return Reply(200, {"configuration": {"timelines_access": access}})
        timeline = re.fullmatch(r"/api/v1/timelines/(?:public|tag/(\w+))", request.path)
        if not timeline:
            return Reply(404, {"error": "Not found"})
        if request.bearer != self.secret and (request.bearer or self.access == "authenticated"):
            return Reply(401, {"error": "The access token is invalid"})
        if self.access == "disabled":
            return Reply(200, [])
        found = self.search(f"#{timeline[1]}" if timeline[1] else "")
        if timeline[1] and not found:
            return Reply(404, {"error": "Record not found"})
        params = request.params
        found = [post for post in found if int(params["since_id"]) < post.id < int(params["max_id"])]
        posts = found[: min(int(params["limit"]), 40)]
        link = f'<{self.link_url or self.url}/next?max_id={posts[-1].id}>; rel="next"' if posts else ""
        return Reply(200, self.records(posts), {"Link": link} if link else {})


class FakeBluesky(FakeService):
    name = "bluesky"
    HANDLE = "example.test"
    EXPIRED = Reply(400, {"error": "ExpiredToken", "message": "Token has expired"})
    sessions = 0

    @property
    def environment(self):
        return {"EMOLEX_BLUESKY_HANDLE": self.HANDLE, "EMOLEX_BLUESKY_PASSWORD": SECRET}

    def rate_limited(self, seconds):
        headers = {"RateLimit-Remaining": 0, "RateLimit-Reset": int(time.time() + seconds)}
        return Reply(429, {"error": "RateLimitExceeded"}, headers | {"Retry-After": seconds})

    def record(self, post):
        record = {"text": post.text, "createdAt": _iso(post.time), "langs": [post.lang]}
        uri = f"at://did:plc:example/app.bsky.feed.post/{post.id}"
        return {"uri": uri, "author": {"handle": "author-1"}, "record": record, "indexedAt": _iso(post.time)}

    def _token(self, kind):
        return f"{kind}-{self.sessions}-{SECRET}"

    def _session(self, is_allowed):
        if not is_allowed:
            return Reply(401, {"error": "AuthenticationRequired"})
        self.sessions += 1
        return Reply(200, {"accessJwt": self._token("access"), "refreshJwt": self._token("refresh")})

    def answer(self, request):
        params = request.params
        if request.path == "/xrpc/com.atproto.server.createSession":
            return self._session(params == {"identifier": self.HANDLE, "password": self.secret})
        if request.path == "/xrpc/com.atproto.server.refreshSession":
            return self._session(request.bearer == self._token("refresh"))
        if request.path != "/xrpc/app.bsky.feed.searchPosts":
            return Reply(404)
        if request.bearer != self._token("access"):
            return Reply(403, "<html>Forbidden</html>")
        size, offset = int(params["limit"]), int(params.get("cursor", 0))
        if not 1 <= size <= 100:
            return Reply(400, {"error": "InvalidRequest"})
        start, end = (datetime.fromisoformat(params[key]) for key in ("since", "until"))
        found = self.search(params["q"], params["lang"], start, end)
        more = {"cursor": str(offset + size)} if offset + size < len(found) else {}
        return Reply(200, {"posts": self.records(found[offset : offset + size]), **more})
