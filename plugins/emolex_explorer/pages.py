"""What every page has: the language and release that were chosen, and links that keep them."""

import math
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import pyarrow as pa
from fastapi import Depends, Query, Response
from fastapi.responses import HTMLResponse

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.explorer import editions
from emolex_tasks.explorer.editions import Edition, Shelf
from emolex_tasks.releases.report.templating import environment

PAGE_ROWS = 50
LONGEST_QUERY = 200
HERE = Path(__file__).parent
TEMPLATES = environment(HERE / "templates")
# A second guard behind escaping: Airflow's login cookie can be read by any script in the page.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or a browser could keep a post that has since been forgotten
}


@dataclass
class Page:
    """Its two fields are query parameters of every route."""

    lang: str = ""
    release: str = ""

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace.at()

    @cached_property
    def languages(self) -> dict[str, str]:
        return editions.languages(self.workspace)

    @cached_property
    def shelf(self) -> Shelf:
        if self.lang and self.lang not in self.languages:
            raise UserError(f"There are no posts and no lexicon in the language {self.lang!r}.")
        return Shelf(self.workspace, self.lang or next(iter(self.languages)))

    @cached_property
    def chosen(self) -> Edition | None:
        return self.shelf.named(self.release) if self.release else self.shelf.usual

    @property
    def edition(self) -> Edition:
        if self.chosen is None:
            name = self.languages[self.shelf.lang]
            raise UserError(f"There is no {name} lexicon yet. Trigger the DAG emolex_build to make one.")
        return self.chosen

    @property
    def kept(self) -> dict[str, str]:
        return {name: value for name, value in (("lang", self.lang), ("release", self.release)) if value}

    def query(self, **parameters: Any) -> dict[str, Any]:
        return {name: value for name, value in (self.kept | parameters).items() if value}

    def link(self, view: str, **parameters: Any) -> str:
        """Relative, so that it holds wherever Airflow is mounted."""
        query = urlencode(self.query(**parameters), doseq=True)
        return f"./{view}?{query}" if query else f"./{view}"

    def command(self, *arguments: object) -> str:
        """A command line that works on this workspace from any folder."""
        return shlex.join(["emolex", *map(str, arguments), "--home", str(self.workspace.home)])

    def render(self, template: str, **values: Any) -> HTMLResponse:
        return render(template, page=self, edition=self.chosen, **values)

    def render_workspace(self, template: str, **values: Any) -> HTMLResponse:
        """A page that shows no one release, and so has no menu of them."""
        return render(template, page=self, edition=None, **values)


Chosen = Annotated[Page, Depends()]
Term = Annotated[str, Query(max_length=LONGEST_QUERY)]
PageNumber = Annotated[int, Query(alias="page", ge=1)]


@dataclass(frozen=True)
class Paging:
    """One page of a long table. A number past the end gives the last page."""

    table: pa.Table
    wanted: int

    @property
    def last(self) -> int:
        return max(math.ceil(len(self.table) / PAGE_ROWS), 1)

    @property
    def number(self) -> int:
        return min(self.wanted, self.last)

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_ROWS

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return self.table.slice(self.start, PAGE_ROWS).to_pylist()

    @property
    def offered(self) -> list[int]:
        """The pages to link to: both ends, and those near this one."""
        return sorted({1, self.last, *range(max(self.number - 2, 1), min(self.number + 2, self.last) + 1)})


def attachment(content: bytes, name: str) -> Response:
    saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, 200, HEADERS | saved_as, "application/octet-stream")


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(f"{template}.html").render(values), status, HEADERS)
