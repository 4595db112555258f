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
from harness import EMOLEX, POSTS, REPEATS, header, median_of, row, timed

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
            json.loads(path.read_bytes())["result"]["seconds"]
            for path in home.glob(f"work/{kind}/*/stage.json")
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


def night_of(files: list[Path], target: Path) -> Path:
    """A file of new posts, a hundredth as many as `files` hold."""
    tables = (pq.read_table(path, columns=["text", "created_at"]) for path in files)
    sample = pa.concat_tables((t.take(np.arange(0, len(t), 100)) for t in tables), promote_options="default")
    pq.write_table(varied(sample, 10), target)
    return target


def weights_of(home: Path) -> bytes:
    return max(home.glob("releases/zh/*/weights.parquet")).read_bytes()


def main(scratch: Path, jobs: list[str]) -> None:
    header("job", "time and peak memory", "stages (segment and filter add up both cores), and disk")
    if "full" in jobs:
        night, fulls, nights = night_of(POSTS, scratch / "night.parquet"), [], []
        for home in (scratch / f"full-{number}" for number in range(REPEATS)):
            fulls.append(timed(*EMOLEX, "build", *POSTS, "--home", home))
            stages = stage_times(home)
            nights.append(timed(*EMOLEX, "build", night, "--home", home))
        row("1.66M posts, files to release", median_of(fulls), stages)
        timed(*EMOLEX, "build", night, *POSTS, "--home", scratch / "at-once")
        if weights_of(home) != weights_of(scratch / "at-once"):
            sys.exit("the night's lexicon differs from one built at once from the same posts")
        row("a night that adds 1%", median_of(nights), "the same lexicon as one build of all the files")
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
        night = night_of([*POSTS, *sorted(scratch.glob("copies/*"))], scratch / "large-night.parquet")
        (home := scratch / "tenfold").mkdir()
        (home / "emolex.toml").write_text('memory = "6GB"')
        row(
            "16.6M posts",
            timed(*EMOLEX, "build", *POSTS, scratch / "copies", "--home", home),
            stage_times(home),
        )
        row("a night that adds 1%", timed(*EMOLEX, "build", night, "--home", home), "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or ["full", "airflow", "tenfold"])
