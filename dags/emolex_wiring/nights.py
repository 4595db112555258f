"""Which days a run of `emolex_ingest` takes, from its form and from Airflow's record of earlier runs."""

from datetime import date, timedelta
from typing import Any

from airflow.sdk import TaskInstanceState, get_current_context

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.days import check_days, day_before, local_day
from emolex_tasks.runner.messages import Days
from emolex_wiring.forms import INGEST_FORM, filled


def days_of_run() -> Days:
    timezone = Workspace.at().settings.timezone
    form, run = filled(INGEST_FORM), get_current_context()["dag_run"]
    given = {name: date.fromisoformat(form[name]) for name in ("date_from", "date_to") if name in form}
    # A manual run may have no interval.
    last = given.get("date_to") or day_before(run.data_interval_end or run.run_after, timezone)
    start = local_day(run.data_interval_start, timezone) if run.data_interval_start and not given else last
    days = Days(
        first=given.get("date_from", min(start, last)), last=last, kind="inbox", periods=form.get("periods")
    )
    if run.run_type == "scheduled":
        days.kind, days.first = "night", min(_day_after_last_night(timezone) or last, last)
    elif given or run.run_type == "backfill":
        days.kind = "backfill"
    check_days(days.first, days.last, timezone)
    return days


def _day_after_last_night(timezone: str) -> date | None:
    """The last scheduled run that stored its files tells which nights were missed."""
    ti: Any = get_current_context()["ti"]
    as_ingest, before = ti.model_copy(update={"task_id": "ingest"}), None
    while earlier := as_ingest.get_previous_ti(TaskInstanceState.SUCCESS, before):
        if earlier.run_id.startswith("scheduled__"):
            return local_day(earlier.logical_date, timezone) + timedelta(days=1)
        before = earlier.logical_date
    return None


def backfill_goes_on() -> bool:
    context = get_current_context()
    run = context["dag_run"]
    return run.run_type == "backfill" and context["ti"].get_dr_count(run.dag_id, states=["queued"]) > 0
