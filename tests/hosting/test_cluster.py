"""The topology of docker-compose.yaml, as processes on loopback: PostgreSQL, Redis and two Celery workers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import yaml

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.api import BUILD, INGEST
from emolex_tasks.hosting.home import AIRFLOW
from emolex_tasks.hosting.keeper import end_session
from emolex_tasks.releases.store import Releases
from tests.support.airflow import SAMPLE, Client, emolex, free_port, require, wait_until

pytestmark = pytest.mark.cluster

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yaml").read_text("utf-8"))["services"]
SETTINGS = "shards = 4\n[build]\nmin_count = 2\n[airflow]\nretry_seconds = 1\n"


class Cluster(Client):
    def __init__(self, home, stack):
        super().__init__(home)
        self.stack = stack
        self.environment = self.airflow_home.environment() | {
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30"
        }

    def spawn(self, name, command, **options):
        log = self.stack.enter_context(self.home.with_name(f"{name}.log").open("wb"))
        options = {"env": self.environment, "stdout": log, "stderr": log, "start_new_session": True} | options
        process = subprocess.Popen(command, **options)
        self.stack.callback(process.wait)
        self.stack.callback(end_session, process.pid)
        return process

    def service(self, name, *more, log=None, **options):
        """The service's own command. A repeated option replaces the earlier one."""
        program, *arguments = [
            word.replace("${EMOLEX_PORT:-8080}", "8080") for word in SERVICES[name]["command"]
        ]
        start = {"airflow": AIRFLOW, "python": [sys.executable]}[program]
        return self.spawn(log or name, [*start, *arguments, *map(str, more)], **options)

    def start_postgres(self, port):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        programs = Path(require(found, "PostgreSQL")).resolve().parent
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        password = Path(shutil.copy(self.airflow_home.folder / "secrets" / "postgres-password", folder))
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            for path in (folder, password):
                shutil.chown(path, "nobody")
        login = ["--username", "airflow", "--pwfile", password, "--auth", "scram-sha-256"]
        create = [programs / "initdb", "data", "--no-sync", "--encoding", "UTF8", "--locale", "C", *login]
        subprocess.run(create, check=True, capture_output=True, **options)
        single = [programs / "postgres", "--single", "-D", "data", "postgres"]
        subprocess.run(single, input=b"CREATE DATABASE airflow", check=True, capture_output=True, **options)
        listen = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = self.spawn("postgres", [programs / "postgres", "-D", "data", *listen], **options)
        self.stack.callback(server.wait)
        self.stack.callback(server.send_signal, signal.SIGQUIT)  # its children lead sessions of their own
        ready = [programs / "pg_isready", "--quiet", "--host", "127.0.0.1", "--port", str(port)]
        wait_until(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")

    def start(self):
        redis_server = require(shutil.which("redis-server"), "Redis")
        api, postgres, redis = free_port(), free_port(), free_port()
        places = {"--api": api, "--postgres": postgres, "--redis": redis}
        addresses = [f"{option}=127.0.0.1:{port}" for option, port in places.items()]
        assert self.service("configure", "--port", api, *addresses).wait() == 0
        self.start_postgres(postgres)
        config = self.airflow_home.folder / "secrets" / "redis.conf"
        self.spawn(
            "redis", [redis_server, config, "--bind", "127.0.0.1", "--port", str(redis)], cwd=self.home
        )
        assert self.service("migrate").wait() == 0
        self.service("api-server", "--host", "127.0.0.1", "--port", api)
        self.service("dag-processor")
        self.workers = {name: self.start_worker(name) for name in ("worker-1", "worker-2")}
        wait_until(lambda: self.api.dag(INGEST) and self.api.dag(BUILD), "the DAGs")
        for name in self.workers:
            log = self.home.with_name(f"{name}.log")
            wait_until(lambda log=log: " ready." in log.read_text("utf-8"), log.read_text)
        self.service("scheduler")
        self.service("triggerer")

    def start_worker(self, name):
        # In a container each worker has a host name of its own, which Airflow records with each task.
        own = {"AIRFLOW__CORE__HOSTNAME_CALLABLE": "getpass.getuser", "LOGNAME": name}
        options = ("--celery-hostname", name, "--pid", self.home.with_name(f"{name}.pid"), "--concurrency", 1)
        return self.service("worker", *options, log=name, env=self.environment | own)

    def worker_running(self, function):
        for name, worker in self.workers.items():
            with suppress(psutil.Error):
                if any(function in child.cmdline() for child in psutil.Process(worker.pid).children(True)):
                    return name
        return None


def test_two_workers_publish_the_same_lexicon_as_one_machine_though_one_is_killed(tmp_path):
    alone, shared = (Workspace.at(tmp_path / name).create() for name in ("alone", "shared"))
    alone.settings_file.write_text(SETTINGS.replace("shards = 4", "shards = 1"))
    assert emolex("build", SAMPLE, "--home", alone.home).returncode == 0
    shared.settings_file.write_text(SETTINGS)
    shutil.copy(SAMPLE, shared.inbox)

    with ExitStack() as stack:
        cluster = Cluster(shared.home, stack)
        with Releases(shared, "zh").lock():  # holds `publish` in mid-task
            cluster.start()
            victim = wait_until(
                lambda: cluster.worker_running("build.publish"), "a worker to start publishing"
            )
            (run,) = cluster.api.runs(BUILD)
            assert {task["hostname"] for task in cluster.api.tasks(run)} >= set(cluster.workers)
            end_session(cluster.workers[victim].pid)
        assert cluster.finished(run)["state"] == "success"
        publish = cluster.task(run, "lexicon.publish")
        assert publish["try_number"] == 2
        assert {publish["hostname"], victim} == set(cluster.workers)
        assert sum("count_pairs" in task["task_id"] for task in cluster.api.tasks(run)) == 4
        assert cluster.api.call("GET", "/monitor/health")["triggerer"]["status"] == "healthy"

    for name in ("lexicon.csv", "weights.parquet"):
        ours, theirs = ((Releases(home, "zh").current() / name).read_bytes() for home in (shared, alone))
        assert ours == theirs


def test_the_compose_file_is_valid_and_publishes_only_the_ui_on_loopback():
    plugin = shutil.which("docker") and not subprocess.run(["docker", "compose", "version"]).returncode
    compose = ["docker", "compose"] if plugin else [require(shutil.which("docker-compose"), "Docker Compose")]
    done = subprocess.run([*compose, "config", "--format", "json"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    published = [(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])]
    assert published == [("api-server", "127.0.0.1")]
