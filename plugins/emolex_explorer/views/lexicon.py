"""The pages about a lexicon's words."""

from functools import partial
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response

from emolex_tasks.common.errors import UserError
from emolex_tasks.explorer import changes, examples, words
from emolex_tasks.explorer.editions import Shelf
from emolex_tasks.releases.report import figures

from ..pages import Chosen, PageNumber, Paging, Term

TOP_WORDS = 10
router = APIRouter()


@router.get("/words")
def overview(page: Chosen) -> Response:
    top = figures.top_words(page.edition.entries, page.edition.emotions, TOP_WORDS)
    return page.render("overview", top=top)


@router.get("/emotion")
def emotion(page: Chosen, name: str, number: PageNumber = 1) -> Response:
    edition = page.edition
    if (name := edition.own_name(name)) not in edition.emotions:
        raise UserError(f"This lexicon has no emotion {name!r}; it has {', '.join(edition.emotions)}.")
    paging = Paging(figures.strongest(edition.entries, [name]), number)
    return page.render("emotion", name=name, paging=paging, columns=words.further_columns(edition))


@router.get("/word")
def word(page: Chosen, q: Term = "") -> Response:
    if not (q := q.strip()):
        return overview(page)
    return page.render("word", q=q, word=words.look_up(page.shelf, page.edition, q))


@router.get("/posts")
def posts(
    page: Chosen,
    q: Annotated[Term, Query(min_length=1)],
    most: Annotated[int, Query(ge=1, le=examples.MOST_POSTS)] = examples.MOST_POSTS,
) -> Response:
    found = examples.find_examples(page.workspace, page.shelf.lang, q, most)
    zone = ZoneInfo(page.workspace.settings.timezone)
    around = partial(
        examples.around, term=examples.bare(q), width=examples.SHOWN_CHARACTERS * most // examples.MOST_POSTS
    )
    return page.render_workspace("posts", found=found, zone=zone, around=around)


@router.get("/languages")
def languages(page: Chosen) -> Response:
    others = (Shelf(page.workspace, lang).usual for lang in page.languages if lang != page.shelf.lang)
    editions = [page.edition, *filter(None, others)]
    rows = words.side_by_side(editions, TOP_WORDS)
    return page.render("languages", editions=editions, rows=rows, colours=figures.colours(list(rows)))


@router.get("/compare")
def compare(
    page: Chosen, old: str = "", show: Literal["changed", "new", "gone"] = "changed", number: PageNumber = 1
) -> Response:
    before = page.shelf.named(old) if old else page.shelf.before(page.edition)
    found = changes.compare(before, page.edition) if before else None
    paging = Paging(getattr(found, show), number) if found else None
    are_periods = bool(before and changes.are_periods(before, page.edition))
    return page.render(
        "compare", old=before, changes=found, are_periods=are_periods, show=show, paging=paging
    )
