"""What the ingest tasks need from Airflow: their run, the credentials, and a way to wait."""

from datetime import datetime
from typing import Any

from airflow.sdk import Connection, get_current_context
from airflow.sdk.exceptions import AirflowNotFoundException, AirflowRescheduleException

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.sources.crawl.credentials import credential_environment
from emolex_wiring.common import stop
from emolex_wiring.forms import INGEST_FORM, filled


def this_run() -> dict[str, Any]:
    run = get_current_context()["dag_run"]
    moment = run.data_interval_end or run.run_after  # a manual run may have no interval
    return filled(INGEST_FORM) | {"moment": moment.isoformat(), "is_nightly": run.run_type == "scheduled"}


def backfill_goes_on() -> bool:
    context = get_current_context()
    run = context["dag_run"]
    return run.run_type == "backfill" and context["ti"].get_dr_count(run.dag_id, states=["queued"]) > 0


def credentials() -> dict[str, str]:
    try:
        settings = Workspace.at().settings
        each = (credential_environment(settings, _find_connection, n) for n in settings.sources.enabled())
        return {name: value for variables in each for name, value in variables.items()}
    except UserError as error:
        raise stop("fail", describe(error)) from None


def _find_connection(name: str) -> Connection | None:
    try:
        return Connection.get(name)
    except AirflowNotFoundException:
        return None


def settle_crawl(result: dict[str, Any]) -> None:
    """A source that can still go on comes before one that has failed for good."""
    if result["resume_at"]:
        raise AirflowRescheduleException(datetime.fromisoformat(result["resume_at"]))
    if faults := result["failed"] | result["retry"]:
        causes = "; ".join(f"{source}: {cause}" for source, cause in faults.items())
        raise stop("retry" if result["retry"] else "fail", causes)
