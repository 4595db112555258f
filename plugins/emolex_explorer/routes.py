"""The explorer's addresses. None is a coroutine, so each runs in a thread and the API server goes on answering."""

import io
import math
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.explorer import changes, days, examples, reading, words
from emolex_tasks.explorer.editions import Edition, Shelf
from emolex_tasks.releases import exports
from emolex_tasks.releases.report import REPORT_FILE, figures
from emolex_tasks.releases.report.templating import TEMPLATES

from .pages import HEADERS, HERE, Page, render

PAGE_ROWS = 50
LONGEST_FORM = 12 * reading.LONGEST_TEXT + 100  # a character is at most four bytes, each written as %XX
LONGEST_QUERY = 200

Chosen = Annotated[Page, Depends()]
Start = Annotated[int, Query(ge=0, le=10**9)]
Term = Annotated[str, Query(max_length=LONGEST_QUERY)]
router = APIRouter()


def create_app(guard: Callable[..., Any]) -> FastAPI:
    """`guard` refuses a request. It covers only routes, so nothing is mounted and there are no API docs."""
    app = FastAPI(dependencies=[Depends(guard)], openapi_url=None, redirect_slashes=False)
    app.include_router(router)
    for kind in (UserError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    return app


def _problem(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return render("problem", 400, message=message)
    return render("problem", 400 if isinstance(error, UserError) else 500, message=describe(error))


@router.get("/")
def overview(page: Chosen) -> Response:
    return page.render("overview", top=figures.top_words(page.edition.entries, page.edition.emotions, 10))


@router.get("/emotion")
def emotion(page: Chosen, name: str, start: Start = 0) -> Response:
    edition = page.edition
    if (name := edition.own_name(name)) not in edition.emotions:
        raise UserError(f"This lexicon has no emotion {name!r}; it has {', '.join(edition.emotions)}.")
    rows, columns = figures.strongest(edition.entries, [name]), words.further_columns(edition)
    return page.render("emotion", name=name, rows=rows, columns=columns, start=start, size=PAGE_ROWS)


@router.get("/word")
def word(page: Chosen, q: Term = "") -> Response:
    if not (q := q.strip()):
        return overview(page)
    return page.render("word", q=q, word=words.look_up(page.shelf, page.edition, q))


@router.get("/posts")
def posts(page: Chosen, q: Annotated[Term, Query(min_length=1)]) -> Response:
    found = examples.find_examples(page.workspace, page.shelf.lang, q, page.edition.lexicon.scorer.merges)
    zone = ZoneInfo(page.workspace.settings.timezone)
    return page.render("posts", q=q, found=found, zone=zone, around=examples.around)


@router.get("/languages")
def languages(page: Chosen) -> Response:
    others = (Shelf(page.workspace, lang).usual for lang in page.languages if lang != page.shelf.lang)
    editions = [page.edition, *filter(None, others)]
    rows = words.side_by_side(editions, 10)
    return page.render("languages", editions=editions, rows=rows, colours=figures.colours(list(rows)))


@router.get("/score")
def score_form(page: Chosen, text: Term = "") -> Response:
    return score(page, text)


async def _pasted_text(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LONGEST_FORM:
            raise reading.too_long()
    return parse_qs(body.decode(errors="replace")).get("text", [""])[0].replace("\r\n", "\n")


@router.post("/score")
def score(page: Chosen, text: Annotated[str, Depends(_pasted_text)]) -> Response:
    """By POST, which keeps the text out of addresses and so out of the server's log."""
    lexicon = page.edition.lexicon
    result = reading.read(lexicon, text) if text.strip() else None
    return page.render("score", text=text, reading=result, longest=reading.LONGEST_TEXT)


@router.get("/compare")
def compare(page: Chosen, old: str = "", show: str = "changed", start: Start = 0) -> Response:
    before = page.shelf.named(old) if old else page.shelf.before(page.edition)
    found = changes.compare(before, page.edition) if before else None
    show = show if show in ("new", "gone") else "changed"
    return page.render("compare", old=before, changes=found, show=show, start=start, size=PAGE_ROWS)


@router.get("/corpus")
def corpus(page: Chosen, year: Annotated[int | None, Query(ge=1, le=9998)] = None) -> Response:
    counted = days.count_days(page.workspace, page.shelf.lang)
    year = year or max(counted.years, default=None)
    return page.render("corpus", days=counted, year=year, date=date, log10=math.log10)


@router.get("/report")
def report(page: Chosen) -> Response:
    return page.render("report", exists=(page.edition.folder / REPORT_FILE).exists())


@router.get("/report.html")
def report_file(page: Chosen) -> Response:
    if not (path := page.edition.folder / REPORT_FILE).exists():
        raise UserError("This lexicon has no report.")
    return Response(path.read_bytes(), headers=HEADERS, media_type="text/html")


@router.get("/downloads")
def downloads(page: Chosen) -> Response:
    lexicon = page.edition.lexicon
    formats = [
        (each, each.file_name(lexicon), len(each.entries(lexicon))) for each in exports.FORMATS.values()
    ]
    return page.render("downloads", formats=formats, clear=exports.clear_strength(lexicon))


@router.get("/download")
def download(page: Chosen, format: str) -> Response:
    chosen = exports.find_format(format)
    saved_as = {"Content-Disposition": f'attachment; filename="{chosen.file_name(page.edition.lexicon)}"'}
    return Response(_exported(page.edition, chosen), 200, HEADERS | saved_as, "application/octet-stream")


@lru_cache(maxsize=4)
def _exported(edition: Edition, chosen: exports.Format) -> bytes:
    chosen.write(edition.lexicon, chosen.entries(edition.lexicon), stream := io.BytesIO())
    return stream.getvalue()


@router.get("/explorer.css")
def style() -> Response:
    sheets = (TEMPLATES / "style.css", HERE / "static" / "explorer.css")
    return Response(b"".join(path.read_bytes() for path in sheets), media_type="text/css")


@router.get("/explorer.js")
def script() -> Response:
    return Response((HERE / "static" / "explorer.js").read_bytes(), media_type="text/javascript")
