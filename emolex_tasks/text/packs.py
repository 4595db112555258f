"""A language's data: `data/packs/<lang>/`. Adding a language means adding such a folder."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from emolex_tasks import resources


@dataclass(frozen=True)
class Pack:
    lang: str
    name: str
    emotions: str  # the default scheme
    spaced: bool  # whether spaces part the words; if not, jieba does
    negators: frozenset[str]
    adversatives: frozenset[str]
    stop_words: frozenset[str]
    negation_scope: int  # how many words after a negator it reaches
    ngrams: tuple[int, ...]  # lengths of the character n-grams that stand in for unseen words
    seeds: dict[str, list[str]]  # a few unmistakable words per emotion, as in the paper
    cues: dict[str, list[str]] = field(default_factory=dict)  # many more, for `refined`
    words: frozenset[str] = frozenset()  # kept whole by the segmenter
    noise: tuple[str, ...] = ()  # regular expressions for what the platform adds to a post
    # The negators and adversatives for which the paper's filter drops a post, if not all of them.
    filter_words: frozenset[str] = frozenset()
    surnames: str = ""
    opencc: str | None = None
    characters: dict[str, str] = field(default_factory=dict)  # further one-to-one folding

    @property
    def folder(self) -> Path:
        return resources.DATA / "packs" / self.lang

    @property
    def cutting(self) -> list[Any]:
        """All that stored tokens and marks depend on."""
        lists = map(sorted, (self.words, self.negators, self.adversatives, self.filter_words))
        return [self.lang, self.spaced, self.noise, self.opencc, self.characters, *lists]


@cache
def load_pack(lang: str) -> Pack:
    values: dict[str, Any] = tomllib.loads((resources.DATA / "packs" / lang / "pack.toml").read_text("utf-8"))
    for name in ("negators", "adversatives", "stop_words", "words", "filter_words"):
        values[name] = frozenset(values.get(name, "").split())
    for name in ("seeds", "cues"):
        values[name] = {emotion: words.split() for emotion, words in values.get(name, {}).items()}
    for name in ("ngrams", "noise"):
        values[name] = tuple(values.get(name, ()))
    return Pack(lang=lang, **values)


def search_terms(lang: str) -> list[str]:
    """What a crawler asks for: the commonest emoticons, and the seeds."""
    pack = load_pack(lang)
    table = pack.folder / "emoticons.csv"
    emoticons = [line.split(",")[0] for line in table.read_text("utf-8").splitlines()[1:33]]
    return [*emoticons, *(seed for seeds in pack.seeds.values() for seed in seeds)]
