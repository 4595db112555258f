"""The workspace, the assets, and how a task runs a stage and reports on it."""

import logging
import os
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import Asset, Context, get_current_context, task
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.airflow import SMTP_NOTIFIER
from emolex_tasks.config.settings import Settings, read_toml, validated
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.call import call

if not os.environ.get("EMOLEX_HOME"):
    raise UserError("set EMOLEX_HOME to the workspace's folder for every Airflow component")

CORPUS = Asset("corpus", uri="emolex://corpus", group="emolex")
LEXICON = Asset("lexicon", uri="emolex://lexicon", group="emolex")
EMAIL = {"subject": "{{ emolex_subject }}", "html_content": "<p>{{ emolex_message | e }}</p>"}
ERRORS = {"skip": AirflowSkipException, "fail": AirflowFailException, "retry": AirflowException}

log = logging.getLogger("airflow.task")


def _dag_settings() -> Settings:
    """Only what shapes the DAGs. Any other bad setting then fails a task, which notifies, and not the import."""
    path = Workspace.at().settings_file
    values = read_toml(path) if path.exists() else {}
    return validated(
        Settings, {name: values[name] for name in ("timezone", "airflow") if name in values}, path
    )


SETTINGS = _dag_settings()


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


def _notify_of_failure(context: Context) -> None:
    ti, cause = context["ti"], context.get("exception") or "its process was lost"
    notify(context, f"{ti.task_id} failed in {ti.dag_id}", f"Run {ti.run_id}: {cause}")


DEFAULT_ARGS = {
    "owner": "emolex",
    "queue": SETTINGS.airflow.queue,
    "pool": SETTINGS.airflow.pool,
    "weight_rule": "absolute",
    "retries": SETTINGS.airflow.retries,
    "retry_delay": timedelta(seconds=SETTINGS.airflow.retry_seconds),
    "retry_exponential_backoff": 2.0,
    "on_failure_callback": _notify_of_failure,
    "show_return_value_in_logs": False,
}


def report(lines: list[str]) -> None:
    """To the task's log, and to an XCom from which `emolex up` prints them."""
    for line in lines:
        log.info("%s", line)
    get_current_context()["ti"].xcom_push("lines", lines)


def stop(kind: str, cause: str) -> Exception:
    report([cause])
    return ERRORS[kind](cause)


def run_stage(function: str, environment: dict[str, str] | None = None, **arguments: Any) -> dict[str, Any]:
    """Call a function of `emolex_tasks.runner`, and return its summary or end the task as it says."""
    try:
        ((kind, result),) = call(Workspace.at(), function, arguments, environment).items()
    except UserError as error:
        kind, result = "fail", describe(error)
    if kind != "done":
        raise stop(kind, f"{arguments['job']['label']}: {result}" if "job" in arguments else result)
    report(result["lines"])
    return result


@task(trigger_rule="one_failed", retries=0, on_failure_callback=None)
def mark_run_failed() -> None:
    """Runs only if a task failed that the others went on without; Airflow would call that run a success."""
    raise AirflowFailException("an earlier task failed; its log has the cause")
