"""Tells the words that name or voice a feeling ("traurig") from those that only go with one ("Tod")."""

from collections.abc import Iterable, Iterator
from operator import add

import pyarrow as pa

from emolex_tasks.config.emotions import Scheme
from emolex_tasks.text.packs import Pack

EMOTIONAL, ASSOCIATED = "emotional", "associated"
SHORTEST_STEM = 5
LONGEST_ENDING = 3


def with_kinds(entries: pa.Table, pack: Pack, scheme: Scheme, seeds: Iterable[str]) -> pa.Table:
    """Adds `kind`. Emotional is a seed or a feeling word of the pack, or a form of one that keeps its emotion."""
    feelings = [
        (word, scheme.index(label))
        for table in (pack.seeds, pack.cues)
        for label, words in table.items()
        for word in words
        if word not in pack.associated
    ]
    listed = {word for word, _ in feelings}.union(seed.removeprefix("#") for seed in seeds)
    stems = {(stem, i) for word, i in feelings for stem in (_stems(word) if pack.spaced else [word])}

    beginnings = {stem[: SHORTEST_STEM if pack.spaced else 2] for stem, _ in stems}

    def is_emotional(term: str, emotion: str) -> bool:
        if term in listed:
            return True
        starts = [term[:SHORTEST_STEM]] if pack.spaced else map(add, term, term[1:])
        if term in pack.associated or beginnings.isdisjoint(starts):  # true of nearly all, and quick
            return False
        number, cores = scheme.names.index(emotion), _stems(term) if pack.spaced else _runs(term)
        return any((core, number) in stems for core in cores)

    found = map(is_emotional, entries["term"].to_pylist(), entries["emotion"].to_pylist())
    kinds = pa.array([EMOTIONAL if is_so else ASSOCIATED for is_so in found], pa.string())
    return entries.append_column("kind", kinds)


def _stems(word: str) -> Iterator[str]:
    return (word[:end] for end in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1))


def _runs(word: str) -> Iterator[str]:
    """A Chinese word is a form of any word of two or more characters inside it."""
    return (word[start:end] for start in range(len(word)) for end in range(start + 2, len(word) + 1))
