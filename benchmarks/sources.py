"""Importing the same posts from a local CSV file, from object storage and from each database.

python benchmarks/sources.py [POSTS] [REPEATS]

The servers run on this machine and share its cores. Each time is that of a whole process.
"""

import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa
from harness import EMOLEX, ROOT, all_posts, header, median_of, row, timed

from emolex_tasks.common import addresses
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest

sys.path.append(str(ROOT))
from tests.support import databases, object_storage

SETTINGS = 'timezone = "UTC"\n[sources.store]\ntable = "posts"\nlang = "zh"\n'
FETCH = """
import sys
from datetime import date
from emolex_tasks.common.parallel import collect_seldom
collect_seldom()  # as every task and command does
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.ingest.crawl import crawl_source
sys.exit(crawl_source(Workspace.at(sys.argv[1]), "store", *map(date.fromisoformat, sys.argv[2:])).error)
"""


def dated_posts(count: int) -> pa.Table:
    posts = all_posts().drop_null()[:count]
    texts = pc.replace_substring(posts["text"], "\0", "")  # PostgreSQL cannot hold it
    return pa.table({"text": texts, "created_at": posts["created_at"].cast(pa.timestamp("s"), safe=False)})


@contextmanager
def empty_database(name: str, folder: Path) -> Iterator[databases.Database]:
    if name == "SQLite":
        yield databases.Database(sa.make_url(f"sqlite:///{folder}/posts.db"))
    else:
        with {"PostgreSQL": databases.postgresql, "MariaDB": databases.mariadb}[name]() as server:
            yield server.new_database()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(count: int = 2_000_000, repeats: int = 3) -> None:
    posts, times = dated_posts(count), []
    days = [moment.date() for moment in pc.min_max(posts["created_at"]).as_py().values()]

    def measure(name: str, *command: object) -> None:
        runs, before = [], cpu_seconds()
        for _ in range(repeats):
            with tempfile.TemporaryDirectory() as home:
                Path(home, "emolex.toml").write_text(SETTINGS)
                runs.append(timed(*(home if word is Workspace else word for word in command)))
                stored = sum(part.posts for part in read_manifest(Workspace.at(home)).slices)
        times.append((run := median_of(runs)).seconds)
        cpu = (cpu_seconds() - before) / repeats
        row(name, f"{stored:,}", run, f"{cpu:.1f} s", f"{times[0] / run.seconds:.2f}")

    header(f"{len(posts):,} rows from", "stored", "time, memory", "CPU of the import", "speed against CSV")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pyarrow.csv.write_csv(posts, file := folder / "posts.csv")
        ingest = [*EMOLEX, "ingest", "--lang", "zh", "--home", Workspace]
        measure("a local CSV file", *ingest, file)
        with object_storage.seaweedfs() as endpoint:
            os.environ.update(object_storage.environment(endpoint))
            address = f"{object_storage.new_bucket(endpoint)}/posts.csv"
            addresses.locate(address).write_bytes(file.read_bytes())
            measure("that file in SeaweedFS", *ingest, address)
        for kind in ("PostgreSQL", "MariaDB", "SQLite"):
            with empty_database(kind, folder) as database:
                time_type = "TIMESTAMP" if kind == "PostgreSQL" else "DATETIME"
                database.run(f"CREATE TABLE posts (text TEXT, created_at {time_type})")
                for batch in posts.to_batches(50_000):
                    database.insert("posts", batch.to_pylist())
                os.environ["EMOLEX_STORE_URL"] = database.plain_url()
                measure(kind, sys.executable, "-c", FETCH, Workspace, *days)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
