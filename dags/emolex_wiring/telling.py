"""Where a task says what it did: its log, its run's note, and notifications."""

import logging
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import Context, get_current_context

from emolex_tasks.config.airflow import SMTP_NOTIFIER
from emolex_tasks.runner.messages import Report
from emolex_tasks.runner.notes import run_note
from emolex_wiring.links import explorer_url
from emolex_wiring.settings import SETTINGS, WORKSPACE

EMAIL = {"subject": "{{ emolex_subject }}", "html_content": "<p>{{ emolex_message | e }}</p>"}
LABEL = "{{ task.op_kwargs.get('job', {}).get('label', '') }}"  # names a mapped task after its lexicon

log = logging.getLogger("airflow.task")


def tell(report: Report) -> None:
    context = get_current_context()
    ti: Any = context["ti"]
    for line in report.lines:
        log.log(logging.WARNING if line in report.alerts else logging.INFO, "%s", line)
    ti.xcom_push("lines", report.lines)  # `emolex up` prints these
    if report.note or report.alerts or ti.try_number > 1:  # an earlier try's words must go
        job = getattr(context["task"], "op_kwargs", {}).get("job")
        label = f"{job['label']}: " if job else ""
        own = [[label + line for line in lines] for lines in (report.alerts, report.note)]
        with WORKSPACE.lock("notes"):  # or of two tasks that end together, one might leave out the other
            alerts, notes = zip(*share("note", own), strict=True)
            parts = (*alerts, *(note[:1] for note in notes), *(note[1:] for note in notes))
            lines = [line for part in parts for line in part]
            ti.update_dagrun_note(run_note(lines, explorer_url("status")))


def share(key: str, value: Any) -> list[Any]:
    """Leave a value for the run's other tasks, and get what all have left under that key."""
    context = get_current_context()
    context["ti"].xcom_push(key, value)
    return [found for found in context["ti"].xcom_pull(context["dag"].task_ids, key=key) if found]


def notify(context: Context, subject: str, message: str) -> None:
    """The text goes in as variables, so that it is never read as a template."""
    settings = SETTINGS.airflow
    if settings.notify is not None:
        arguments = (EMAIL if settings.notifier == SMTP_NOTIFIER else {}) | settings.notify
        try:
            notifier = resolve_name(settings.notifier)(**arguments)
            notifier({**context, "emolex_subject": f"emolex: {subject}", "emolex_message": message})
        except Exception:
            log.exception("Could not notify through %s", settings.notifier)


def notify_of_failure(context: Context) -> None:
    ti, cause = context["ti"], context.get("exception") or "its process was lost"
    name = ti.task_id.rpartition(".")[2]
    notify(context, f"{name} failed in {ti.dag_id}", f"Run {ti.run_id}: {cause}")
