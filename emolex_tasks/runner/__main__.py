"""`python -m emolex_tasks.runner MODULE.FUNCTION`: a line of JSON arguments in, a line of JSON out."""

import json
import os
import signal
import sys
import threading
from importlib import import_module
from typing import Any

from emolex_tasks.common import parallel
from emolex_tasks.common.errors import REMEDIES, TooFewPosts, UserError, describe
from emolex_tasks.config.workspace import Workspace


def outcome_of(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    module, function = name.split(".")
    try:
        task = getattr(import_module(f"emolex_tasks.runner.{module}"), function)
        return {"done": task(Workspace.at(), **arguments)}
    except TooFewPosts as error:
        return {"skip": describe(error)}
    except UserError as error:
        return {"fail": describe(error)}
    except Exception as error:
        if isinstance(error, OSError) and error.errno in REMEDIES:
            return {"retry": describe(error)}
        sys.excepthook(type(error), error, error.__traceback__)
        return {"retry": f"{type(error).__name__}: {error}"}


def _die_with_caller() -> None:
    """The caller holds standard input open, so its end means that the caller is gone, even by SIGKILL."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    parallel.collect_seldom()
    arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_die_with_caller, daemon=True).start()
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # whatever a library prints belongs in the log
        print(json.dumps(outcome_of(sys.argv[1], arguments), default=str), file=answer)


if __name__ == "__main__":
    main()
