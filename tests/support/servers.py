"""Running a server for the length of a test session. PYTEST_DONT_REWRITE"""

import os
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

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


class Proxy:
    """Forwards a loopback port. Once `allowance` bytes have passed, it cuts every connection."""

    def __init__(self, target_port):
        self.target_port = target_port
        self.allowance = float("inf")
        self.passed = 0
        self.on_limit = None  # if set, it is called once in place of the cut
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut_after(self, count, on_limit=None):
        self.allowance, self.on_limit = self.passed + count, on_limit

    def mend(self):
        self.allowance = float("inf")

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self.target_port))
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**14):
                self.passed += len(data)
                if self.passed > self.allowance:
                    if not self.on_limit:
                        break
                    self.mend()
                    self.on_limit()
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()
