"""Airflow on one machine: four components on SQLite, started, watched and stopped together."""

import errno
import fcntl
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.api import DAGS, Api, Unavailable
from emolex_tasks.hosting.home import AIRFLOW, AirflowHome
from emolex_tasks.hosting.keeper import end_session

COMMANDS = {
    "migration": ("db", "migrate"),
    "api-server": ("api-server",),
    "dag-processor": ("dag-processor",),
    "scheduler": ("scheduler", "--skip-serve-logs"),  # its log server would listen on every interface
    "triggerer": ("triggerer", "--skip-serve-logs"),
}
TASK_SLOTS = 4
START_SECONDS = 300
MOST_RESTARTS = 5  # of one component
RESTART_MEMORY_SECONDS = 600


class AlreadyUp(UserError):
    """Another command runs this workspace's Airflow."""


class LocalAirflow:
    def __init__(self, home: AirflowHome, tell: Callable[[str], None], in_use: IO) -> None:
        self.home, self.tell, self.api = home, tell, Api(home)
        self._in_use = in_use
        self._keepers: dict[str, subprocess.Popen] = {}
        self._deaths: dict[str, list[float]] = {}

    def start(self, *, nightly: bool) -> None:
        """Everything but the scheduler, which must not act on the DAGs as an earlier start left them."""
        self._environment = self.home.environment() | {"EMOLEX_NIGHTLY": "on" if nightly else "off"}
        self._migrate()
        started = datetime.now(UTC)
        self.launch("api-server")
        self.launch("dag-processor")
        while not self._are_dags_parsed(started):
            for name, keeper in self._keepers.items():
                if keeper.poll() is not None:
                    raise UserError(f"Airflow's {name} did not start: {self._last_words(name)}")
            if (datetime.now(UTC) - started).total_seconds() > START_SECONDS:
                raise UserError(f"Airflow did not start in {START_SECONDS} seconds; see {self.home.logs}")
            time.sleep(0.2)
        for dag_id in DAGS:
            self.api.call("PATCH", f"/dags/{dag_id}", {"is_paused": False}, update_mask="is_paused")
        pool = self.home.workspace.settings.airflow.pool
        if not any(known["name"] == pool for known in self.api.call("GET", "/pools")["pools"]):
            self.api.call("POST", "/pools", {"name": pool, "slots": TASK_SLOTS})

    def _migrate(self) -> None:
        stamp, wanted = self.home.folder / "migrated", version("apache-airflow-core")
        if (
            stamp.exists()
            and stamp.read_text("utf-8") == wanted
            and (self.home.folder / "airflow.db").exists()
        ):
            return
        self.launch("migration")
        if self._keepers["migration"].wait():
            raise UserError(f"Airflow's database could not be set up: {self._last_words('migration')}")
        self._end("migration")
        storage.write_text(stamp, wanted)

    def _are_dags_parsed(self, since: datetime) -> bool:
        with suppress(Unavailable):
            for error in self.api.call("GET", "/importErrors")["import_errors"]:
                if datetime.fromisoformat(error["timestamp"]) >= since:
                    cause = error["stack_trace"].strip().splitlines()[-1]
                    raise UserError(f"Airflow cannot load {error['filename']}: {cause}")
            times = [(self.api.dag(dag_id) or {}).get("last_parsed_time") for dag_id in DAGS]
            return all(parsed and datetime.fromisoformat(parsed) >= since for parsed in times)
        return False

    def launch_scheduler(self) -> None:
        self.launch("scheduler")
        self.api.warm_up()  # while the scheduler loads, and not at the first task's cost
        self.launch("triggerer")

    def launch(self, name: str) -> None:
        keeper = [sys.executable, "-P", "-m", "emolex_tasks.hosting.keeper", str(self._log(name))]
        self._keepers[name] = subprocess.Popen(
            [*keeper, *AIRFLOW, *COMMANDS[name]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            cwd=self.home.folder,
            env=self._environment,
            start_new_session=True,
            pass_fds=[self._in_use.fileno()],
        )

    def tend(self) -> None:
        """Restart what has died. Call it often."""
        for name in [name for name, keeper in self._keepers.items() if keeper.poll() is not None]:
            status, now = self._end(name), time.monotonic()
            recent = [then for then in self._deaths.get(name, []) if now - then < RESTART_MEMORY_SECONDS]
            self._deaths[name] = [*recent, now]
            if len(recent) >= MOST_RESTARTS:
                raise UserError(f"Airflow's {name} keeps stopping: {self._last_words(name)}")
            self.tell(
                f"Airflow's {name} stopped with status {status}; restarting it. Its log: {self._log(name)}"
            )
            self.launch(name)

    def stop(self) -> None:
        for keeper in self._keepers.values():
            assert keeper.stdin
            keeper.stdin.close()
        for name in list(self._keepers):
            self._end(name)

    def _end(self, name: str) -> int:
        keeper = self._keepers.pop(name)
        assert keeper.stdin
        keeper.stdin.close()
        status = keeper.wait()
        end_session(keeper.pid)  # in case the keeper itself was killed
        return status

    def _log(self, name: str) -> Path:
        return self.home.logs / f"{name}.log"

    def _last_words(self, name: str) -> str:
        log = self._log(name)
        lines = log.read_text("utf-8").strip().splitlines() if log.exists() else []
        return f"{''.join(lines[-1:])} (see {log})"


@contextmanager
def reserved(workspace: Workspace, port: int, tell: Callable[[str], None]) -> Iterator[LocalAirflow]:
    """This workspace's Airflow, configured but not yet started, and stopped at the end. Port 0 is any free one."""
    home = AirflowHome(workspace)
    home.logs.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            fcntl.flock(
                stack.enter_context((home.folder / "up.lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB
            )
        except BlockingIOError:
            where = f" at {home.url()}" if (home.folder / "airflow.cfg").exists() else ""
            advice = f"put new files in {workspace.inbox}, or stop it first"
            raise AlreadyUp(f"Airflow is already running for this workspace{where}; {advice}") from None
        # The keepers hold this one too, so it waits until those of a killed command have cleared up.
        in_use = stack.enter_context((home.folder / "components.lock").open("w"))
        fcntl.flock(in_use, fcntl.LOCK_EX)
        _configure(home, _free(port))
        airflow = LocalAirflow(home, tell, in_use)
        stack.callback(airflow.stop)
        yield airflow


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
        raise UserError(f"port {port} {cause}; choose another with --port") from error


def _configure(home: AirflowHome, port: int) -> None:
    name = "airflow_local_settings"
    home.write_private(
        home.folder / "config" / f"{name}.py", (resources.DATA / f"{name}.py").read_text("utf-8")
    )
    home.configure(
        port,
        {
            "core": {"executor": "LocalExecutor", "parallelism": TASK_SLOTS},
            "database": {
                "sql_alchemy_conn": f"sqlite:///{home.folder / 'airflow.db'}",
                "sql_alchemy_connect_args": f"{name}.CONNECT_ARGS",
                "sql_alchemy_connect_args_async": f"{name}.CONNECT_ARGS",
            },
        },
    )
