"""`emolex up` as a process: what it refuses, what it survives, and what it leaves behind."""

import os
import signal
import socket
import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.api import BUILD, INGEST
from emolex_tasks.releases.store import Releases
from tests.support.airflow import SAMPLE, Up, alive, emolex, wait_until


def running(up, word):
    """The first process under `up` with this word in its command, other than a keeper."""
    for process in up.descendants():
        with suppress(psutil.Error):
            if word in (command := " ".join(process.cmdline())) and "hosting.keeper" not in command:
                return process
    return None


def test_a_busy_port_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = emolex("up", "--port", str(port), "--home", workspace.home)
    assert (done.returncode, done.stderr) == (
        1,
        f"emolex: port {port} is in use; choose another with --port\n",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("up", "--port", "0", "nowhere.csv"), "nowhere.csv"),
        (("backfill", "--from", "2024-02-02", "--to", "2024-02-01"), "is after the last"),
        (("backfill", "--from", "2024-02-02", "--to", "9999-01-01"), "and today"),
        (("backfill", "--from", "2024-02-01", "--to", "2024-02-02", "--per", "week"), "month or year"),
    ],
)
def test_a_mistake_is_named_before_airflow_starts(workspace, arguments, cause):
    done = emolex(*arguments, "--home", workspace.home)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (workspace.airflow / "airflow.db").exists()


@pytest.mark.scheduler
def test_a_run_outlives_a_killed_scheduler_and_a_killed_up(tmp_path):
    own, sample = Workspace.at(tmp_path / "own"), Workspace.at(tmp_path / "own-sample")
    with Up(own.home, "--or-sample") as up, sample.lock("files"):  # holds `ingest` in mid-task
        stage = wait_until(lambda: running(up, "ingest.ingest"), "ingest to start")
        running(up, "airflow scheduler").kill()
        up.wait_for_output("scheduler stopped with status 137; restarting it")
        assert not alive([stage])
        wait_until(lambda: running(up, "ingest.ingest"), "ingest to start again")
        processes = up.descendants()
        up.stop(signal.SIGKILL)
        wait_until(lambda: not alive(processes), lambda: alive(processes))

    done = emolex("up", "--or-sample", "--once", "--port", "0", "--home", own.home)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "stored 258" in done.stdout
    assert len(Releases(sample, "zh").versions()) == 1
    assert not own.home.exists()


@pytest.mark.scheduler
def test_failure_cleaning_and_ctrl_c(workspace):
    workspace.settings_file.write_text('[build]\nlabels = ["missing.csv"]\n[airflow]\nkeep_days = 1\n')
    done = emolex("up", SAMPLE, "--once", "--port", "0", "--home", workspace.home)
    assert done.returncode == 1
    assert done.stderr.startswith("emolex: emolex_ingest failed: ingest: ")
    assert "missing.csv does not exist" in done.stderr

    # Two days pass.
    old_logs = list(workspace.airflow.glob("logs/dag_id=*/**/*.log"))
    assert old_logs
    for path in (*workspace.airflow.glob("logs/dag_id=*/**/*"), workspace.airflow / "cleaned"):
        os.utime(path, (time.time() - 2 * 86_400,) * 2)
    with closing(sqlite3.connect(workspace.airflow / "airflow.db")) as db, db:
        db.execute("UPDATE task_instance SET start_date = datetime(start_date, '-2 days') || '.000000'")

    with Up(workspace.home) as up:
        up.wait_for_output("Ctrl-C")
        night, manual = up.api.runs(INGEST)
        assert (up.task(night, "plan"), up.task(manual, "plan")["state"]) == (None, "success")
        assert not any(path.parent.exists() for path in old_logs)
        assert up.api.runs(BUILD) == []
        processes = up.descendants()
        assert up.stop(signal.SIGINT) == 0
        assert not alive(processes)
