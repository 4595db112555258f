"""Running a server for the length of a test session. PYTEST_DONT_REWRITE"""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from emolex_tasks.hosting.keeper import end_session

START_SECONDS = 180


def installed(program, name):
    """Skip a test for want of a program, except in CI, which must run everything."""
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return program


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def serving(command, folder, answers, **options):
    """Run `command` in `folder`, and yield once `answers()` no longer raises."""
    log = folder / "server.log"
    with log.open("wb") as stream:
        server = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
            **options,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                answers()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}") from error
                time.sleep(0.1)
        yield server
    finally:
        end_session(server.pid)
        server.wait()
