"""The caller's side of the runner. Light enough for a DAG file to import."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

EXIT_SECONDS = 10
MOST_TASKS = 1024  # that Airflow maps by default


def call(
    workspace: Workspace, name: str, arguments: dict[str, Any], environment: dict[str, str] | None = None
) -> dict[str, Any]:
    """One of `{"done": summary}`, `{"skip": cause}`, `{"fail": cause}` and `{"retry": cause}`."""
    own = workspace.settings.airflow.python
    python = workspace.home / os.path.expanduser(own) if own else sys.executable  # noqa: PTH111
    if not os.access(python, os.X_OK):
        raise UserError(f"{python} is not an interpreter; correct `python` under [airflow] in emolex.toml")
    variables = os.environ | (environment or {}) | {"EMOLEX_HOME": str(workspace.home)}
    if own:
        variables.pop("PYTHONPATH", None)  # it names the packages of Airflow's environment
    with subprocess.Popen(
        [python, "-P", "-m", "emolex_tasks.runner", name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env=variables,
        process_group=0,
    ) as child:
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(json.dumps(arguments).encode() + b"\n")
            answer = child.stdout.readline()
            with suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # its pool too
    if answer:
        return json.loads(answer)
    if child.returncode == -signal.SIGKILL:
        return {
            "retry": "the stage was killed; if memory ran out, lower `memory` or `workers` in emolex.toml"
        }
    return {
        "retry": f"{python} ended with status {child.returncode} and no answer; is emolex installed there?"
    }
