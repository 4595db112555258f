"""What goes into one language's starter: its posts, its labelled sets and its model-written lists."""

import csv
import tomllib
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Self

import pyarrow.parquet as pq
from labelled_sets import TEST, LabelledSet, load_sets, shuffle_key

from emolex_tasks.config.emotions import Scheme, load_scheme
from emolex_tasks.text.packs import Pack, load_pack


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text("utf-8"))


@dataclass(frozen=True)
class Recipe:
    lang: str
    data: Path
    values: dict[str, Any]

    @classmethod
    def of(cls, lang: str, data: Path) -> Self:
        tables = _read("starters.toml")
        shared, own = tables["spaced"] if load_pack(lang).spaced else {}, tables.get(lang, {})
        return cls(lang, data, shared | own | {"terms": shared.get("terms", {}) | own.get("terms", {})})

    @property
    def pack(self) -> Pack:
        return load_pack(self.lang)

    @property
    def scheme(self) -> Scheme:
        return load_scheme(self.pack.emotions)

    @property
    def sets(self) -> list[LabelledSet]:
        return [x for x in load_sets(self.data) if x.lang == self.lang]

    @cached_property
    def kept_out(self) -> list[str]:
        """The texts that are ever measured on, which no unlabelled post may repeat."""
        return [text for x in self.sets for text in (x if x.is_held_out else x.part(TEST)).texts]

    def files(self, name: str) -> list[Path]:
        return [path for pattern in self.values.get(name, ()) for path in sorted(self.data.glob(pattern))]

    @cached_property
    def taught_posts(self) -> list[str]:
        """The posts that the teacher labels: short ones, from each file in turn so that no topic dominates."""
        longest, by_file = self.values["longest_taught"], []
        for path in self.files("taught") or self.files("posts"):
            only = [("lang", "=", self.lang)] if "lang" in pq.read_schema(path).names else None
            texts = pq.read_table(path, columns=["text"], filters=only)["text"].drop_null().to_pylist()
            by_file.append(sorted((x for x in texts if longest / 8 <= len(x) <= longest), key=shuffle_key))
        kept_out = {None, *self.kept_out}
        in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*by_file)))
        posts = [text for text in in_turn if text not in kept_out][: self.values["taught_posts"]]
        slang = [word for words in self.words.values() for word in words] if self.values.get("slang") else []
        return [text for text in posts if not any(word in text.lower() for word in slang)]

    @property
    def words(self) -> dict[str, list[str]]:
        return {emotion: words.split() for emotion, words in _read(f"words/{self.lang}.toml").items()}

    @property
    def emoticons(self) -> dict[str, list[str]]:
        listed = _read("emoticons.toml")["spaced" if self.pack.spaced else self.lang]
        return {emotion: names.split() for emotion, names in listed.items()}

    def emoticon_ratings(self) -> list[tuple[str, list[float]]]:
        """Each rated or listed emoticon, with a figure from 0 to 1 per emotion."""
        names, ratings = self.scheme.names, []
        for path in self.files("emoji_ratings"):
            rows = csv.DictReader(path.read_text("utf-8").splitlines())
            ratings += [(row["emoji"], [float(row[name]) for name in names]) for row in rows]
        for emotion, emoticons in self.emoticons.items():
            ratings += [(x, [float(name == emotion) for name in names]) for x in emoticons]
        return ratings
