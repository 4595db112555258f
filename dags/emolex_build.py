"""
### Build lexicons

Runs when `emolex_ingest` updates the asset `corpus`, or by hand. Each language or period is built side by side
with the others, and can fail, be skipped or be cleared alone. Empty fields of the form mean the workspace's settings.

| Task | What it does |
|---|---|
| `plan` | Fixes the posts and settings of each lexicon. |
| `aggregate` | Picks the posts and the candidate words, and counts words with emoticons and seeds. |
| `list_shards`, `count_pairs` | Counts word pairs, in shards. |
| `infer_emoticons` | Gives each emoticon a distribution over the emotions. |
| `walk` | Spreads the emotions of emoticons and seeds to words. |
| `refine` | Turns the walk's result into the final entries and term weights. |
| `evaluate` | Measures the lexicon on held-out sentences. |
| `publish` | Writes a release. If it passes the gate, makes it current and updates the asset `lexicon`. |
"""

from typing import Any

from airflow.sdk import DAG, AssetAlias, AssetTriggeredTimetable, chain, get_current_context, task, task_group
from emolex_wiring.common import CORPUS, DEFAULT_ARGS, LEXICON, mark_run_failed, notify, run_stage
from emolex_wiring.forms import BUILD_FORM, filled
from emolex_wiring.lexicons import Job, PublishOperator, announced_windows, approved, begin

from emolex_tasks.runner.call import MOST_TASKS

IF_CURRENT = AssetAlias("lexicon, if it became current")


@task
def plan(dag_run: Any = None) -> list[Job]:
    if dag_run.run_type == "asset_triggered":
        return run_stage("build.plan_stale", windows=announced_windows())["jobs"]
    return run_stage("build.plan_form", form=filled(BUILD_FORM))["jobs"]


@task
def list_shards(jobs: list[Job]) -> list[Job]:
    shards = [job | {"shard": shard} for job in jobs for shard in range(job.get("shards", 0))]
    return shards[:MOST_TASKS]  # `walk` counts any shard that got no task


@task(trigger_rule="all_done")
def count_pairs(job: Job) -> None:
    begin(job, after_aggregate=True)
    run_stage("build.count_pairs", job=job)


@task
def stage(name: str, job: Job) -> bool:
    begin(job, after_aggregate=name == "infer_emoticons")
    return bool(run_stage("build.stage", name=name, job=job))


def publish(job: Job) -> None:
    begin(job)
    context, release = (
        get_current_context(),
        run_stage("build.publish", job=job, force=filled(BUILD_FORM)["force"]),
    )
    if "question" in release:
        release |= approved(job, release)
    elif release["status"] == "held":
        notify(context, f"the new {job['label']} lexicon was held back", " ".join(release["lines"]))
    if release["status"] == "current":
        context["outlet_events"][IF_CURRENT].add(
            LEXICON, {key: release[key] for key in ("lang", "version", "path")}
        )


@task_group
def lexicon(job: Any) -> None:
    chain(
        stage.override(task_id="infer_emoticons", trigger_rule="all_done")("infer_emoticons", job),
        *(stage.override(task_id=name)(name, job) for name in ("walk", "refine", "evaluate")),
        PublishOperator(
            task_id="publish", python_callable=publish, op_args=[job], inlets=[LEXICON], outlets=[IF_CURRENT]
        ),
    )


with DAG(
    "emolex_build",
    description="Build, measure and publish emotion lexicons",
    doc_md=__doc__,
    schedule=AssetTriggeredTimetable(assets=CORPUS, batch_asset_events=True),
    max_active_runs=1,
    params=BUILD_FORM,
    default_args=DEFAULT_ARGS | {"map_index_template": "{{ label | default('') }}"},
    tags={"emolex"},
):
    # Airflow cannot map a task inside a mapped group, so the sharded stage and the one before it stand outside.
    jobs: Any = plan()
    aggregated = stage.override(task_id="aggregate").partial(name="aggregate").expand(job=jobs)
    counted = count_pairs.expand(job=list_shards(jobs))
    aggregated >> counted >> lexicon.expand(job=jobs)
    [aggregated, counted] >> mark_run_failed()
