"""The DAG files, loaded with no scheduler and no database."""

import json
import os
import subprocess
import sys

import pytest

from emolex_tasks import resources

pytestmark = pytest.mark.slow

# Loads the files twice, with a mistake in emolex.toml the second time.
SCRIPT = """
import json, runpy, sys
from pathlib import Path
from airflow.sdk import DAG

def load():
    for name in [name for name in sys.modules if name.startswith("emolex_wiring")]:
        del sys.modules[name]
    dags, enter = [], DAG.__enter__
    DAG.__enter__ = lambda dag: (dags.append(dag), enter(dag))[1]
    for path in sorted(Path(sys.path[1]).glob("*.py")):
        runpy.run_path(str(path))
    DAG.__enter__ = enter
    for dag in dags:
        dag.validate()
    return {
        dag.dag_id: {
            "doc": dag.doc_md,
            "fields": {name: dag.params.get_param(name).description for name in dag.params},
            "tasks": {task.task_id: [task.pool, task.execution_timeout.total_seconds()] for task in dag.tasks},
            "zone": str(getattr(dag.timetable, "timezone", None)),
        }
        for dag in dags
    }

sys.path.insert(1, sys.argv[1])
good = load()
with open(sys.argv[2], "a") as settings:
    settings.write("approval = True")
heavy = sorted({"numpy", "pandas", "pyarrow", "duckdb", "scipy"} & set(sys.modules))
print(json.dumps([good, load(), heavy]))
"""


def test_both_dags_load_lightly_and_outlast_a_mistake_in_the_settings(workspace, tmp_path):
    workspace.settings_file.write_text(
        'timezone = "Europe/Paris"\n[airflow]\npool = "own"\ntimeout_hours = 2\n'
    )
    homes = {"EMOLEX_HOME": str(workspace.home), "AIRFLOW_HOME": str(tmp_path / "airflow")}
    command = [sys.executable, "-c", SCRIPT, resources.DAGS, workspace.settings_file]
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    good, after_mistake, heavy = json.loads(done.stdout.splitlines()[-1])

    assert sorted(good) == ["emolex_build", "emolex_ingest"]
    assert after_mistake == good
    assert heavy == []  # another Airflow has none of them
    assert good["emolex_ingest"]["zone"] == "Europe/Paris"
    assert "at least 1 and at most 10,000" in good["emolex_build"]["fields"]["max_rounds"]
    for dag in good.values():
        assert all(dag["fields"].values())
        for task_id, limits in dag["tasks"].items():
            assert limits == ["own", 7200]
            assert f"| `{task_id.rpartition('.')[2]}` |" in dag["doc"]
