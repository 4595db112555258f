"""The shares of the emotions over time, and why they moved on one day."""

import io
import threading
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import APIRouter, Depends, Response

from emolex_tasks.analysis.methods import shares_methods
from emolex_tasks.analysis.posts import Grouping
from emolex_tasks.analysis.shares import THIN, VALENCE
from emolex_tasks.analysis.trends import Trends
from emolex_tasks.common import spreadsheets
from emolex_tasks.common.errors import UserError
from emolex_tasks.explorer.chart import Chart, Period, fitting_period
from emolex_tasks.releases.report.figures import colours

from ..pages import Chosen, attachment

SHOWN_POSTS = 5
RECENT = {"Last 30 days": 30, "90 days": 90, "Year": 365}
FigureFormat = Literal["png", "svg", "pdf"]
router = APIRouter()
_drawing = threading.Lock()  # matplotlib's settings are global


@dataclass
class Selection:
    """The part of the series that was chosen. Its fields are query parameters."""

    page: Chosen
    first: date | None = None
    last: date | None = None
    period: Period | None = None
    measure: str = ""  # an emotion or `valence`; nothing means all the emotions

    @cached_property
    def stored(self) -> Trends | None:
        return Trends.open(self.page.workspace, self.page.shelf.lang)

    @property
    def trends(self) -> Trends:
        if self.stored is None:
            raise UserError("There is no series yet. Trigger the DAG emolex_build to make it.")
        return self.stored

    @cached_property
    def measures(self) -> list[str]:
        known = [*self.trends.emotions, VALENCE]
        if self.measure and self.measure not in known:
            raise UserError(f"The series has no {self.measure!r}; it has {', '.join(known)}.")
        return [self.measure] if self.measure else self.trends.emotions

    @cached_property
    def days(self) -> list[date]:
        """All that have posts, whatever the range."""
        return self.trends.series()["day"].to_pylist()

    @cached_property
    def shown_period(self) -> Period:
        inside = [day for day in self.days if (self.first or day) <= day <= (self.last or day)]
        return self.period or (fitting_period(inside[0], inside[-1]) if inside else "day")

    @cached_property
    def series(self) -> pa.Table:
        if self.first and self.last and self.first > self.last:
            raise UserError(f"The range starts on {self.first}, after its end on {self.last}.")
        return self.trends.series(self.first, self.last, self.shown_period)

    @property
    def colours(self) -> dict[str, str]:
        return colours(self.trends.emotions) | {VALENCE: "var(--accent)"}

    def link(self, view: str = "trends", **changes: Any) -> str:
        chosen = {"first": self.first, "last": self.last, "period": self.period, "measure": self.measure}
        return self.page.link(view, **chosen | changes)

    def file_name(self, *parts: object, ending: str) -> str:
        return "-".join(map(str, ("emolex", self.trends.lang, *parts))) + f".{ending}"


Selected = Annotated[Selection, Depends()]


@router.get("/trends")
def trends(chosen: Selected, day: date | None = None) -> Response:
    if not (chosen.stored and chosen.days):
        return chosen.page.render_workspace("no_trends", is_stored=bool(chosen.stored))
    rows = chosen.series.to_pylist()
    chart = Chart(rows, chosen.shown_period, chosen.measures) if rows else None
    columns = chart.columns if chart and day else []
    picked = next((column for column in columns if column["first"] <= day <= column["last"]), None)
    recent = {name: chosen.days[-1] - timedelta(days - 1) for name, days in RECENT.items()}
    return chosen.page.render_workspace(
        "trends", chosen=chosen, chart=chart, day=day, picked=picked, recent=recent, thin=THIN
    )


@router.get("/trends-day")
def one_period(chosen: Selected) -> Response:
    """`first` to `last` is the period that was clicked."""
    day, measure = _day_and_measure(chosen)
    shift = chosen.trends.shift(day, measure, chosen.last)
    posts = chosen.trends.examples(day, measure, chosen.last, SHOWN_POSTS * (2 if measure == VALENCE else 1))
    if shift and measure == VALENCE:  # of the strongest either way, those that show the change
        posts = sorted(posts, key=lambda post: -post.valence * shift.change)[:SHOWN_POSTS]
    return chosen.page.render_workspace("trends_day", chosen=chosen, shift=shift, posts=posts)


def _day_and_measure(chosen: Selection) -> tuple[date, str]:
    if not (chosen.first and chosen.measure):
        raise UserError("Choose a day and an emotion on the page Trends.")
    return chosen.first, chosen.measures[0]


@router.get("/trends-data")
def data(chosen: Selected, format: Literal["csv", "xlsx"]) -> Response:
    spreadsheets.WRITERS[f".{format}"]([chosen.series], stream := io.BytesIO())
    return attachment(stream.getvalue(), chosen.file_name("shares-by", chosen.shown_period, ending=format))


@router.get("/trends-methods")
def methods(chosen: Selected) -> Response:
    if not len(chosen.series):
        raise UserError("No post lies in this range.")
    lexicon = chosen.page.shelf.named(chosen.trends.release).lexicon
    text = shares_methods(chosen.series, Grouping(chosen.shown_period), [lexicon], None)
    return attachment(text.encode(), chosen.file_name("shares-methods", ending="txt"))


@router.get("/trends-figure")
def figure(chosen: Selected, format: FigureFormat) -> Response:
    from emolex_tasks.analysis import figures  # matplotlib takes a second to load

    with _drawing:
        content = figures.render(figures.shares_figure(chosen.series, chosen.measures), format)
    return attachment(content, chosen.file_name("shares-by", chosen.shown_period, ending=format))


@router.get("/shift-figure")
def shift_figure(chosen: Selected, format: FigureFormat) -> Response:
    from emolex_tasks.analysis import figures

    day, measure = _day_and_measure(chosen)
    if (shift := chosen.trends.shift(day, measure, chosen.last)) is None:
        raise UserError("There are no other days to compare this one with.")
    with _drawing:
        content = figures.render(figures.shift_figure(shift), format)
    return attachment(content, chosen.file_name("shift", day, ending=format))
