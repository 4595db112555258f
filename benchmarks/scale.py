"""The default build on all the real posts: in full, after a night, through Airflow, and at ten times the size.

python benchmarks/scale.py [full] [airflow] [tenfold]
"""

import json
import socket
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import EMOLEX, POSTS, all_posts, header, row, timed

HAN = np.arange(0x4E00, 0x9FA6, dtype=np.uint32)


def varied(posts: pa.Table, seed: int) -> pa.Table:
    """The posts with three characters in a hundred replaced, at new times: few repeat, and new words arise."""
    rng = np.random.default_rng(seed)
    texts = [text.replace("\n", " ") for text in posts["text"].to_pylist()]
    codes = np.frombuffer("\n".join(texts).encode("utf-32-le"), np.uint32).copy()
    han = np.flatnonzero((codes >= HAN[0]) & (codes <= HAN[-1]))
    changed = han[rng.random(len(han)) < 0.03]
    codes[changed] = codes[rng.choice(han, len(changed))]
    # A random word at the end also sets apart the posts that were too short to change.
    ends = rng.choice(HAN[:3000], (len(texts), 2)).view("U2").ravel().tolist()
    texts = [
        f"{text} {end}"
        for text, end in zip(codes.tobytes().decode("utf-32-le").split("\n"), ends, strict=True)
    ]
    later = pa.scalar(seed * 86_400, pa.duration("s"))
    return pa.table({"text": texts, "created_at": pc.add(posts["created_at"], later)})


def stage_times(home: Path) -> str:
    manifest = json.loads(max(home.glob("releases/zh/*/manifest.json")).read_bytes())
    per_slice = {
        stage: sum(
            json.loads(path.read_bytes())["summary"]["seconds"]
            for path in home.glob(f"work/{kind}/*/step.json")
        )
        for stage, kind in (("segment", "tokens"), ("filter", "marks"), ("count_pairs", "count_pairs"))
    }
    sizes = {name: sum(p.stat().st_size for p in (home / name).rglob("*.*")) for name in ("corpus", "work")}
    return "; ".join(
        [
            *(f"{stage} {seconds:.1f} s" for stage, seconds in (per_slice | manifest["seconds"]).items()),
            *(f"{name} {size / 1e6:,.0f} MB" for name, size in sizes.items()),
            f"{manifest['funnel']['used']:,} pieces used",
        ]
    )


def main(scratch: Path, jobs: list[str]) -> None:
    header("job", "time and peak memory", "stages (segment and filter add up both cores), and disk")
    if "full" in jobs:
        home = scratch / "full"
        row(
            "1.66M posts, files to release",
            timed(*EMOLEX, "build", *POSTS, "--home", home),
            stage_times(home),
        )
        everything = all_posts()
        pq.write_table(
            varied(everything.take(np.arange(0, len(everything), 100)), 1), scratch / "night.parquet"
        )
        row("a night that adds 1%", timed(*EMOLEX, "build", scratch / "night.parquet", "--home", home), "")
    if "airflow" in jobs:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = (*EMOLEX, "up", *POSTS, "--once", "--port", port, "--home", scratch / "airflow")
        row("the same through `emolex up --once`", timed(*command, shared_pages=True), "")
    if "tenfold" in jobs:
        (scratch / "copies").mkdir()
        for path in POSTS:
            posts = pq.read_table(path, columns=["text", "created_at"])
            for seed in range(1, 10):
                pq.write_table(varied(posts, seed), scratch / "copies" / f"{seed}-{path.name}")
        for method in ("refined", "mlrw"):
            (home := scratch / f"tenfold-{method}").mkdir()
            (home / "emolex.toml").write_text('memory = "6GB"')
            run = timed(*EMOLEX, "build", *POSTS, scratch / "copies", "--method", method, "--home", home)
            row(f"16.6M posts, {method}", run, stage_times(home))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or ["full", "airflow", "tenfold"])
