"""The words that a release learned from the user's posts."""

import io
from typing import Literal

import pyarrow.compute as pc
from fastapi import APIRouter, Response

from emolex_tasks.common.errors import UserError
from emolex_tasks.common.spreadsheets import write_csv
from emolex_tasks.lexicon.overrides import read_marks
from emolex_tasks.releases.learned import by_kind, learned_words, review_sheet
from emolex_tasks.releases.report import figures

from ..pages import Chosen, PageNumber, Paging, attachment
from .lexicon import overview

SUMMARY_WORDS = 14
Kind = Literal["all", "new", "changed", "recent"]
router = APIRouter()


@router.get("/")
def first_view(page: Chosen) -> Response:
    return learned(page) if page.edition.has_learning else overview(page)


@router.get("/learned")
def learned(
    page: Chosen, show: Kind = "all", emotion: str = "", hide_posts: bool = False, number: PageNumber = 1
) -> Response:
    edition = page.edition
    if not edition.has_learning:
        return page.render("not_learned")
    previous = page.shelf.previous(edition)
    kinds = by_kind(learned_words(edition.entries, previous.entries if previous else None))
    shown = kinds[show].filter(pc.field("emotion") == emotion) if emotion else kinds[show]
    return page.render(
        "learned",
        kinds=kinds,
        previous=previous,
        by_emotion=figures.by_emotion(kinds[show], edition.emotions),
        paging=Paging(shown, number),
        chosen={"show": show, "emotion": emotion, "hide_posts": hide_posts},
        most=SUMMARY_WORDS,
    )


@router.get("/learned.csv")
def sheet(page: Chosen) -> Response:
    edition = page.edition
    if not edition.has_learning:
        raise UserError("This lexicon has no learned words.")
    overrides = page.workspace.lexicon_settings(edition.lang).overrides
    table = review_sheet(learned_words(edition.entries), read_marks(overrides) if overrides else [])
    write_csv([table], stream := io.BytesIO())
    return attachment(stream.getvalue(), "overrides.csv")
