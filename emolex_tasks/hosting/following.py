"""Following the runs until both DAGs are at rest."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from typing import Any

from emolex_tasks.common.errors import UserError
from emolex_tasks.hosting.api import BUILD, INGEST, Api, Unavailable, run_path

POLL_SECONDS = 0.7
FULL_LOOK_POLLS = 8
SILENCE_SECONDS = 180
REMARKS = {
    "success": "",
    "skipped": "Skipped: ",
    "failed": "Failed: ",
    "up_for_retry": "To be retried: ",
    "deferred": "",
    "awaiting_input": "",
}


class Follower:
    """Prints what each task reports, for the runs that are unfinished from its creation on."""

    def __init__(self, api: Api, say: Callable[[str], None]) -> None:
        self.api, self.say = api, say
        self.failures: list[str] = []
        self._since = datetime.now(UTC)
        self._told: set[tuple] = set()
        self._over: set[str] = set()
        self._running: set[str] = set()
        self._polls = count()

    def wait(self, tend: Callable[[], None] = lambda: None) -> None:
        heard = time.monotonic()
        while True:
            tend()
            try:
                if not self._is_as_busy_as_before() and self.is_at_rest():
                    return
                heard = time.monotonic()
            except Unavailable:
                if time.monotonic() - heard > SILENCE_SECONDS:
                    raise
            time.sleep(POLL_SECONDS)

    def _is_as_busy_as_before(self) -> bool:
        """One question in place of many, which would take a core from the tasks."""
        before, self._running = self._running, self.api.running_tasks()
        # A short task beside a long one may come and go between two polls.
        return next(self._polls) % FULL_LOOK_POLLS > 0 and bool(before) and before == self._running

    def is_at_rest(self) -> bool:
        # In the order in which work moves on, so that none slips between two questions.
        is_busy = self._follow(INGEST)
        is_due = not is_busy and (self.api.is_night_due() or self.api.is_build_due())
        is_busy |= not is_busy and self._follow(INGEST)
        return not (self._follow(BUILD) or is_busy or is_due)

    def _follow(self, dag_id: str) -> bool:
        active = self.api.runs(dag_id, state=["queued", "running"])
        ended = self.api.runs(dag_id, state=["success", "failed"], end_date_gte=self._since.isoformat())
        for run in (*ended, *active):
            if run["state"] != "queued" and run_path(run) not in self._over:
                self._report(run)
        return bool(active)

    def _report(self, run: dict[str, Any]) -> None:
        tasks = [task for task in self.api.tasks(run) if task["state"] in REMARKS]
        tasks.sort(key=lambda task: task["end_date"] or "~")
        for task in tasks:
            key = (run_path(run), task["task_id"], task["map_index"], task["try_number"], task["state"])
            if key not in self._told:
                self._report_task(task)
                self._told.add(key)
        if run["state"] == "failed":
            failed = [task for task in tasks if task["state"] == "failed"]
            cause = f"{_name(failed[0])}: {self._cause(failed[0])}" if failed else "it was marked as failed"
            self.failures.append(f"{run['dag_id']} failed: {cause}")
        if run["state"] != "running":
            self._over.add(run_path(run))

    def _report_task(self, task: dict[str, Any]) -> None:
        lines = self.api.lines(task)
        if task["state"] == "awaiting_input":
            lines = [f"A release is waiting for approval: {self.api.url}/required_actions"]
        label = task["rendered_map_index"] or ""
        prefix = f"[{label}] " if label and not label.isdecimal() and task["dag_id"] == BUILD else ""
        for line in lines:
            self.say(f"{_name(task) + ':':<17}{prefix}{REMARKS[task['state']]}{line}")

    def _cause(self, task: dict[str, Any]) -> str:
        return " ".join(self.api.lines(task)) or f"see its log under {self.api.home.logs}"

    def raise_failures(self) -> None:
        if self.failures:
            raise UserError("; ".join(dict.fromkeys(self.failures)))


def _name(task: dict[str, Any]) -> str:
    return task["task_id"].rpartition(".")[2].partition("__")[0]
