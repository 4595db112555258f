"""Keeps what a person wrote in a run's note when a task updates it. A task can write the note but not read it."""

from typing import Any

from airflow.models.dagrun import DagRunNote
from sqlalchemy import event, inspect

from emolex_tasks.runner.notes import HEADING, under_own_words


@event.listens_for(DagRunNote, "before_update")
def keep_own_words(_mapper: Any, _connection: Any, note: Any) -> None:
    before = inspect(note).attrs.content.history.deleted
    if before and note.user_id is None and note.content.startswith(HEADING):  # a task's note has no author
        note.content = under_own_words(before[0] or "", note.content)
