"""A release's report and exports."""

import io
from functools import lru_cache

from fastapi import APIRouter, Response

from emolex_tasks.common.errors import UserError
from emolex_tasks.explorer.editions import Edition
from emolex_tasks.releases import exports
from emolex_tasks.releases.report import REPORT_FILE
from emolex_tasks.releases.report.methods import METHODS_FILE

from ..pages import HEADERS, Chosen, attachment

router = APIRouter()


@router.get("/report")
def report(page: Chosen) -> Response:
    return page.render("report", exists=(page.edition.folder / REPORT_FILE).exists())


@router.get("/report.html")
def report_file(page: Chosen) -> Response:
    if not (path := page.edition.folder / REPORT_FILE).exists():
        raise UserError("This lexicon has no report.")
    return Response(path.read_bytes(), headers=HEADERS, media_type="text/html")


@router.get(f"/{METHODS_FILE}")
def methods(page: Chosen) -> Response:
    edition = page.edition
    return attachment(str(edition.methods).encode(), f"emolex-{edition.lang}-{edition.name}-{METHODS_FILE}")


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
    return attachment(_exported(page.edition, chosen), chosen.file_name(page.edition.lexicon))


@lru_cache(maxsize=4)
def _exported(edition: Edition, chosen: exports.Format) -> bytes:
    chosen.write(edition.lexicon, chosen.entries(edition.lexicon), stream := io.BytesIO())
    return stream.getvalue()
