import subprocess
import sys
from datetime import date

import psutil
import pytest

from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.runner import build, ingest
from emolex_tasks.runner.call import TransientError, call
from emolex_tasks.runner.messages import Days, Job
from tests.support.airflow import alive, wait_until

DAYS = Days(first=date(2024, 3, 1), last=date(2024, 3, 1), kind="inbox")


@pytest.mark.slow
def test_each_kind_of_outcome(workspace):
    assert call(workspace, {}, ingest.ingest, DAYS).note == ["No new files."]
    with pytest.raises(TooFewPosts, match="no zh posts"):
        call(workspace, {}, build.aggregate, Job(label="zh", lang="zh"))
    with pytest.raises(UserError, match=r"has no \[sources.x\]"):
        call(workspace, {}, ingest.crawl, source="x", days=DAYS)
    with pytest.raises(TransientError, match="ValidationError"):
        call(workspace, {}, ingest.segment, "first", 1)


def test_a_missing_interpreter_is_named(workspace):
    workspace.settings_file.write_text('[airflow]\npython = "env/bin/python"')
    with pytest.raises(UserError, match="env/bin/python is not an interpreter"):
        call(workspace, {}, ingest.ingest, DAYS)


@pytest.mark.slow
def test_a_stage_dies_with_its_killed_caller(workspace):
    script = (
        "import sys; from emolex_tasks.runner import call, ingest;"
        f"call.call(call.Workspace.at(sys.argv[1]), {{}}, ingest.ingest, {DAYS.xcom()})"
    )
    workspace.marker.unlink()  # the stage makes it again just before it waits for the lock
    with workspace.lock("files"), subprocess.Popen([sys.executable, "-c", script, workspace.home]) as caller:
        wait_until(workspace.marker.exists, "the stage to start")
        (stage,) = psutil.Process(caller.pid).children()
        caller.kill()
        wait_until(lambda: not alive([stage]), "the stage to end")
