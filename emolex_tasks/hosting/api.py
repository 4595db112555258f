"""The few calls that emolex makes to Airflow's REST API."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests

from emolex_tasks.common.errors import UserError
from emolex_tasks.hosting.home import USER, AirflowHome

INGEST, BUILD = DAGS = ("emolex_ingest", "emolex_build")
TIMEOUT_SECONDS = 120
PAGE = 100


class Unavailable(UserError):
    """Airflow did not answer; it may be starting."""


class Api:
    def __init__(self, home: AirflowHome) -> None:
        self.home, self.url = home, home.url()
        self._session = requests.Session()
        self._session.trust_env = False  # the password must not go to a proxy

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        try:
            reply = self._session.request(method, self.url + path, timeout=TIMEOUT_SECONDS, **options)
        except requests.RequestException as error:
            raise Unavailable(f"Airflow does not answer at {self.url}") from error
        if reply.status_code >= 500:
            raise Unavailable(f"Airflow answered {path} with {reply.status_code}; see {self.home.logs}")
        return reply

    def _log_in(self) -> None:
        login = {"username": USER, "password": self.home.secret(self.home.password_file.name)}
        reply = self._send("POST", "/auth/token", json=login)
        if not reply.ok:
            raise UserError(f"{self.url} refused the password in {self.home.password_file}")
        self._session.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """The answer's JSON, or None if there is no such thing."""
        reply = self._send(method, f"/api/v2{path}", json=body, params=query)
        if reply.status_code in (401, 403):
            self._log_in()
            reply = self._send(method, f"/api/v2{path}", json=body, params=query)
        if reply.status_code == 404:
            return None
        if not reply.ok:
            raise UserError(f"Airflow refused {method} {path} ({reply.status_code}): {reply.text}")
        return reply.json() if reply.content else None

    def _all(self, path: str, key: str, **query: Any) -> Iterator[dict[str, Any]]:
        offset = 0
        while rows := (self.call("GET", path, limit=PAGE, offset=offset, **query) or {}).get(key):
            yield from rows
            if len(rows) < PAGE:
                return
            offset += PAGE

    def dag(self, dag_id: str) -> dict[str, Any] | None:
        return self.call("GET", f"/dags/{dag_id}")

    def trigger(self, dag_id: str, form: dict[str, Any] | None = None) -> dict[str, Any]:
        return self.call("POST", f"/dags/{dag_id}/dagRuns", {"logical_date": None, "conf": form or {}})

    def runs(self, dag_id: str, **query: Any) -> list[dict[str, Any]]:
        return list(self._all(f"/dags/{dag_id}/dagRuns", "dag_runs", order_by="id", **query))

    def tasks(self, run: dict[str, Any]) -> list[dict[str, Any]]:
        return list(self._all(f"{run_path(run)}/taskInstances", "task_instances", order_by="id"))

    def running_tasks(self) -> set[str]:
        return {
            task["id"]
            for task in self._all("/dags/~/dagRuns/~/taskInstances", "task_instances", state="running")
        }

    def warm_up(self) -> None:
        """The API that tasks talk to takes seconds over its first answer."""
        with suppress(Unavailable):
            self._send("GET", "/execution/health")

    def lines(self, task: dict[str, Any]) -> list[str]:
        """What the task said of its work, or why it failed."""
        path = f"{run_path(task)}/taskInstances/{task['task_id']}/xcomEntries/lines"
        entry = self.call("GET", path, map_index=task["map_index"], deserialize=True)
        return entry["value"] if entry else []

    def is_night_due(self) -> bool:
        due = (self.dag(INGEST) or {}).get("next_dagrun_run_after")
        return bool(due and datetime.fromisoformat(due) <= datetime.now(UTC))

    def is_build_due(self) -> bool:
        return bool((self.call("GET", f"/dags/{BUILD}/assets/queuedEvents") or {}).get("total_entries"))


def run_path(run: dict[str, Any]) -> str:
    return f"/dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'], safe='')}"
