"""What the build tasks need from Airflow: what to build, whether to go on, and the asset's event."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import conf, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from emolex_tasks.common.errors import TooFewPosts, describe
from emolex_tasks.runner.messages import WHOLE_CORPUS, Job, Release, Report
from emolex_wiring.assets import CORPUS, IF_CURRENT, LEXICON
from emolex_wiring.links import ReleaseLink
from emolex_wiring.running import explained
from emolex_wiring.settings import SETTINGS, WORKSPACE
from emolex_wiring.telling import share, tell

# Airflow cannot map a task inside a mapped group, so this number is fixed. On one machine one task uses all cores.
PAIR_TASKS = SETTINGS.shards or (1 if conf.get("core", "executor") == "LocalExecutor" else 4)


class ReleaseOperator(PythonOperator):
    """A task that returns a release, and links to it in the explorer."""

    operator_extra_links = (ReleaseLink(),)


def is_by_hand() -> bool:
    return get_current_context()["dag_run"].run_type != "asset_triggered"


def announced_windows() -> list[Any]:
    """An event that someone made by hand names none, and means the whole corpus."""
    events = get_current_context()["triggering_asset_events"][CORPUS]
    return [window for event in events for window in event.extra.get("windows", [WHOLE_CORPUS])]


@contextmanager
def building(values: dict[str, Any]) -> Iterator[Job]:
    """A lexicon with too few posts is skipped, unless that leaves undone what a person asked for."""
    job = Job(**values)
    with explained():
        try:
            yield job
        except TooFewPosts as error:
            if _must_be_built(job):
                raise
            tell(Report(lines=[describe(error)], alerts=[f"not built: {describe(error)}"]))
            raise AirflowSkipException(describe(error)) from None


def _must_be_built(job: Job) -> bool:
    context: Any = get_current_context()
    if context["params"]["languages"] and not context["params"]["periods"]:
        return True
    with WORKSPACE.lock("notes"):
        is_none_left = len(share("too_few_posts", True)) == context["ti"].expanded_ti_count
    return is_none_left and (is_by_hand() or job.is_window)


def announce(release: Release) -> dict[str, Any]:
    if release.status == "current":
        extra = release.model_dump(mode="json", exclude={"status"})
        get_current_context()["outlet_events"][IF_CURRENT].add(LEXICON, extra)
    return release.xcom()
