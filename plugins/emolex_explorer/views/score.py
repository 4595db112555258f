"""The page that scores a pasted text."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, Request, Response

from emolex_tasks.explorer import reading

from ..pages import Chosen, Term

LONGEST_TEXT = 20_000
LONGEST_FORM = 24 * LONGEST_TEXT  # twice the most that it can take, at four bytes a character, each as %XX
router = APIRouter()


async def _pasted_text(request: Request) -> str:
    """Reads no more than it takes to see that a text is too long."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LONGEST_FORM:
            break
    return parse_qs(body.decode(errors="replace")).get("text", [""])[0].replace("\r\n", "\n")


@router.get("/score")
def score_form(page: Chosen, text: Term = "") -> Response:
    return score(page, text)


@router.post("/score")
def score(page: Chosen, text: Annotated[str, Depends(_pasted_text)]) -> Response:
    """By POST, which keeps the text out of addresses and so out of the server's log."""
    lexicon = page.edition.lexicon
    result = reading.read(lexicon, text) if text.strip() and len(text) <= LONGEST_TEXT else None
    return page.render("score", text=text, reading=result, longest=LONGEST_TEXT)
