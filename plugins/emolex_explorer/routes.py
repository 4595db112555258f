"""The explorer as one app: its views behind a login, and a page for each kind of failure."""

import secrets
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response, status
from fastapi.exceptions import RequestValidationError

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.releases.report.templating import TEMPLATES

from .pages import HERE, render
from .views import corpus, files, learned, lexicon, score, trends

assets = APIRouter()
ROUTERS = (learned.router, lexicon.router, score.router, trends.router, corpus.router, files.router, assets)


def create_app(guard: Callable[..., Any]) -> FastAPI:
    """`guard` refuses a request. It covers only routes, so nothing is mounted and there are no API docs."""
    app = FastAPI(dependencies=[Depends(guard)], openapi_url=None, redirect_slashes=False)
    for router in ROUTERS:
        app.include_router(router)
    for kind in (UserError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    app.add_exception_handler(HTTPException, _refusal)
    return app


def _problem(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return render("problem", 400, message=message)
    return render("problem", 400 if isinstance(error, UserError) else 500, message=describe(error))


def _refusal(_: Request, error: Any) -> Response:
    """The page carries its own script, because the script file needs a login too."""
    # Airflow answers 403, not 401, to a token that was revoked or signed with an earlier key.
    is_logged_out = error.status_code == status.HTTP_401_UNAUTHORIZED or error.detail == "Invalid JWT token"
    nonce = secrets.token_urlsafe()
    code = status.HTTP_401_UNAUTHORIZED if is_logged_out else error.status_code
    response = render("refusal", code, is_logged_out=is_logged_out, nonce=nonce)
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; frame-ancestors 'self'"
    )
    return response


@assets.get("/explorer.css")
def style() -> Response:
    sheets = (TEMPLATES / "style.css", HERE / "static" / "explorer.css")
    return Response(b"".join(path.read_bytes() for path in sheets), media_type="text/css")


@assets.get("/explorer.js")
def script() -> Response:
    return Response((HERE / "static" / "explorer.js").read_bytes(), media_type="text/javascript")
