"""Rows of tokens as flat arrays: the form in which all text is stored, counted and scored."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np

from emolex_tasks.common import threads

Result = TypeVar("Result")


class Kind(IntEnum):
    WORD = 0
    EMOTICON = 1  # bracketed names, emoji and ASCII faces
    HASHTAG = 2
    PUNCTUATION = 3
    OTHER = 4  # numbers and symbols


BLOCK_ROWS = 40_000
CHAIN = "//@"  # the token at which someone else's words begin


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def numbering(distinct: Sequence[str] = ()) -> defaultdict[str, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(itertools.count(len(distinct)).__next__, zip(distinct, itertools.count()))


def encode(strings: Sequence[str], numbers: defaultdict[str, int]) -> np.ndarray:
    return np.fromiter(map(numbers.__getitem__, strings), np.int32, len(strings))


def look_up(strings: Collection[str], numbers: Mapping[str, int]) -> np.ndarray:
    """Each string's number, or -1."""
    return np.fromiter(map(numbers.get, strings, itertools.repeat(-1)), np.int32, len(strings))


class Vocabulary(list[str]):
    """Distinct tokens, never changed once made, with an index that all rows over them share."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self, range(len(self)), strict=True))

    @classmethod
    def of(cls, numbers: dict[str, int]) -> Self:
        vocabulary = cls(numbers)
        vocabulary.numbers = numbers
        return vocabulary


@dataclass(frozen=True)
class Tokens:
    """Row `i` is `ids[offsets[i]:offsets[i + 1]]`; an id indexes `vocabulary` and `kinds`."""

    vocabulary: list[str]
    kinds: np.ndarray
    ids: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        if not isinstance(self.vocabulary, Vocabulary):
            object.__setattr__(self, "vocabulary", Vocabulary(self.vocabulary))

    @property
    def numbers(self) -> dict[str, int]:
        """Each entry's id."""
        return cast(Vocabulary, self.vocabulary).numbers

    @classmethod
    def listing(cls, vocabulary: list[str], kinds: np.ndarray) -> Self:
        """A vocabulary with no rows."""
        return cls(vocabulary, kinds, np.zeros(0, np.int32), np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def to_lists(self) -> list[list[str]]:
        return [[self.vocabulary[i] for i in self.ids[a:b]] for a, b in itertools.pairwise(self.offsets)]

    def among(self, strings: frozenset[str] | set[str]) -> np.ndarray:
        """Which entries of the vocabulary are one of `strings`."""
        numbers, marked = self.numbers, np.zeros(len(self.vocabulary), bool)
        fewer, more = sorted((numbers, strings), key=len)
        marked[[numbers[token] for token in fewer if token in more]] = True
        return marked

    def renumbering(self, numbers: Mapping[str, int]) -> np.ndarray:
        """Each entry's number in another vocabulary, or -1."""
        if len(numbers) >= len(self.vocabulary):
            return look_up(self.vocabulary, numbers)
        ids, result = look_up(numbers, self.numbers), np.full(len(self.vocabulary), -1, np.int32)
        result[ids[ids >= 0]] = np.fromiter(numbers.values(), np.int32, len(numbers))[ids >= 0]
        return result

    def row_sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value per token, for each row. Unsigned sums wrap around."""
        sums = np.zeros(len(self), np.int64 if values.dtype == bool else values.dtype)
        filled = self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled], dtype=sums.dtype)
        return sums

    def positions_of(self, entries: np.ndarray) -> np.ndarray:
        return np.flatnonzero(entries.take(self.ids))

    def rows_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def rows_with(self, entries: np.ndarray) -> np.ndarray:
        """Which rows hold a token whose vocabulary entry is marked in `entries`."""
        counts = self.per_block(lambda x: np.diff(np.searchsorted(x.positions_of(entries), x.offsets)))
        return np.concatenate(counts) > 0

    def where(self, keep: np.ndarray) -> Self:
        """The same rows with only the tokens that `keep` marks."""
        kept = np.flatnonzero(keep)
        return type(self)(
            self.vocabulary, self.kinds, self.ids.take(kept), np.searchsorted(kept, self.offsets)
        )

    def without(self, positions: np.ndarray) -> Self:
        """The same rows less the tokens at these few, sorted positions."""
        offsets = self.offsets - np.searchsorted(positions, self.offsets)
        return type(self)(self.vocabulary, self.kinds, np.delete(self.ids, positions), offsets)

    def only(self, entries: np.ndarray) -> Self:
        return self.concatenate(self.per_block(lambda block: block.where(entries.take(block.ids))))

    def between(self, start: int, stop: int) -> Self:
        """Neighbouring rows, as a view."""
        offsets = self.offsets[start : stop + 1]
        return type(self)(
            self.vocabulary, self.kinds, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0]
        )

    @property
    def has_blocks(self) -> bool:
        return len(self) > BLOCK_ROWS

    def per_block(self, function: Callable[[Self], Result]) -> list[Result]:
        """A result for each run of rows. Blocks keep temporary arrays small, and give threads their work."""
        if not self.has_blocks:
            return [function(self)]
        starts = range(0, len(self), BLOCK_ROWS)
        return threads.each(lambda start: function(self.between(start, start + BLOCK_ROWS)), starts)

    def take(self, rows: np.ndarray) -> Self:
        """The rows with these numbers, in this order."""
        if len(rows) > BLOCK_ROWS:
            return self.concatenate(
                threads.each(self.take, np.array_split(rows, 1 + len(rows) // BLOCK_ROWS))
            )
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = offsets_of(lengths)
        positions = np.repeat(starts - offsets[:-1], lengths)
        positions += np.arange(len(positions))
        return type(self)(self.vocabulary, self.kinds, self.ids.take(positions), offsets)

    def split_at(self, entries: np.ndarray) -> tuple[Self, np.ndarray]:
        """Break rows at the marked tokens, which are removed. Also returns each new row's old row."""
        cuts = self.positions_of(entries)
        offsets = np.sort(np.concatenate((self.offsets, cuts)))
        parents = np.repeat(
            np.arange(len(self), dtype=np.int32), np.diff(np.searchsorted(cuts, self.offsets)) + 1
        )
        return type(self)(self.vocabulary, self.kinds, self.ids, offsets).without(cuts), parents

    def pieces(self) -> tuple[Self, np.ndarray]:
        """One row for each author of a `//@` chain."""
        return self.split_at(self.among({CHAIN}))

    def compact(self) -> Self:
        """The same rows over a sorted vocabulary with no unused entry, whatever order they were met in."""
        is_used = np.zeros(len(self.vocabulary), bool)
        is_used[self.ids] = True
        used = sorted(np.flatnonzero(is_used).tolist(), key=self.vocabulary.__getitem__)
        renumbered = np.zeros(len(self.vocabulary), np.int32)
        renumbered[used] = np.arange(len(used))
        ids = threads.joined(self.per_block(lambda block: renumbered.take(block.ids)))
        return type(self)(
            Vocabulary(map(self.vocabulary.__getitem__, used)), self.kinds[used], ids, self.offsets
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if parts and all(part.vocabulary is parts[0].vocabulary for part in parts):
            offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
            return cls(
                parts[0].vocabulary, parts[0].kinds, threads.joined([part.ids for part in parts]), offsets
            )
        numbers = numbering()
        mappings = [encode(part.vocabulary, numbers) for part in parts]
        kinds = np.full(len(numbers), Kind.OTHER, np.int8)
        offsets = offsets_of(np.concatenate([np.zeros(0, np.int64), *(part.lengths for part in parts)]))
        ids = np.empty(offsets[-1], np.int32)
        start = 0
        for part, mapping in zip(parts, mappings, strict=True):
            kinds[mapping] = np.minimum(kinds[mapping], part.kinds)  # an unused entry is of kind OTHER
            ids[start : start + len(part.ids)] = mapping.take(part.ids)
            start += len(part.ids)
        return cls(Vocabulary.of(numbers), kinds, ids, offsets)
