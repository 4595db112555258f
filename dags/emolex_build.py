"""
### Build lexicons

Runs when `emolex_ingest` updates the asset `corpus`, or by hand. Each language or period is built side by side
with the others, and can fail, be skipped or be cleared alone. Empty fields of the form mean the workspace's settings.

| Task | What it does |
|---|---|
| `plan` | Lists the lexicons to build. |
| `aggregate` | Fixes the posts and settings, picks the candidate words, and counts words with emoticons and seeds. |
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
from emolex_wiring.lexicons import LABEL, Job, PublishOperator, announced_windows, approved, planned

from emolex_tasks.runner.call import MOST_TASKS

IF_CURRENT = AssetAlias("lexicon, if it became current")


@task
def plan(dag_run: Any = None) -> list[Job]:
    if dag_run.run_type == "asset_triggered":
        return run_stage("build.plan_stale", windows=announced_windows())["jobs"]
    return run_stage("build.plan_form", form=filled(BUILD_FORM))["jobs"]


@task(multiple_outputs=False)
def aggregate(job: Job) -> Job:
    return run_stage("build.aggregate", job=job)["job"]


@task(trigger_rule="all_done")
def list_shards(jobs: list[Job] | None) -> list[Job]:
    shards = [job | {"shard": shard} for job in jobs or [] if job for shard in range(job["shards"])]
    return shards[:MOST_TASKS]  # `walk` counts any shard that got no task


@task
def count_pairs(job: Job) -> None:
    run_stage("build.count_pairs", job=job)


@task
def stage(name: str, job: Job) -> None:
    run_stage("build.stage", name=name, job=planned(job))


def publish(job: Job) -> None:
    job, context = planned(job), get_current_context()
    release = run_stage("build.publish", job=job, force=filled(BUILD_FORM)["force"])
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
        stage.override(task_id="infer_emoticons", trigger_rule="all_done")("infer_emoticons", job=job),
        *(stage.override(task_id=name)(name, job=job) for name in ("walk", "refine", "evaluate")),
        PublishOperator(
            task_id="publish",
            python_callable=publish,
            op_kwargs={"job": job},
            inlets=[LEXICON],
            outlets=[IF_CURRENT],
        ),
    )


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
    # Airflow cannot map a task inside a mapped group, so the sharded stage and the one before it stand outside.
    jobs: Any = plan()
    aggregated: Any = aggregate.expand(job=jobs)
    counted = count_pairs.expand(job=list_shards(aggregated))
    counted >> lexicon.expand(job=jobs)
    [aggregated, counted] >> mark_run_failed()
