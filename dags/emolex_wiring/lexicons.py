"""What the build tasks need from Airflow: what to build, whether to go on, approval, and the explorer's link."""

from datetime import timedelta
from typing import Any
from urllib.parse import urljoin

from airflow.providers.standard.operators.hitl import request_input
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import BaseOperatorLink, conf, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from emolex_tasks.runner.days import WHOLE_CORPUS
from emolex_wiring.common import CORPUS, notify, run_stage

# Less than a day, so that an unanswered request does not hold up the next night's build.
APPROVAL_TIME = timedelta(hours=20)

# Names a mapped task after its lexicon in the UI.
LABEL = "{{ task.op_kwargs.get('job', {}).get('label', '') }}"

Job = dict[str, Any]


class ExplorerLink(BaseOperatorLink):
    name = "Lexicon explorer"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return urljoin(f"{conf.get('api', 'base_url', fallback='').rstrip('/')}/", "plugin/emolex")


class PublishOperator(PythonOperator):
    operator_extra_links = (ExplorerLink(),)


def announced_windows() -> list[Any]:
    """An event that someone made by hand names none, and means the whole corpus."""
    events = get_current_context()["triggering_asset_events"][CORPUS]
    return [window for event in events for window in event.extra.get("windows", [WHOLE_CORPUS])]


def planned(job: Job) -> Job:
    """The job as its own `aggregate` left it. If that failed or was skipped, so is the rest of this lexicon."""
    if found := get_current_context()["ti"].xcom_pull("aggregate", map_indexes=job["index"]):
        return found
    raise AirflowSkipException(f"{job['label']} did not get past aggregate")


def approved(job: Job, release: dict[str, Any]) -> dict[str, Any]:
    """Ask in the UI. The task stops here, and runs again from its start once there is an answer."""
    context, subject = get_current_context(), f"make {job['label']} release {release['version']} current?"
    answer = request_input(
        subject=subject.capitalize(),
        body="\n\n".join(release["question"]),
        options=["Approve", "Reject"],
        defaults="Reject",
        timeout=APPROVAL_TIME,
        notifiers=[lambda _: notify(context, subject, " ".join(release["question"]))],  # type: ignore[list-item]
    )
    refusal = "nobody approved it in time" if answer["timedout"] else "it was rejected in Airflow"
    is_approved = answer["chosen_options"] == ["Approve"]
    return run_stage(
        "build.decide", job=job, version=release["version"], refusal=None if is_approved else refusal
    )
