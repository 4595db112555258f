"""Both DAGs under a real scheduler, through the REST API and the commands."""

import sqlite3
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta

import psutil
import pytest
import requests

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.hosting.api import BUILD, INGEST, run_path
from emolex_tasks.releases.store import Releases
from emolex_tasks.sources.crawl.client import LONGEST_SLEEP
from tests.support.airflow import emolex, wait_until
from tests.support.nights import SETTINGS, YESTERDAY, ZONE, archive, posts
from tests.support.services import SECRET, FakeMastodon, FakeX, Reply

pytestmark = pytest.mark.scheduler


def test_the_first_night_publishes_and_says_so(up, home):
    night, build = up.api.runs(INGEST)[0], up.api.runs(BUILD)[0]
    assert (night["run_type"], night["state"]) == ("scheduled", "success")
    assert (build["run_type"], build["state"]) == ("asset_triggered", "success")
    assert f"Day {YESTERDAY}, in Asia/Shanghai" in night["note"]
    assert "from 2 files: stored" in night["note"]
    first = Releases(home, "zh").path("1")
    assert f"zh: Release {first.name} has" in build["note"]
    assert f"Current zh lexicon: {first}" in up.output
    events = {event["name"]: event["extra"] for event in up.events(build)}
    assert events["lexicon"]["version"] == events["shares"]["release"] == first.name
    assert events["shares"]["path"] == str(home.home / "shares" / "zh" / "daily.parquet")
    links = up.api.call("GET", f"{run_path(build)}/taskInstances/lexicon.publish/links", map_index=0)
    assert links["extra_links"] == {
        "Lexicon explorer": f"/plugin/emolex/emolex/?lang=zh&release={first.name}"
    }


def test_a_killed_task_is_retried_alone(up):
    build = up.api.runs(BUILD)[0]
    tasks = up.api.tasks(build)
    assert {task["task_id"].partition("__")[0] for task in tasks if task["try_number"] > 1} == {
        "lexicon.count_pairs"
    }
    assert [task["state"] for task in tasks if "count_pairs" in task["task_id"]] == ["success"] * 2
    assert {task["pool"] for task in tasks} == {"lexicons"}
    assert "killed" not in build["note"]


def test_an_empty_night_is_a_success_and_builds_nothing(up):
    builds = len(up.api.runs(BUILD))
    run = up.finished(
        up.api.call("POST", f"/dags/{INGEST}/dagRuns", {"logical_date": None, "note": "my words"})
    )
    up.settle()
    assert run["state"] == "success"
    assert run["note"].startswith("my words")
    assert "Nothing needs a build." in run["note"]
    assert len(up.api.runs(BUILD)) == builds


def test_a_night_takes_the_days_since_the_last_scheduled_run(up):
    night, earlier = up.api.runs(INGEST)[0], YESTERDAY - timedelta(days=3)
    manual = up.run(INGEST)["dag_run_id"]
    with closing(sqlite3.connect(up.airflow_home.folder / "airflow.db", timeout=60)) as db, db:
        # The manual run becomes a night of three days before.
        start = f"{datetime.combine(earlier, time(), ZONE).astimezone(UTC):%F %T.%f}"
        db.execute("UPDATE dag_run SET logical_date = ? WHERE run_id = ?", (start, manual))
        for table in ("dag_run", "task_instance"):
            db.execute(f"UPDATE {table} SET run_id = 'scheduled__earlier' WHERE run_id = ?", (manual,))
    up.clear(night, "plan", -1)
    assert f"Days {earlier + timedelta(days=1)} to {YESTERDAY}," in up.finished(night)["note"]


def test_only_our_dags_are_loaded_and_every_component_is_healthy(up):
    dags = up.api.call("GET", "/dags")["dags"]
    assert {dag["dag_id"]: dag["is_paused"] for dag in dags} == {BUILD: False, INGEST: False}
    assert {part["status"] for part in up.api.call("GET", "/monitor/health").values()} == {"healthy"}


@pytest.mark.parametrize(
    "form",
    [
        {"tau": 1},
        {"min_count": 0},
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
    ("form", "task", "cause"),
    [
        ({"labels": ["emolex.toml"]}, "plan", "no field 'labels'"),
        ({"date_to": "2001-01-01"}, "lexicon.aggregate", "too few posts; the stored zh posts run from"),
    ],
)
def test_a_build_that_makes_nothing_fails_at_once_with_the_cause(up, form, task, cause):
    run = up.run(BUILD, **form)
    assert run["state"] == "failed"
    assert cause in run["note"]
    assert up.task(run, task)["try_number"] == 1


def test_a_broken_file_turns_one_run_red_and_stays_in_the_notes(up, home):
    (broken := home.inbox / "*only* a header.csv").write_text("text,created_at\n")
    first, second = up.run(INGEST), up.run(INGEST)
    broken.unlink()
    assert (first["state"], second["state"]) == ("failed", "success")
    assert up.task(first, "filter")["state"] == "success"
    assert all(r"\*only\* a header.csv" in run["note"] for run in (first, second))


def test_a_backfill_that_finds_nothing_fails_and_names_the_days(up):
    run = up.run(INGEST, date_from="2019-05-01", date_to="2019-05-03")
    assert run["state"] == "failed"
    assert "no file for 2019-05-01 to 2019-05-03" in run["note"]


def test_a_hung_task_is_stopped_and_not_retried(up, home):
    home.settings_file.write_text(f"{SETTINGS}timeout_hours = 0.002\n")
    with home.lock("files"):
        run = up.run(INGEST)
    assert run["state"] == "failed"
    assert "stopped after 0.002 hours" in run["note"]
    assert up.task(run, "ingest")["try_number"] == 1


def test_each_language_fails_is_skipped_or_is_gated_alone(up, home, mailbox):
    three = SETTINGS.replace('["zh"]', '["es", "zh", "fr"]')
    home.settings_file.write_text(f'{three}[lexicons.es]\nlabels = ["<missing>.csv"]\n')
    current = Releases(home, "zh").current()
    run = up.run(BUILD, min_count=50, tau=0.25)
    states = up.states(run)
    assert run["state"] == "failed"
    assert [states["lexicon.aggregate", lang] for lang in ("es", "zh", "fr")] == [
        "failed",
        "success",
        "skipped",
    ]
    assert "fr: not built: the corpus has no fr posts" in run["note"]
    assert "It was not made current" in run["note"]
    store = Releases(home, "zh")
    assert store.current() == current
    assert store.manifest(store.versions()[-1])["settings"]["tau"] == 0.25
    assert "aggregate failed" in wait_until(
        lambda: mailbox.about("&lt;missing&gt;.csv does not exist"), "mail"
    )
    assert "entries" in wait_until(lambda: mailbox.about("zh lexicon was held back"), "mail")


def test_a_night_with_no_build_brings_the_shares_and_the_upload_in_line_with_a_rollback(up, home, tmp_path):
    up.run(INGEST)
    up.settle()
    store = Releases(home, "zh")
    other, versions = (
        next(name for name in store.versions() if name != store.current().name),
        store.versions(),
    )
    current = store.current().name
    store.make_current(other)
    home.settings_file.write_text(f'publish_to = "{tmp_path}"\n{SETTINGS}')
    (home.home / "crash-delivery.upload").touch()
    up.run(INGEST)
    up.settle()
    run = up.api.runs(BUILD)[-1]
    assert (run["state"], store.versions()) == ("success", versions)
    assert [(event["name"], event["extra"]["release"]) for event in up.events(run)] == [("shares", other)]
    assert up.task(run, "lexicon.upload")["try_number"] == 2
    assert storage.read_json(tmp_path / "zh" / "current.json")["current"] == other
    store.make_current(current)


def test_a_rate_limit_frees_the_worker_and_a_failing_source_stops_nothing_else(up, home):
    with FakeX() as x, FakeMastodon() as mastodon:
        x.add("so very #sad today", datetime.combine(YESTERDAY, time(12), ZONE))
        x.faults[1] = Reply(429, {}, {"Retry-After": LONGEST_SLEEP + 3})
        mastodon.outage = Reply(401, {"error": "The access token is invalid"})
        sources = x.settings({"en": ["#sad"]}) + mastodon.settings({"en": ["#sad"]})
        home.settings_file.write_text(SETTINGS + sources)
        run = up.api.trigger(INGEST, {"date_to": str(YESTERDAY), "periods": "year"})
        wait_until(lambda: up.states(run).get(("crawl", "x")) == "deferred", lambda: up.states(run))
        assert "x: waiting until" in up.api.call("GET", run_path(run))["note"]
        run = up.finished(run)
    assert run["state"] == "failed"
    assert "crawl failed: mastodon: " in run["note"]
    assert up.task(run, "crawl", "mastodon")["end_date"] < up.task(run, "crawl", "x")["end_date"]
    assert "waiting" not in run["note"]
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
    assert [up.said(run, "plan")[:14] for run in runs] == [f"Day 2023-03-0{day}" for day in range(2, 6)]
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
