"""Both DAGs under one real scheduler. The tests share its workspace, and each leaves the settings as it found them."""

import json
import shlex
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import psutil
import pytest
import requests

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.hosting.api import BUILD, INGEST, run_path
from emolex_tasks.releases.store import Releases
from emolex_tasks.runner import days
from tests.support.airflow import SAMPLE, Up, emolex, wait_until
from tests.support.mailbox import Mailbox
from tests.support.services import SECRET, FakeMastodon, FakeX, Reply

pytestmark = pytest.mark.scheduler

ZONE = ZoneInfo("Asia/Shanghai")
YESTERDAY = datetime.now(ZONE).date() - timedelta(days=1)
SETTINGS = """
languages = ["zh"]
shards = 2
[build]
method = "mlrw"
min_count = 2
[airflow]
python = "python.sh"
pool = "lexicons"
retries = 1
retry_seconds = 1
notify.to = "owner@example.org"
"""
# The stages' interpreter. It dies once if the workspace holds a file named after the task's function.
PYTHON = f"""#!/bin/sh
if rm "$EMOLEX_HOME/crash-$4" 2>/dev/null; then kill -9 $$; fi
exec {shlex.quote(sys.executable)} "$@"
"""


@pytest.fixture(scope="module")
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("dags") / "情感 词典").create()
    workspace.settings_file.write_text(SETTINGS)
    (workspace.home / "python.sh").write_text(PYTHON)
    (workspace.home / "python.sh").chmod(0o755)
    return workspace


@pytest.fixture(scope="module")
def started(home, mailbox):
    days.note_night(home, YESTERDAY - timedelta(days=3))
    archive(home, YESTERDAY - timedelta(days=2))
    (home.home / "crash-build.count_pairs").touch()
    token = {"AIRFLOW_CONN_EMOLEX_X": json.dumps({"conn_type": "generic", "password": SECRET})}
    with Up(home.home, SAMPLE, environment=mailbox.environment | token | {"PATH": "/usr/bin:/bin"}) as up:
        up.wait_for_output("Ctrl-C")
        yield up


@pytest.fixture
def up(started, home):
    yield started
    home.settings_file.write_text(SETTINGS)
    started.settle()


def archive(home, day):
    home.archive.mkdir(exist_ok=True)
    (home.archive / f"{day}.csv").write_text(
        f"text,created_at\n{day}这天真开心[哈哈],{day} 12:00:00\n", "utf-8"
    )


def posts(home):
    return sum(part.posts for part in read_manifest(home).slices)


def test_the_first_night_catches_up_and_publishes(up, home):
    night, build = up.api.runs(INGEST)[0], up.api.runs(BUILD)[0]
    assert (night["run_type"], night["state"]) == ("scheduled", "success")
    assert (build["run_type"], build["state"]) == ("asset_triggered", "success")
    assert f"Days {YESTERDAY - timedelta(days=2)} to" in up.said(night, "crawl")
    assert "from 2 files: stored 259" in up.said(night, "ingest")
    first = Releases(home, "zh").path("1")
    assert f"Current zh lexicon: {first}" in up.output
    events = up.api.call("GET", "/assets/events", source_dag_id=BUILD)["asset_events"]
    assert ("lexicon", first.name) in [(event["name"], event["extra"]["version"]) for event in events]
    links = up.api.call("GET", f"{run_path(build)}/taskInstances/lexicon.publish/links", map_index=0)
    assert links["extra_links"] == {"Lexicon explorer": f"{up.url}/plugin/emolex"}


def test_a_killed_task_is_retried_alone(up):
    tasks = up.api.tasks(up.api.runs(BUILD)[0])
    assert [task["task_id"] for task in tasks if task["try_number"] > 1] == ["count_pairs"]
    assert [task["state"] for task in tasks if task["task_id"] == "count_pairs"] == ["success"] * 2
    assert {task["pool"] for task in tasks} == {"lexicons"}


def test_an_empty_night_is_a_success_and_builds_nothing(up):
    builds = len(up.api.runs(BUILD))
    run = up.run(INGEST)
    up.settle()
    assert run["state"] == "success"
    assert "Nothing needs a build" in up.said(run, "filter")
    assert len(up.api.runs(BUILD)) == builds


def test_only_our_dags_are_loaded_with_docs_and_described_fields(up):
    dags = up.api.call("GET", "/dags")["dags"]
    assert {dag["dag_id"]: dag["is_paused"] for dag in dags} == {BUILD: False, INGEST: False}
    for dag_id in (INGEST, BUILD):
        details = up.api.call("GET", f"/dags/{dag_id}/details")
        assert "| Task |" in details["doc_md"]
        assert all(field["description"] for field in details["params"].values())


@pytest.mark.parametrize(
    "form",
    [
        {"tau": 1},
        {"b1": "0.5"},
        {"emotions": "../own.toml"},
        {"languages": ["xx"]},
        {"date_to": "2024-02-30"},
    ],
)
def test_a_bad_field_is_refused_when_triggering(up, form):
    with pytest.raises(UserError, match=r"\(400\)"):
        up.api.trigger(BUILD, form)


@pytest.mark.parametrize(
    ("form", "cause"),
    [({"labels": ["emolex.toml"]}, "no field 'labels'"), ({"b1": 0.7, "b2": 0.7}, "must not exceed 1")],
)
def test_bad_input_fails_at_once_with_the_cause(up, form, cause):
    run = up.run(BUILD, **form)
    assert run["state"] == "failed"
    assert cause in up.said(run, "plan")
    assert up.task(run, "plan")["try_number"] == 1


def test_each_language_fails_is_skipped_or_is_gated_alone(up, home, mailbox):
    home.settings_file.write_text(f'{SETTINGS}[lexicons.es]\nlabels = ["<missing>.csv"]\n')
    current = Releases(home, "zh").current()
    run = up.run(BUILD, languages=["es", "zh", "fr"], min_count=50, tau=0.25)
    states = up.states(run)
    assert run["state"] == "failed"
    assert [states["aggregate", lang] for lang in ("es", "zh", "fr")] == ["failed", "success", "skipped"]
    assert "no fr posts" in up.said(run, "aggregate", "fr")
    assert "It was not made current" in up.said(run, "lexicon.publish", "zh")
    store = Releases(home, "zh")
    assert store.current() == current
    assert store.manifest(store.versions()[-1])["settings"]["tau"] == 0.25
    assert "&lt;missing&gt;.csv does not exist" in wait_until(
        lambda: mailbox.about("aggregate failed"), "mail"
    )
    assert "entries" in wait_until(lambda: mailbox.about("zh lexicon was held back"), "mail")


def test_a_release_waits_for_approval(up, home, mailbox):
    home.settings_file.write_text(f"{SETTINGS}approval = true\n")
    store = Releases(home, "zh")
    before = store.current()
    run = up.api.trigger(BUILD, {"tau": 0.21})
    wait_until(lambda: "awaiting_input" in up.states(run).values(), lambda: up.states(run))
    assert store.current() == before
    assert mailbox.about(f"release {store.versions()[-1]} current?")
    answer = {"chosen_options": ["Approve"], "params_input": {}}
    up.api.call("PATCH", f"{run_path(run)}/taskInstances/lexicon.publish/0/hitlDetails", answer)
    assert up.finished(run)["state"] == "success"
    assert store.current().name == store.versions()[-1] != before.name


def test_a_rate_limit_frees_the_worker_and_a_failing_source_stops_nothing_else(up, home):
    with FakeX() as x, FakeMastodon() as mastodon:
        x.add("so very #sad today", datetime.combine(YESTERDAY, time(12), ZONE))
        x.faults[1] = x.rate_limited(3600)
        mastodon.outage = Reply(401, {"error": "The access token is invalid"})
        sources = x.settings({"en": ["#sad"]}) + mastodon.settings({"en": ["#sad"]})
        home.settings_file.write_text(SETTINGS + sources)
        run = up.api.trigger(INGEST, {"date_to": str(YESTERDAY), "periods": "year"})
        wait_until(lambda: up.task(run, "crawl")["state"] == "up_for_reschedule", lambda: up.states(run))
        assert "x: waiting until" in up.said(run, "crawl")

        # Stand in for the hour's passing: forget the wait, and clear the task.
        storage.remove(home.crawl / "x")
        up.api.call(
            "POST",
            f"/dags/{INGEST}/clearTaskInstances",
            {"dag_run_id": run["dag_run_id"], "task_ids": ["crawl"], "only_failed": False, "dry_run": False},
        )
        assert up.finished(run)["state"] == "failed"
    assert up.said(run, "crawl").startswith("mastodon: ")
    assert up.task(run, "filter")["state"] == "success"
    assert x.requests[-1].bearer == SECRET
    assert sum(part.posts for part in read_manifest(home).of("en")) == 1


def test_emolex_backfill_builds_a_lexicon_per_month_and_leaves_the_current_one(up, home):
    for day in (date(2024, 1, 29), date(2024, 1, 30), date(2024, 2, 2), date(2024, 2, 3)):
        archive(home, day)
    store, before = Releases(home, "zh"), posts(home)
    current = store.current()
    done = emolex(
        "backfill", "--from", "2024-01-30", "--to", "2024-02-02", "--per", "month", "--home", home.home
    )
    assert done.returncode == 0, done.stderr
    assert posts(home) == before + 2
    assert {name[5:26] for name in store.versions()[-2:]} == {
        "2024-01-01_2024-01-31",
        "2024-02-01_2024-02-29",
    }
    assert store.current() == current


def test_airflows_own_backfill_takes_local_days_and_can_be_run_again(up, home):
    for day in range(1, 7):
        archive(home, date(2023, 3, day))
    before, builds = posts(home), len(up.api.runs(BUILD))
    span = ("--from-date", "2023-03-02", "--to-date", "2023-03-05")
    up.command("backfill", "create", "--dag-id", INGEST, *span, "--max-active-runs", "2")
    up.settle()
    runs = up.api.runs(INGEST, run_type="backfill")
    assert [up.said(run, "crawl")[:14] for run in runs] == [f"Day 2023-03-0{day}" for day in range(2, 6)]
    assert posts(home) == before + 4
    assert 1 <= len(up.api.runs(BUILD)) - builds <= 2

    wait_until(
        lambda: up.api.call("GET", "/backfills", dag_id=INGEST)["backfills"][0]["completed_at"], "its end"
    )
    history, versions = [run["dag_run_id"] for run in up.api.runs(INGEST)], Releases(home, "zh").versions()
    bounds = {"from_date": runs[0]["logical_date"], "to_date": runs[-1]["logical_date"]}
    up.api.call(
        "POST", "/backfills", {"dag_id": INGEST, "reprocess_behavior": "completed", **bounds}
    )  # as the UI
    up.settle()
    assert [run["dag_run_id"] for run in up.api.runs(INGEST)] == history
    assert [up.task(run, "filter")["try_number"] for run in runs] == [2] * 4
    assert {run["state"] for run in up.api.runs(INGEST, run_type="backfill")} == {"success"}
    assert (posts(home), Releases(home, "zh").versions()) == (before + 4, versions)


def test_a_second_up_is_refused(up, home):
    done = emolex("up", "--port", "0", "--home", home.home)
    assert done.returncode == 1
    assert f"already running for this workspace at {up.url}" in done.stderr


def test_only_the_ui_listens_and_no_secret_gets_out(up, home):
    listening = set()
    for process in up.descendants():
        with suppress(psutil.NoSuchProcess):
            listening |= {
                link.laddr for link in process.net_connections() if link.status == psutil.CONN_LISTEN
            }
    assert [f"http://{ip}:{port}" for ip, port in listening] == [up.url]
    assert requests.get(f"{up.url}/api/v2/dags", timeout=60, proxies={"http": ""}).status_code == 401

    files = list((home.airflow / "secrets").iterdir())
    assert {path.stat().st_mode & 0o077 for path in (home.airflow, home.airflow / "airflow.cfg", *files)} == {
        0
    }
    logs = up.output + "".join(path.read_text("utf-8") for path in home.airflow.glob("logs/**/*.log"))
    assert "It is the current release" in logs
    assert not [
        secret for secret in (SECRET, *(path.read_text().strip() for path in files)) if secret in logs
    ]
