"""The pages about the stored posts and the workspace."""

import math
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Response

from emolex_tasks.explorer import days

from ..pages import Chosen

router = APIRouter()


@router.get("/corpus")
def corpus(page: Chosen, year: Annotated[int | None, Query(ge=1, le=9998)] = None) -> Response:
    counted = days.count_days(page.workspace, page.shelf.lang)
    year = year or max(counted.years, default=None)
    return page.render("corpus", days=counted, year=year, date=date, log10=math.log10)


@router.get("/status")
def workspace_status(page: Chosen) -> Response:
    # Imported here because it loads every stage, which no other page needs.
    from emolex_tasks.stages.status import describe_attention, status

    state = status(page.workspace) if page.workspace.marker.exists() else None
    attention = describe_attention(state) if state else []
    return page.render_workspace("status", state=state, attention=attention)
