from types import SimpleNamespace

from emolex_tasks.hosting import following
from emolex_tasks.hosting.api import BUILD

LONG_TASK_POLLS = 100


class BusyApi:
    """One long task runs. Beside it, from the third poll on, another waits for approval."""

    url, polls = "http://airflow", 0

    def running_tasks(self):
        self.polls += 1
        return {"long"} if self.polls < LONG_TASK_POLLS else set()

    def runs(self, dag_id, state, **_):
        is_on = dag_id == BUILD and "running" in state and self.polls < LONG_TASK_POLLS
        return [{"dag_id": BUILD, "dag_run_id": "run", "state": "running"}] * is_on

    def tasks(self, run):
        names = {"dag_id": BUILD, "task_id": "approve", "map_index": 0, "rendered_map_index": "zh"}
        return [names | {"state": "awaiting_input", "try_number": 1, "end_date": None}] * (self.polls >= 3)

    def lines(self, task):
        return []

    def is_night_due(self):
        return False

    is_build_due = is_night_due


def test_news_is_told_while_a_long_task_runs(monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0)
    api, told = BusyApi(), []
    following.Follower(api, lambda line: told.append(SimpleNamespace(poll=api.polls, line=line))).wait()
    (news,) = told
    assert "waiting for approval" in news.line
    assert news.poll <= 3 + following.FULL_LOOK_POLLS
    assert api.polls == LONG_TASK_POLLS
