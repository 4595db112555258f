"""The caller's side of the runner. Light enough for a DAG file to import."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints

from pydantic_core import to_json

from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.messages import Report

EXIT_SECONDS = 10
MOST_TASKS = 1024  # that Airflow maps by default

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Report)
Stage = Callable[Concatenate[Workspace, Arguments], Result]


class TransientError(Exception):
    """Trying again may help."""


ERRORS = {error.__name__: error for error in (TooFewPosts, UserError, TransientError)}


def call(
    workspace: Workspace,
    environment: dict[str, str],
    function: Stage[Arguments, Result],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Result:
    """`function(workspace, ...)` in a new process with these added variables. Raises one of `ERRORS`."""
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    answer = _ask(workspace, environment, name, to_json([args, kwargs]))
    if "error" in answer:
        raise ERRORS[answer["error"]](answer["cause"])
    return get_type_hints(function)["return"].model_validate(answer["result"])


def _ask(workspace: Workspace, environment: dict[str, str], name: str, question: bytes) -> dict[str, Any]:
    own = workspace.settings.airflow.python
    python = workspace.home / os.path.expanduser(own) if own else sys.executable  # noqa: PTH111
    if not os.access(python, os.X_OK):
        raise UserError(f"{python} is not an interpreter; correct `python` under [airflow] in emolex.toml")
    variables = os.environ | environment | {"EMOLEX_HOME": str(workspace.home)}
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
                child.stdin.write(question + b"\n")
            answer = child.stdout.readline()
            with suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # its pool too
    if answer:
        return json.loads(answer)
    if child.returncode == -signal.SIGKILL:
        raise TransientError(
            "the stage was killed; if memory ran out, lower `memory` or `workers` in emolex.toml"
        )
    raise TransientError(
        f"{python} ended with status {child.returncode} and no answer; is emolex installed there?"
    )
