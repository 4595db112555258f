"""Finds the words of a corpus, and a sample of the places where each is used."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from threading import Lock
from typing import Self

import numpy as np

from emolex_tasks.common import threads
from emolex_tasks.common.arrays import softmax
from emolex_tasks.corpus.counts import tally
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import Corpus
from emolex_tasks.methods.refined.learning.runs import LONGEST_RUN, RunFinder, Splitter, extended
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text import hashing
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Kind, Tokens

REACH = 3  # how many tokens on each side of a use are kept
_KEPT_BLOCKS = 64  # that stay in memory between the passes
_SLOTS = 2**24
_CONTEXT_BITS = 20


@dataclass(frozen=True)
class Uses:
    """A row per use. Tokens are ids in `Scanner.vocabulary`."""

    word: np.ndarray  # a hash of its tokens
    tokens: np.ndarray  # (use, LONGEST_RUN), padded with EDGE
    around: np.ndarray  # (use, 2 * REACH): the tokens before it, then those after it
    rest: np.ndarray  # (use, class): the starter's probabilities for the other words of its post
    emoticons: np.ndarray  # (use, emotion): the same for the post's emoticons; zeros if it has none
    length: np.ndarray  # of its post
    uses: np.ndarray  # of its word, in the whole corpus

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*threads.each(lambda x: getattr(self, x.name).take(rows, axis=0), fields(self)))

    @classmethod
    def gathered(cls, parts: list[dict[str, np.ndarray]], rows: np.ndarray) -> Self:
        """These rows of all the parts together. Each field leaves the parts as it is copied, to save memory."""
        return cls(*threads.each(lambda x: _joined(parts, x.name).take(rows, axis=0), fields(cls)))


def _joined(parts: list[dict[str, np.ndarray]], name: str) -> np.ndarray:
    return np.concatenate([part.pop(name) for part in parts])


class Scanner:
    """Reads a corpus to count its tokens and runs, and again to sample their uses."""

    def __init__(self, corpus: Corpus, starter: Scorer, p: Parameters) -> None:
        self.corpus, self.starter, self.p, self.pack = corpus, starter, p, starter.tokenizer.pack
        self.split = Splitter(corpus.vocabulary, self.pack, starter.tokenizer.dictionary)
        self.vocabulary = self.split.vocabulary
        self.keys = hashing.string_keys(self.vocabulary.vocabulary)
        finds_runs = not self.pack.spaced and p.uses("slang")
        self._runs = RunFinder(self.vocabulary, self.keys, self.pack) if finds_runs else None
        self._kept: dict[int, tuple[Tokens, np.ndarray]] = {}
        self._token_posts, self._lock = np.zeros(len(self.keys), np.int64), Lock()

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The uses of each token; and of each run, in a table in which a few runs share a slot."""
        tokens, runs = np.zeros(len(self.keys), np.int64), np.zeros(_SLOTS if self._runs else 0, np.int32)

        def count(number: int) -> None:
            ids = self._block(number)[0].ids
            own, slots = (
                tally(ids, len(self.keys)),
                [_slot(keys) for *_, keys in self._runs(ids)] if self._runs else [],
            )
            with self._lock:
                tokens[:] += own
                for each in slots:
                    np.add.at(runs, each, np.int32(1))

        threads.each(count, range(self.corpus.blocks))
        return tokens, runs

    @cached_property
    def vectors(self) -> np.ndarray:
        """The starter's weights for each token, zero for the rarest."""
        rows = np.flatnonzero((self.counts[0] > 1) & (self.vocabulary.kinds <= Kind.HASHTAG))
        vectors = np.zeros((len(self.keys), len(self.starter.bias)), np.float32)
        vectors[rows] = self.starter.vectors([self.vocabulary.vocabulary[i] for i in rows])
        return np.round(vectors * 32) / 32  # on a grid, sums are exact in any order

    def sample(self) -> Uses:
        """About `max_uses` uses of a word at most, picked by the keys of their posts, and sorted by word.

        Uses with the same two tokens on each side count once, so that copied posts and spam teach nothing.
        """
        counts, words, kinds = self.counts[0], self.vocabulary.vocabulary, self.vocabulary.kinds
        is_common = (counts >= self.p.min_count) & ~self.vocabulary.among(self.pack.function_words)
        is_word = is_common & np.isin(kinds, (Kind.WORD, Kind.HASHTAG))
        if not self.pack.spaced:
            numbers = np.flatnonzero(is_common & (kinds == Kind.OTHER))
            is_word[numbers] = [_is_digit_slang(words[i]) for i in numbers]
        most = self.p.max_uses
        while np.minimum(counts[is_word], most).sum() > self.p.max_sampled_uses and most > self.p.min_count:
            most = most * 3 // 4
        is_emoticon = (kinds == Kind.EMOTICON)[:, None]
        self._by_kind = self.vectors * ~is_emoticon, self.vectors * is_emoticon
        token_keys = self.keys * (kinds != Kind.OTHER)

        def sample_block(number: int) -> dict[str, np.ndarray]:
            uses, keys = self._sample(number, is_word, most)
            contexts = uses.word
            for column in range(REACH - 2, REACH + 2):
                contexts = hashing.scramble(contexts + token_keys.take(uses.around[:, column]))
            contexts = uses.word >> _CONTEXT_BITS << _CONTEXT_BITS | contexts >> (64 - _CONTEXT_BITS)
            return vars(uses) | {"context": contexts, "key": keys}

        parts = threads.each(sample_block, range(self.corpus.blocks))
        return Uses.gathered(parts, self._one_per_context(_joined(parts, "context"), _joined(parts, "key")))

    def _one_per_context(self, contexts: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The row with the lowest key in each context, for the words that have enough contexts."""
        order = np.argsort(contexts)
        contexts, keys = contexts.take(order), keys.take(order)
        starts, sizes = groups(contexts)
        is_first = keys == np.repeat(np.minimum.reduceat(keys, starts), sizes)
        _, sizes = groups(contexts[is_first] >> _CONTEXT_BITS)
        return order[is_first][np.repeat(sizes >= self.p.min_contexts, sizes)]

    def posts_with(self, runs: list[list[int]]) -> np.ndarray:
        """How many posts hold each of these runs of tokens. `sample` must have been called."""
        keys = np.array(
            [reduce(extended, self.keys[run, None])[0] for run in runs if len(run) > 1], np.uint64
        )
        keys, which = np.unique(keys, return_inverse=True)
        is_first, is_later = np.zeros((2, len(self.keys)), bool)
        for run in filter(lambda run: len(run) > 1, runs):
            is_first[run[0]] = is_later[run[1:]] = True

        def count(number: int) -> np.ndarray:
            posts, cells = self._block(number)[0], [np.zeros(0, np.int64)]
            ends = posts.positions_of(is_first)
            found = self.keys[posts.ids[ends]]
            for _ in range(max(map(len, runs)) - 1):
                goes_on = is_later[posts.ids[ends + 1]]
                ends = ends[goes_on] + 1
                found = extended(found[goes_on], self.keys[posts.ids[ends]])
                places = np.searchsorted(keys, found).clip(max=len(keys) - 1)
                is_run = keys[places] == found
                cells.append(posts.rows_at(ends[is_run]) * len(keys) + places[is_run])
            return np.bincount(np.unique(np.concatenate(cells)) % len(keys), minlength=len(keys))

        posts = self._token_posts[[run[0] for run in runs]]
        if len(keys):
            posts[[len(run) > 1 for run in runs]] = np.sum(
                threads.each(count, range(self.corpus.blocks)), axis=0
            )[which]
        return posts

    def _block(self, number: int) -> tuple[Tokens, np.ndarray]:
        if number in self._kept:
            posts, keys = self._kept[number]
        else:
            posts, keys = self.corpus.block(number)
            posts = self.split(posts)
            self._kept |= {number: (posts, keys)} if number < _KEPT_BLOCKS else {}
        return replace(posts), keys  # a copy, whose cached arrays are freed with it

    def _sample(self, number: int, is_word: np.ndarray, most: int) -> tuple[Uses, np.ndarray]:
        """A block's uses, and for each a key of its post and its place there."""
        (posts, post_keys), (counts, run_counts) = self._block(number), self.counts
        ids, rows = posts.ids, posts.rows
        draws = (hashing.scramble(post_keys ^ np.uint64(1)) / 2.0**64).astype(np.float32)
        draws[post_keys == 0] = 2**31  # beyond any word's chance
        chances = (is_word * most / np.maximum(counts, 1)).astype(np.float32)
        starts: np.ndarray = np.flatnonzero(draws.take(rows) < chances.take(ids))
        found = [(starts, np.ones(len(starts), int), self.keys[ids[starts]], counts[ids[starts]])]
        for length, starts, keys in self._runs(ids) if self._runs else ():
            assert self._runs
            uses = run_counts.take(_slot(keys))
            kept = np.flatnonzero((uses >= self.p.min_count) & (draws.take(rows.take(starts)) * uses < most))
            runs = ids.take(starts[kept] + np.arange(length)[:, None])
            kept = kept[self._runs.sticks(runs, uses[kept], counts, self.p)]
            found.append((starts[kept], np.full(len(kept), length), keys[kept], uses[kept]))
        starts, lengths, keys, uses = map(np.concatenate, zip(*found, strict=True))

        row, steps = rows.take(starts), np.arange(REACH, dtype=np.int32)
        starts, ends = starts.astype(np.int32)[:, None], (starts + lengths).astype(np.int32)[:, None]
        inside = starts + np.arange(LONGEST_RUN, dtype=np.int32)
        tokens = ids.take(np.where(inside < ends, inside, -1))
        first, last = posts.offsets.take(row)[:, None], posts.offsets.take(row + 1)[:, None] - 1
        before, after = starts - REACH + steps, ends + steps
        around = ids.take(np.hstack((np.where(before >= first, before, -1), np.minimum(after, last))))

        holds = presence(posts)
        holds.data[:] = 1
        with self._lock:
            self._token_posts += tally(holds.indices, len(self.keys))
        words, emoticons = (holds @ vectors for vectors in self._by_kind)
        rest = words.take(row, axis=0) - self.vectors.take(tokens[:, 0], axis=0)
        for column in range(1, LONGEST_RUN):
            own = np.flatnonzero(
                (tokens[:, column, None] != tokens[:, :column]).all(axis=1) & (lengths > column)
            )
            rest[own] -= self.vectors[tokens[own, column]]
        rest /= np.sqrt(np.diff(holds.indptr), dtype=np.float32).take(row)[:, None]
        shown = softmax(emoticons[:, :-1] / 2) * emoticons.any(axis=1, keepdims=True)
        sampled = Uses(
            keys,
            tokens,
            around,
            softmax(np.add(rest, self.starter.bias, dtype=np.float32, order="F")).astype(np.float16, "C"),
            shown.astype(np.float16).take(row, axis=0),
            posts.lengths.astype(np.int32).take(row),
            uses.astype(np.int32),
        )
        return sampled, post_keys.take(row) + (starts - first)[:, 0].astype(np.uint64)


def groups(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and size of each run of equal values."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])
    return starts, np.diff(starts, append=len(values))


def _slot(keys: np.ndarray) -> np.ndarray:
    return (keys & np.uint64(_SLOTS - 1)).astype(np.int32)


def _is_digit_slang(token: str) -> bool:
    """Such as 2333 or 666, in which one digit repeats."""
    return token.isdecimal() and token[-1] != "0" and token.endswith(token[-1] * 3)
