"""What passes between a task and the process that runs its stage. All of it travels as JSON."""

from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Period = Literal["month", "year"]
Window = tuple[date | None, date | None]  # its first and last day
WHOLE_CORPUS: Window = (None, None)


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    def xcom(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Report(Message):
    """What a task did."""

    lines: list[str] = []  # for its log
    note: list[str] = []  # for the run's note
    alerts: list[str] = []  # for the top of the note


class Days(Message):
    """The local days that one run of `emolex_ingest` takes, both included."""

    first: date
    last: date
    kind: Literal["night", "backfill", "inbox"]
    periods: Period | None = None


class Crawled(Report):
    resume_at: datetime | None = None
    error: str | None = None
    is_transient: bool = False


class Ingested(Report):
    """Its `alerts` are what was asked for and could not be stored."""

    shards: int


class Filtered(Report):
    windows: list[Window]  # those that need a build


class Job(Message):
    """One lexicon of a run of `emolex_build`."""

    label: str
    lang: str
    changes: dict[str, Any] = {}
    is_window: bool = False
    force: bool = False
    is_up_to_date: bool = False  # only its shares or its upload are due
    plan: str = ""  # set by `aggregate`


class Planned(Report):
    jobs: list[Job]


class Started(Report):
    job: Job


class Release(Message):
    lang: str
    version: str
    path: Path
    status: Literal["current", "held", "waiting", "rejected", "window", "unchanged"]


class Published(Report):
    release: Release


class Review(Report):
    """What the person who approves a release is shown."""

    current: str | None
    figures: list[tuple[str, str, str]]  # a name, the new release's value and the current one's
    new_words: dict[str, list[str]]  # by emotion


class Refreshed(Report):
    event: dict[str, Any] | None  # for the asset, if the table changed
