"""How fast posts are imported, imported again and forgotten. Each step is a whole process."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from harness import EMOLEX, all_posts, header, row, timed
from pyarrow import csv

SMALL_FILES, SMALL_POSTS = 1_500, 200


def main(folder: Path) -> None:
    posts = all_posts()
    csv.write_csv(posts, folder / "posts.csv")
    minutes = pc.floor_temporal(posts["created_at"], unit="minute")
    csv.write_csv(posts.set_column(1, "created_at", minutes), folder / "resaved.csv")
    lines = posts.to_pandas()
    lines.to_json(folder / "posts.jsonl", orient="records", lines=True, force_ascii=False, date_format="iso")
    (folder / "small").mkdir()
    chosen = np.random.default_rng(0).choice(len(posts), (SMALL_FILES, SMALL_POSTS), replace=False)
    posts = posts.combine_chunks()
    for number, rows in enumerate(chosen):
        csv.write_csv(posts.take(rows), folder / "small" / f"{number}.csv")

    header("Step", "Rows", "Time and peak memory")
    for name, rows, home, *arguments in [
        ("CSV", len(posts), "csv", "ingest", "posts.csv"),
        ("The same file again", len(posts), "csv", "ingest", "posts.csv"),
        ("The same posts without their seconds", len(posts), "csv", "ingest", "resaved.csv"),
        ("Forgetting one year", len(posts), "csv", "forget", "--from", "2013-01-01", "--to", "2013-12-31"),
        ("JSON Lines", len(posts), "jsonl", "ingest", "posts.jsonl"),
        (f"{SMALL_FILES:,} files of the same years", chosen.size, "many", "ingest", "small"),
    ]:
        row(name, f"{rows:,}", timed(*EMOLEX, *arguments, "--home", home, cwd=folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
