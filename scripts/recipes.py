"""Reads `starters.toml`, and the labelled sets that it names, split the same way every time."""

import csv
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.config.emotions import NEUTRAL, Scheme, load_scheme
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.text.packs import load_pack

# Plutchik's other two emotions, which are none of Ekman's.
UNUSED_LABELS = frozenset({"trust", "anticipation"})
_BY_HASH = ("test", "dev", "train", "train", "train")


@dataclass(frozen=True)
class Recipe:
    lang: str
    data: Path
    values: dict[str, Any]

    @classmethod
    def of(cls, lang: str, data: Path) -> Self:
        tables = tomllib.loads(Path(__file__).with_name("starters.toml").read_text("utf-8"))
        shared, own = tables["spaced"] if load_pack(lang).spaced else {}, tables.get(lang, {})
        return cls(lang, data, shared | own | {"terms": shared.get("terms", {}) | own.get("terms", {})})

    @property
    def scheme(self) -> Scheme:
        return load_scheme(load_pack(self.lang).emotions)

    def files(self, name: str) -> list[Path]:
        return [path for pattern in self.values.get(name, ()) for path in sorted(self.data.glob(pattern))]

    def tables(self, name: str, folder: Path) -> list[Path]:
        """The sets under `name` as files that a build reads; `FILE#PART` is written to `folder` first."""
        paths = self.files(name)
        for selector in self.values[name]:
            if "#" in selector and len(labelled := self.select(selector, any_language=name == "emoticons")):
                paths.append(folder / f"{name}-{len(paths)}-{Path(selector.partition('#')[0]).name}")
                write_labelled(labelled, paths[-1])
        return paths

    def select(self, selector: str, *, any_language: bool = False) -> Labelled:
        """`FILE#train+dev` teaches each label of a text; `FILE#test` has only the texts with one label."""
        name, _, wanted = selector.partition("#")
        rows = pq.read_table(self.data / name).to_pylist()
        splits, pairs = {row["split"] for row in rows}, []
        for row in rows:
            if (any_language or row["lang"] == self.lang) and _part(row, splits) in wanted.split("+"):
                labels = [row["label"]] if row["label"] else row["labels"] if "train" in wanted else []
                if "train" in wanted and name in self.values["without_neutral"]:
                    labels = [label for label in labels if label != NEUTRAL]
                # Two of GoEmotions' labels may be one of ours.
                by_class = {self.scheme.index(x): x for x in labels if x not in UNUSED_LABELS}
                pairs += [(row["text"], label) for label in by_class.values()]
        return Labelled([text for text, _ in pairs], [label for _, label in pairs], [""] * len(pairs))

    def emoticon_ratings(self) -> list[tuple[str, list[float]]]:
        """Each rated or listed emoticon, with a figure from 0 to 1 per emotion."""
        names, ratings = self.scheme.names, []
        for path in self.files("emoji_ratings"):
            rows = csv.DictReader(path.read_text("utf-8").splitlines())
            ratings += [(row["emoji"], [float(row[name]) for name in names]) for row in rows]
        for emotion, emoticons in self.values.get("listed_emoticons", {}).items():
            ratings += [(x, [float(name == emotion) for name in names]) for x in emoticons.split()]
        return ratings


def _part(row: dict[str, Any], splits: set[str]) -> str:
    """A set's own three splits; else its one held-out split and a fifth of the rest are the test."""
    if splits == set(_BY_HASH):
        return row["split"]
    if row["split"] in ("dev", "test"):
        return "test"
    by_hash = _BY_HASH[zlib.crc32(row["text"].encode()) % len(_BY_HASH)]
    return "train" if by_hash == "test" and "test" in splits else by_hash


def write_labelled(labelled: Labelled, path: Path) -> Path:
    pq.write_table(pa.table({"text": labelled.texts, "label": labelled.labels}), path)
    return path
