"""Deletes old task logs and run history, which would otherwise grow with every night."""

import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from emolex_tasks.hosting.home import AIRFLOW, AirflowHome

EVERY_SECONDS = 24 * 3600
PARSING_LOG_DAYS = 3


def clean_if_due(home: AirflowHome) -> str | None:
    """Once a day. Returns a remark if it failed."""
    stamp = home.folder / "cleaned"
    if not stamp.exists():
        stamp.touch()
    if time.time() - stamp.stat().st_mtime < EVERY_SECONDS:
        return None
    stamp.touch()
    now = datetime.now(UTC)
    cutoff = now - timedelta(days=home.workspace.settings.airflow.keep_days)
    _remove_older(home.logs.glob("dag_id=*/**/*"), cutoff)
    _remove_older(home.logs.glob("dag_processor/**/*"), now - timedelta(days=PARSING_LOG_DAYS))
    command = [
        *AIRFLOW,
        "db",
        "clean",
        "--yes",
        "--skip-archive",
        "--clean-before-timestamp",
        cutoff.isoformat(),
    ]
    log = home.logs / "db-clean.log"
    with log.open("wb") as output:
        done = subprocess.run(command, env=home.environment(), stdout=output, stderr=output, check=False)
    return f"Old run history could not be deleted; see {log}" if done.returncode else None


def _remove_older(paths: Iterable[Path], cutoff: datetime) -> None:
    old = [path for path in paths if path.lstat().st_mtime < cutoff.timestamp()]
    for path in sorted(old, reverse=True):  # a folder after what it holds
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()
