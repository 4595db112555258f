"""A night with nothing new, through a running Airflow: from the trigger to the run's end.

python benchmarks/empty_night.py [FILE...]      # by default the real Chinese posts
"""

import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime

from harness import EMOLEX, POSTS, header, row

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.api import BUILD, INGEST, Api, run_path
from emolex_tasks.hosting.home import AirflowHome

NIGHTS = 5


def empty_night(api: Api) -> float:
    run = api.trigger(INGEST)
    while not run["end_date"]:
        time.sleep(1)
        run = api.call("GET", run_path(run))
    assert run["state"] == "success", run["note"]
    return (
        datetime.fromisoformat(run["end_date"]) - datetime.fromisoformat(run["queued_at"])
    ).total_seconds()


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        command = [*EMOLEX, "up", *(sys.argv[1:] or POSTS), "--port", "0", "--home", home]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
            try:
                assert any("Ctrl-C" in line for line in up.stdout), "`emolex up` ended"
                api = Api(AirflowHome(Workspace.at(home)))
                seconds = [empty_night(api) for _ in range(NIGHTS)]
                assert len(api.runs(BUILD)) == 1, "a night with nothing new started a build"
            finally:
                up.terminate()
    header("job", f"median of {NIGHTS}", "slowest")
    row("a night with nothing new", f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s")


if __name__ == "__main__":
    main()
