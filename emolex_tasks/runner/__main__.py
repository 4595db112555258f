"""`python -m emolex_tasks.runner MODULE.FUNCTION`: a line of JSON arguments in, a line of JSON out."""

import json
import os
import signal
import sys
import threading
from pkgutil import resolve_name
from typing import Any

from pydantic import validate_call

from emolex_tasks.common import parallel
from emolex_tasks.common.addresses import Unreachable
from emolex_tasks.common.errors import REMEDIES, TooFewPosts, UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.call import TransientError


def outcome_of(name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    kind: type[Exception]
    try:
        function = validate_call(resolve_name(f"emolex_tasks.runner.{name}"))
        return {"result": function(Workspace.at(), *args, **kwargs).xcom()}
    except UserError as error:
        kind, cause = TooFewPosts if isinstance(error, TooFewPosts) else UserError, describe(error)
    except Exception as error:
        kind, cause = TransientError, _cause_of(error)
    return {"error": kind.__name__, "cause": cause}


def _cause_of(error: Exception) -> str:
    """Only a fault that may be ours gets a traceback in the log."""
    if isinstance(error, OSError) and (error.errno in REMEDIES or isinstance(error, Unreachable)):
        return describe(error)
    sys.excepthook(type(error), error, error.__traceback__)
    return f"{type(error).__name__}: {error}"


def _die_with_caller() -> None:
    """The caller holds standard input open, so its end means that the caller is gone, even by SIGKILL."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    parallel.collect_seldom()
    args, kwargs = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_caller, daemon=True).start()
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # whatever a library prints belongs in the log
        print(json.dumps(outcome_of(sys.argv[1], args, kwargs)), file=answer)


if __name__ == "__main__":
    main()
