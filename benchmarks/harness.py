"""Timing whole processes, with the peak memory of each process and its children together."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("EMOLEX_DATA", ROOT.parent / "shared" / "data")).resolve()
POSTS = sorted(DATA.glob("zh/posts/*.parquet"))
REPEATS = int(os.environ.get("EMOLEX_REPEATS", 3))  # runs of which a time is the median
EMOLEX = [sys.executable, "-m", "emolex_tasks"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def timed(*command: object, cwd: Path | None = None, shared_pages: bool = False) -> Run:
    """With `shared_pages`, memory that forked processes share counts once (PSS), which is slower to read."""
    # Users' machines keep bytecode, so both sides may here.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=cwd, env=environment)
        while True:
            try:
                process.wait(1 if shared_pages else 0.1)
                break
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    sizes = (
                        p.memory_full_info().pss if shared_pages else p.memory_info().rss for p in family
                    )
                    peak = max(peak, sum(sizes))
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output[-3000:]}")
    return Run(seconds, peak / 1e6, output)


def median_of(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def all_posts(files: list[Path] = POSTS) -> pa.Table:
    tables = [pq.read_table(path, columns=["text", "created_at"]) for path in files]
    return pa.concat_tables(tables, promote_options="default")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
