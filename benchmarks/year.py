"""365 nights of 1,000 real posts each, then the same posts in one build: python benchmarks/year.py [METHOD]"""

import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq
from harness import DATA, header, row

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest

NIGHTS, POSTS_A_NIGHT = 365, 1000


def night(workspace: Workspace, files: list[Path], method: str) -> float:
    started = time.perf_counter()
    ingest.ingest_files(workspace, files, None)
    build.build_all(workspace, ["zh"], {"method": method}, lambda *_: None)
    return time.perf_counter() - started


def report(name: str, workspace: Workspace, seconds: float) -> None:
    files = [path for path in workspace.work.rglob("*") if path.is_file()]
    slices = len(read_manifest(workspace).slices)
    row(
        name,
        f"{seconds:.1f} s",
        slices,
        len(files),
        f"{sum(path.stat().st_size for path in files) / 1e6:.0f} MB",
    )


def main(scratch: Path, method: str) -> None:
    posts = pq.read_table(DATA / "zh/posts/ced_rumor.parquet")
    nightly, at_once = (Workspace.at(scratch / name).create() for name in ("nightly", "at-once"))
    files = [scratch / f"{number}.parquet" for number in range(NIGHTS)]
    header("after", "that run", "slices", "intermediate files", "their size")
    for number, file in enumerate(files, 1):
        pq.write_table(posts.slice((number - 1) * POSTS_A_NIGHT, POSTS_A_NIGHT), file)
        seconds = night(nightly, [file], method)
        if number in (30, 100, 200, NIGHTS):
            report(f"{number} nights", nightly, seconds)
    report("one import of the same posts", at_once, night(at_once, files, method))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), [*sys.argv[1:], "refined"][0])
