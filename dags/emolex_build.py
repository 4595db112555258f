"""
### Build lexicons

Runs when `emolex_ingest` updates the asset `corpus`, or by hand. Each language or period is built side by side
with the others, and can fail, be skipped or be cleared alone. Empty fields of the form mean the workspace's settings.
Each run's note says what it did.

| Task | What it does |
|---|---|
| `plan` | Checks the form, and lists the lexicons to build. |
| `aggregate` | Fixes the posts and settings, picks the candidate words, and counts words with emoticons and seeds. |
| `count_pairs` | Counts word pairs. |
| `infer_emoticons` | Gives each emoticon a distribution over the emotions. |
| `walk` | Spreads the emotions of emoticons and seeds to words. |
| `learn_words` | Finds the new and changed words in all the posts. |
| `refine` | Fits the entries and term weights, and applies your overrides. |
| `evaluate` | Measures the lexicon on held-out sentences. |
| `publish` | Writes a release. If it passes the gate, makes it current and updates the asset `lexicon`. |
| `approve` | With `approval = true`, asks before the release becomes current. Clear it to be asked again. |
| `shares` | Scores the stored posts with the current release, and updates the asset `shares`. |
| `upload` | With `publish_to`, copies the current release to object storage. |
"""

from typing import Any

from airflow.sdk import DAG, AssetTriggeredTimetable, get_current_context, task, task_group
from airflow.sdk.exceptions import AirflowSkipException
from emolex_wiring.approval import refusal_of
from emolex_wiring.assets import CORPUS, IF_CHANGED, IF_CURRENT, LEXICON, SHARES
from emolex_wiring.forms import BUILD_FORM, filled
from emolex_wiring.lexicons import (
    PAIR_TASKS,
    ReleaseOperator,
    announce,
    announced_windows,
    building,
    is_by_hand,
)
from emolex_wiring.running import DEFAULT_ARGS, explained, run_stage
from emolex_wiring.telling import LABEL, notify

from emolex_tasks.config.build import STAGE_SETTINGS
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import build, delivery
from emolex_tasks.runner.messages import Release
from emolex_tasks.runner.review import review

Values = dict[str, Any]  # a `Job` or a `Release`, as an XCom holds it


@task
@explained()
def plan() -> list[Values]:
    if is_by_hand():
        planned = run_stage(build.plan_form, filled(BUILD_FORM))
    else:
        planned = run_stage(build.plan_stale, announced_windows())
    return [job.xcom() for job in planned.jobs]


@task(multiple_outputs=False)
def aggregate(job: Values) -> Values:
    with building(job) as this:
        if this.is_up_to_date:
            raise AirflowSkipException("the lexicon is up to date")
        return run_stage(build.aggregate, this).job.xcom()


@task
def count_pairs(job: Values, number: int) -> None:
    with building(job) as this:
        run_stage(build.count_pairs, this, number, PAIR_TASKS)


@task(multiple_outputs=False)
def stage(job: Values, name: str) -> Values:
    with building(job) as this:
        run_stage(build.stage, name, this)
    return job


def publish(job: Values) -> Values:
    with building(job) as this:
        result = run_stage(build.publish, this)
    if result.release.status == "held":
        notify(get_current_context(), f"the new {this.label} lexicon was held back", " ".join(result.lines))
    return announce(result.release)


@explained()
def approve(job: Values, published: Values) -> Values:
    release = Release(**published)
    if not (release.status == "waiting" or (release.status == "rejected" and is_by_hand())):
        raise AirflowSkipException("no approval is needed")
    refusal = refusal_of(release, run_stage(review, release))
    return announce(run_stage(build.decide, release, refusal).release)


@task(trigger_rule="none_failed", outlets=[IF_CHANGED])
def shares(job: Values, outlet_events: Any = None) -> None:
    with building(job) as this:
        if this.is_window:
            raise AirflowSkipException("a dated lexicon leaves the current release alone")
        if event := run_stage(delivery.shares, this.lang).event:
            outlet_events[IF_CHANGED].add(SHARES, event)


@task(trigger_rule="none_failed")
def upload(job: Values) -> None:
    with building(job) as this:
        if this.is_window or not Workspace.at().settings.publish_to:
            raise AirflowSkipException("there is nothing to upload")
        run_stage(delivery.upload, this.lang)


@task_group
def lexicon(job: Any) -> None:
    step: Any = aggregate(job=job)
    counted = [count_pairs(job=step, number=number) for number in range(PAIR_TASKS)]
    for name in list(STAGE_SETTINGS)[1:]:
        step = stage.override(task_id=name)(job=step, name=name)
        if name == "walk":
            counted >> step
    assets: Any = {"inlets": [LEXICON], "outlets": [IF_CURRENT]}
    published = ReleaseOperator(task_id="publish", python_callable=publish, op_kwargs={"job": step}, **assets)
    arguments = {"job": job, "published": published.output}
    approved = ReleaseOperator(task_id="approve", python_callable=approve, op_kwargs=arguments, **assets)
    approved >> [shares(job=job), upload(job=job)]


with DAG(
    "emolex_build",
    description="Build, measure and publish emotion lexicons",
    doc_md=__doc__,
    schedule=AssetTriggeredTimetable(assets=CORPUS, batch_asset_events=True),
    max_active_runs=1,
    params=BUILD_FORM,
    # Ahead of ingest tasks, or a long backfill would keep a build waiting.
    default_args=DEFAULT_ARGS | {"map_index_template": LABEL, "priority_weight": 2},
    tags={"emolex"},
):
    lexicon.expand(job=plan())
