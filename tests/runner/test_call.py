import subprocess
import sys

import psutil
import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from emolex_tasks.runner import build
from emolex_tasks.runner.call import call
from emolex_tasks.stages.ingest.files import ingest_files
from tests.support.airflow import SAMPLE, alive, wait_until

RUN = {"moment": "2024-03-01T16:00:00+00:00", "is_nightly": False}
JOB = {"lang": "zh", "changes": {}}


def test_each_kind_of_outcome(workspace):
    assert call(workspace, "ingest.ingest", {"run": RUN})["done"]["lines"] == ["No new files."]
    assert "no zh posts" in call(workspace, "build.aggregate", {"job": JOB})["skip"]
    assert (
        "after the last"
        in call(workspace, "ingest.crawl", {"run": RUN | {"date_from": "2024-03-02"}})["fail"]
    )
    assert call(workspace, "ingest.crawl", {"run": {}}) == {"retry": "KeyError: 'moment'"}


def test_a_missing_interpreter_is_named(workspace):
    workspace.settings_file.write_text('[airflow]\npython = "env/bin/python"')
    with pytest.raises(UserError, match="env/bin/python is not an interpreter"):
        call(workspace, "ingest.ingest", {"run": RUN})


def test_a_stage_dies_with_its_killed_caller(workspace):
    script = (
        "import sys; from emolex_tasks.runner.call import call; from emolex_tasks.workspace import Workspace;"
        f"call(Workspace.at(sys.argv[1]), 'ingest.ingest', {{'run': {RUN}}})"
    )
    workspace.marker.unlink()  # the stage makes it again just before it waits for the lock
    with workspace.lock("files"), subprocess.Popen([sys.executable, "-c", script, workspace.home]) as caller:
        wait_until(workspace.marker.exists, "the stage to start")
        (stage,) = psutil.Process(caller.pid).children()
        caller.kill()
        wait_until(lambda: not alive([stage]), "the stage to end")


def test_a_rejected_release_stays_held(workspace):
    workspace.settings_file.write_text('[build]\nmethod = "mlrw"\nmin_count = 2\n[airflow]\napproval = true')
    workspace = Workspace.at(workspace.home)
    ingest_files(workspace, [SAMPLE])
    job = build.aggregate(workspace, JOB)["job"]
    with pytest.raises(UserError, match="cannot be forced"):
        build.publish(workspace, job, force=True)
    release = build.publish(workspace, job, force=False)
    assert "question" in release
    assert build.decide(workspace, job, release["version"], "it was rejected")["status"] == "held"
    assert Releases(workspace, "zh").current() is None


def test_the_form_asks_for_each_period_that_has_posts(workspace):
    ingest_files(workspace, [SAMPLE])
    jobs = build.plan_form(workspace, {"periods": "month", "date_from": "2024-02-10", "tau": 0.3})["jobs"]
    assert [job["label"] for job in jobs] == ["zh 2024-02-01 to 2024-02-29", "zh 2024-03-01 to 2024-03-31"]
    assert [job["changes"]["tau"] for job in jobs] == [0.3, 0.3]
