"""`python -m emolex_tasks.hosting.keeper LOG COMMAND...` runs one Airflow component and leaves nothing behind.

It leads a session of its own. When the command ends, or standard input does because `emolex up` stopped or was
killed, it ends every process of that session. It also keeps the command's log to a bounded size.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from logging.handlers import RotatingFileHandler

import psutil

GRACE_SECONDS = 3
LOG_BYTES = 5_000_000


def end_session(session: int) -> None:
    while members := [process for process in psutil.process_iter() if _is_in(process, session)]:
        for process in members:
            with suppress(psutil.Error):
                process.kill()


def _is_in(process: psutil.Process, session: int) -> bool:
    with suppress(OSError, psutil.Error):
        is_other = process.pid not in (0, os.getpid())
        return is_other and os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE
    return False


def _copy(lines: Iterable[bytes], path: str) -> None:
    log = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    for line in lines:
        log.handle(logging.makeLogRecord({"msg": line.decode(errors="replace").rstrip()}))


def _stop_with_caller(child: subprocess.Popen) -> None:
    os.read(0, 1)
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_SECONDS)
    child.kill()


def main(log: str, *command: str) -> int:
    child = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    copying = threading.Thread(target=_copy, args=(child.stdout, log), daemon=True)
    copying.start()
    threading.Thread(target=_stop_with_caller, args=(child,), daemon=True).start()
    status = child.wait()
    end_session(os.getpid())
    copying.join(GRACE_SECONDS)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
