"""A real `emolex up` on a free port. PYTEST_DONT_REWRITE

with Up(home, SAMPLE) as up:          # returns once the UI answers
    up.wait_for_output("Ctrl-C")      # the first runs are over
    up.url, up.password, up.api.call("GET", "/dags")
    run = up.run("emolex_build", method="mlrw")
    up.states(run)                    # {("lexicon.walk", "zh"): "success", ...}
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil
import pytest

from emolex_tasks.cli.up import SAMPLE
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.api import Api, Unavailable, run_path
from emolex_tasks.hosting.following import Follower
from emolex_tasks.hosting.home import AIRFLOW, USER, AirflowHome

__all__ = [
    "EMOLEX",
    "SAMPLE",
    "USER",
    "Client",
    "Up",
    "alive",
    "emolex",
    "free_port",
    "require",
    "wait_until",
]

EMOLEX = (sys.executable, "-m", "emolex_tasks")
DEADLINE_SECONDS = 300


def require(found, what):
    """Skip a test for want of a program, except in CI, which must run everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")
    return found


def emolex(*arguments):
    return subprocess.run([*EMOLEX, *arguments], capture_output=True, text=True, timeout=DEADLINE_SECONDS)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(check, what, seconds=DEADLINE_SECONDS):
    """The first true value of `check`. `what` is text, or a function that gives it."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            if value := check():
                return value
        time.sleep(0.3)
    pytest.fail(f"gave up waiting for {what() if callable(what) else what}")


class Client:
    """Whatever Airflow is running for a workspace."""

    def __init__(self, home):
        self.home = Path(home)
        self.airflow_home = AirflowHome(Workspace.at(home))

    @cached_property
    def api(self):
        return Api(self.airflow_home)

    @property
    def url(self):
        return self.api.url

    @property
    def password(self):
        return self.airflow_home.password_file.read_text("utf-8").strip()

    def settle(self):
        """Wait until no run is going or due."""
        follower = Follower(self.api, lambda _: None)
        wait_until(follower.is_at_rest, "both DAGs to come to rest")

    def finished(self, run):
        def check():
            now = self.api.call("GET", run_path(run))
            return now["state"] in ("success", "failed") and now

        return wait_until(check, lambda: f"{run_path(run)} to finish: {self.states(run)}")

    def run(self, dag_id, **form):
        return self.finished(self.api.trigger(dag_id, form))

    def task(self, run, task_id, label=None):
        found = [task for task in self.api.tasks(run) if task["task_id"] == task_id]
        return next((task for task in found if label in (None, task["rendered_map_index"])), None)

    def states(self, run):
        return {(task["task_id"], task["rendered_map_index"]): task["state"] for task in self.api.tasks(run)}

    def said(self, run, task_id, label=None):
        return "\n".join(self.api.lines(self.task(run, task_id, label)))

    def events(self, run):
        query = {"source_dag_id": run["dag_id"], "source_run_id": run["dag_run_id"]}
        return self.api.call("GET", "/assets/events", **query)["asset_events"]

    def clear(self, run, task_id, map_index):
        which = {
            "dag_run_id": run["dag_run_id"],
            "task_ids": [[task_id, map_index]],
            "include_downstream": True,
        }
        self.api.call(
            "POST",
            f"/dags/{run['dag_id']}/clearTaskInstances",
            which | {"only_failed": False, "dry_run": False},
        )

    def logged_in(self, browser, **options):
        """A page of a new browser context, on Airflow's first screen."""
        size = {"width": 1400, "height": 900}
        context = browser.new_context(base_url=self.url, viewport=size, locale="en-US", **options)
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto("/")
        page.locator("input[name=username]").fill(USER)
        page.locator("input[name=password]").fill(self.password)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Lexicon", exact=True).wait_for()
        return page

    def command(self, *arguments):
        """Airflow's own command line, as a user would call it."""
        environment = os.environ | {"AIRFLOW_HOME": str(self.airflow_home.folder)}
        done = subprocess.run([*AIRFLOW, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class Up(Client):
    def __init__(self, home, *arguments, environment=None):
        super().__init__(home)
        self.log = self.home.with_name(f"{self.home.name}-up-{time.monotonic_ns()}.txt")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("wb") as output:
            self.process = subprocess.Popen(
                [*EMOLEX, "up", "--home", self.home, "--port", "0", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | (environment or {}),
            )

    def __enter__(self):
        try:
            self.wait_for_output("Log in as")
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        return self.log.read_text("utf-8", errors="replace")

    def wait_for_output(self, text):
        def check():
            has_ended = self.process.poll() is not None
            assert text in self.output or not has_ended, f"`emolex up` ended:\n{self.output}"
            return text in self.output

        wait_until(check, lambda: f"{text!r} in:\n{self.output}")

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(DEADLINE_SECONDS)
