"""Rebuilds what ships computed for a language: its emoticon table, its default mix and its starter lexicon.

    python scripts/rebuild_starter.py LANG DATA_FOLDER [WORKSPACE]

`starters.toml`, beside this file, names the sets in DATA_FOLDER that go into each, and their terms.
"""

import csv
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks import storage
from emolex_tasks.emotions import load_scheme
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.settings import ImportSettings
from emolex_tasks.stages import build, ingest
from emolex_tasks.stages.inputs import count_emoticons
from emolex_tasks.text.packs import load_pack
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.workspace import Workspace

STARTER_FILES = ("scoring.json", "weights.parquet", "lexicon.parquet", "emoticons.parquet")


def read_all(lang: str, paths: list[Path]) -> Labelled:
    scheme = load_scheme(load_pack(lang).emotions)
    return Labelled.concatenate([read_labelled(path, lang, scheme) for path in paths])


def write_emoticon_table(lang: str, paths: list[Path]) -> None:
    pack, labelled = load_pack(lang), read_all(lang, paths)
    scheme = load_scheme(pack.emotions)
    counts = count_emoticons(Tokenizer(lang)(labelled.texts), labelled, scheme)
    with (pack.folder / "emoticons.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["emoticon", *scheme.names])
        for name in sorted(counts, key=lambda name: (-counts[name].sum(), name)):
            writer.writerow([name, *counts[name].astype(int)])


def release(workspace: Workspace, lang: str, labels: list[Path], test: Path) -> Path:
    def report(stage: str, summary: dict[str, Any] | None) -> None:
        print(*(f"{stage}: {line}\n" for line in (summary or {}).get("lines", ())), sep="", end="")

    changes = {"labels": labels, "test": test, "starter": False}
    return Path(build.run_build(build.start_build(workspace, lang, changes), report, force=True)["path"])


def rebuild(lang: str, data: Path, home: Path) -> None:
    recipe = tomllib.loads(Path(__file__).with_name("starters.toml").read_text("utf-8"))[lang]

    def files(name: str) -> list[Path]:
        return [path for pattern in recipe[name] for path in sorted(data.glob(pattern))]

    workspace, mix = Workspace.at(home).create(), load_pack(lang).folder / "mix.json"
    write_emoticon_table(lang, files("emoticons"))
    ingest.ingest_files(workspace, files("posts"), ImportSettings(lang=lang))
    kept_out, test = read_all(lang, files("kept_out")), home / "kept-out.parquet"
    pq.write_table(pa.table({"text": kept_out.texts, "label": kept_out.labels}), test)

    mix.unlink(missing_ok=True)
    storage.remove(STARTERS / lang)
    shutil.copy(release(workspace, lang, files("mix"), test) / "mix.json", mix)
    built = release(workspace, lang, files("labels"), test)
    with storage.atomic(STARTERS / lang) as folder:
        folder.mkdir()
        for name in STARTER_FILES:
            shutil.copy(built / name, folder)
        manifest = storage.read_json(built / "manifest.json")
        manifest["version"] = f"starter-{lang}-{manifest['version'].rpartition('-')[2]}"
        command = f"python scripts/rebuild_starter.py {lang} DATA_FOLDER"
        storage.write_json(folder / "manifest.json", manifest | {"rebuild": command, "sets": recipe["terms"]})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(sys.argv[1], Path(sys.argv[2]).resolve(), Path([*sys.argv[3:], scratch][0]).resolve())
