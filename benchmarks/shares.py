"""Shares of all the real posts, by the command and by the pipeline's stage; then the reads behind Trends.

python benchmarks/shares.py [WORKSPACE]      a workspace that already holds the posts saves importing them
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import EMOLEX, POSTS, REPEATS, header, median_of, row, timed

from emolex_tasks.analysis.trends import Trends
from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace

STAGE = (
    "import sys; from emolex_tasks.config.workspace import Workspace; "
    "from emolex_tasks.stages.shares import refresh_shares; refresh_shares(Workspace.at(sys.argv[1]), 'zh')"
)


def main(scratch: Path, home: Path) -> None:
    if not home.exists():
        timed(*EMOLEX, "ingest", *POSTS, "--lang", "zh", "--home", home)
    header("job", "time and peak memory")
    command = (*EMOLEX, "score", "--corpus", "--by", "day", "--out", scratch / "days.csv", "--home", home)
    row("`score --corpus --by day`, with its plot", median_of([timed(*command) for _ in range(REPEATS)]))
    runs = []
    for _ in range(REPEATS):
        storage.remove(home / "shares")
        runs.append(timed(sys.executable, "-c", STAGE, home))
    size = sum(path.stat().st_size for path in (home / "shares").rglob("*.parquet")) / 1e6
    row(f"the shares stage, which writes {size:.0f} MB", median_of(runs))
    row("the stage with nothing new", timed(sys.executable, "-c", STAGE, home))
    time_trends(Workspace.at(home))


def time_trends(workspace: Workspace) -> None:
    """On the 10 fullest days and 20 others."""
    days = Trends.open(workspace, "zh").series().sort_by([("texts", "descending")])["day"].to_pylist()
    reads = {
        "every day's shares": lambda trends, _: (trends.is_stale, trends.series()),
        "a day's shift in valence, and its examples": lambda trends, day: (
            trends.shift(day, "valence"),
            trends.examples(day, "valence"),
        ),
    }
    header("read", "median", "slowest")
    for name, read in reads.items():
        seconds = []
        for day in [*days[:10], *days[10 :: len(days) // 20]]:
            started = time.perf_counter()
            read(Trends.open(workspace, "zh"), day)
            seconds.append(time.perf_counter() - started)
        row(name, f"{1000 * np.median(seconds):.0f} ms", f"{1000 * max(seconds):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), Path(sys.argv[1]) if sys.argv[1:] else Path(folder) / "home")
