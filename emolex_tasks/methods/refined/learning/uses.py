"""Finds the words of a corpus, and a sample of the places where each is used.

In Chinese a word may be a run of tokens, since the segmenter cuts up the slang that it does not know.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from emolex_tasks.common import threads
from emolex_tasks.common.arrays import softmax
from emolex_tasks.corpus.counts import tally
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import Corpus
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text import hashing, slang
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Kind, Tokens, encode, numbering, offsets_of

REACH = 3  # how many tokens on each side of a use are kept
LONGEST_RUN = 4  # in tokens and in characters
EDGE = 0  # the id of the token that stands before and after each post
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
    key: np.ndarray  # of its post and its place there
    uses: np.ndarray  # of its word, in the whole corpus

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*threads.each(lambda x: getattr(self, x.name).take(rows, axis=0), fields(self)))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, x.name) for part in parts]) for x in fields(cls)))


class Scanner:
    """Reads a corpus twice: to count its tokens and runs, and to sample their uses."""

    def __init__(self, corpus: Corpus, starter: Scorer, p: Parameters) -> None:
        self.corpus, self.starter, self.p, self.pack = corpus, starter, p, starter.tokenizer.pack
        self._finds_runs = not self.pack.spaced and p.uses("slang")
        self._parts = _without_guesses(corpus.vocabulary, self.pack, starter.tokenizer.dictionary)
        self.vocabulary = Tokens.listing(self._parts.vocabulary, self._parts.kinds)
        self.keys = hashing.string_keys(self.vocabulary.vocabulary)

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The uses of each token; and of each run, in a table in which a few runs share a slot."""

        def count(number: int) -> tuple[np.ndarray, np.ndarray]:
            ids = self._block(number)[0].ids
            return tally(ids, len(self.keys)), np.concatenate([_slot(keys) for _, _, keys in self._runs(ids)])

        tokens, runs = np.zeros(len(self.keys), np.int64), np.zeros(_SLOTS * self._finds_runs, np.int32)
        for start in range(0, self.corpus.blocks, 8):
            for of_tokens, slots in threads.each(count, range(self.corpus.blocks)[start : start + 8]):
                tokens += of_tokens
                np.add.at(runs, slots, np.int32(1))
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
        counts, words = self.counts[0], self.vocabulary.vocabulary
        is_word = (counts >= self.p.min_count) & ~self.vocabulary.among(self.pack.function_words)
        is_word[is_word] = [
            _may_be_word(words[i], self.vocabulary.kinds[i], self.pack) for i in np.flatnonzero(is_word)
        ]
        most = self.p.max_uses
        while np.minimum(counts[is_word], most).sum() > self.p.max_sampled_uses and most > self.p.min_count:
            most = most * 3 // 4
        self.vectors  # noqa: B018 (cached before the threads need it)
        uses = Uses.concatenate(
            threads.each(lambda i: self._sample(i, is_word, most), range(self.corpus.blocks))
        )
        token_keys, contexts = self.keys * (self.vocabulary.kinds != Kind.OTHER), uses.word
        for column in range(REACH - 2, REACH + 2):
            contexts = hashing.scramble(contexts + token_keys.take(uses.around[:, column]))
        contexts = uses.word >> _CONTEXT_BITS << _CONTEXT_BITS | contexts >> (64 - _CONTEXT_BITS)
        order = np.argsort(contexts)
        starts, sizes = groups(contexts.take(order))
        keys = uses.key.take(order)
        order = order[keys == np.repeat(np.minimum.reduceat(keys, starts), sizes)]
        _, sizes = groups(uses.word.take(order))
        return uses.take(order[np.repeat(sizes >= self.p.min_contexts, sizes)])

    def posts_with(self, runs: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """How many posts hold each of these rows of `Uses.tokens`, whose `Uses.word` are `keys`."""
        order, is_first = np.argsort(keys), np.zeros(len(self.keys), bool)
        is_first[runs[:, 0]] = True

        def count(number: int) -> np.ndarray:
            posts = self._block(number)[0]
            starts = posts.positions_of(is_first)
            cells = []
            for _, at, found in [(1, starts, self.keys[posts.ids[starts]]), *self._runs(posts.ids, is_first)]:
                which = order[np.searchsorted(keys[order], found).clip(max=len(keys) - 1)]
                cells.append((posts.rows_at(at) * len(keys) + which)[keys[which] == found])
            return np.bincount(np.unique(np.concatenate(cells)) % len(keys), minlength=len(keys))

        return (
            np.sum(threads.each(count, range(self.corpus.blocks)), axis=0) if len(keys) else np.zeros(0, int)
        )

    def _block(self, number: int) -> tuple[Tokens, np.ndarray]:
        """A block's posts with an `EDGE` after each, and their keys."""
        posts, keys = self.corpus.block(number)
        end = len(self._parts) - 1
        ids = np.insert(posts.ids, posts.offsets[1:], end)
        cut = self._parts.take(ids)
        return Tokens(
            cut.vocabulary, cut.kinds, cut.ids, cut.offsets[posts.offsets + np.arange(len(posts) + 1)]
        ), keys

    @cached_property
    def _run_rules(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per token: its characters (too many if it cannot be in a run), and whether it may start and end one."""
        pack, words = self.pack, self.vocabulary.vocabulary
        sizes = np.fromiter(map(len, words), np.int64, len(words)).clip(max=LONGEST_RUN).astype(np.int8)
        firsts = np.array(words, "U1")
        is_part = (self.vocabulary.kinds == Kind.WORD) & ~self.vocabulary.among(
            pack.negators | pack.adversatives
        )
        is_part &= (sizes == 1) | (slang.is_han(firsts) & ~self.vocabulary.among(pack.stop_words))
        sizes[~is_part] = LONGEST_RUN
        return (
            sizes,
            ~self.vocabulary.among(set(pack.never_first)),
            ~self.vocabulary.among(set(pack.never_last)),
        )

    def _runs(
        self, ids: np.ndarray, is_first: np.ndarray | bool = True
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each length, the starts and keys of the runs that may be a word."""
        if not self._finds_runs:
            yield 2, np.zeros(0, int), np.zeros(0, np.uint64)
            return
        sizes, may_start, may_end = self._run_rules
        starts = np.flatnonzero(((sizes < LONGEST_RUN) & may_start & is_first).take(ids))
        keys, size = self.keys.take(ids.take(starts)), sizes.take(ids.take(starts))
        for length in range(2, LONGEST_RUN + 1):
            last = ids.take(starts + length - 1)
            size = size + sizes.take(last)
            fits = np.flatnonzero(size <= LONGEST_RUN)
            starts, size, last = starts.take(fits), size.take(fits), last.take(fits)
            keys = hashing.scramble(keys.take(fits)) + self.keys.take(last)
            # Two words of two characters are a phrase, which scores well enough word by word.
            ends = np.flatnonzero(may_end.take(last) & ((sizes.take(last) == 1) | (size != 2 * length)))
            yield length, starts.take(ends), keys.take(ends)

    def _sample(self, number: int, is_word: np.ndarray, most: int) -> Uses:
        (posts, post_keys), (counts, run_counts) = self._block(number), self.counts
        ids, rows, shares = posts.ids, posts.rows, counts / counts.sum()
        draws = (hashing.scramble(post_keys ^ np.uint64(1)) / 2.0**64).astype(np.float32)
        draws[post_keys == 0] = 2**31  # beyond any word's chance
        chances = (is_word * most / np.maximum(counts, 1)).astype(np.float32)
        starts: np.ndarray = np.flatnonzero(draws.take(rows) < chances.take(ids))
        found = [(starts, np.ones(len(starts), int), self.keys[ids[starts]], counts[ids[starts]])]
        for length, starts, keys in self._runs(ids):
            uses = run_counts.take(_slot(keys))
            kept = np.flatnonzero((uses >= self.p.min_count) & (draws.take(rows.take(starts)) * uses < most))
            expected = counts.sum() * np.prod([shares[ids[starts[kept] + i]] for i in range(length)], axis=0)
            kept = kept[uses[kept] >= self.p.min_run_lift ** (length - 1) * expected]
            found.append((starts[kept], np.full(len(kept), length), keys[kept], uses[kept]))
        starts, lengths, keys, uses = map(np.concatenate, zip(*found, strict=True))

        row, steps = rows.take(starts), np.arange(REACH, dtype=np.int32)
        starts, ends = starts.astype(np.int32)[:, None], (starts + lengths).astype(np.int32)[:, None]
        inside = starts + np.arange(LONGEST_RUN, dtype=np.int32)
        tokens = ids.take(np.where(inside < ends, inside, -1))
        first, last = posts.offsets.take(row)[:, None], posts.offsets.take(row + 1)[:, None] - 1
        before, after = starts - REACH + steps, ends + steps
        around = ids.take(np.hstack((np.where(before >= first, before, -1), np.minimum(after, last))))

        holds, is_emoticon = presence(posts).sign(), (posts.kinds == Kind.EMOTICON)[:, None]
        words, emoticons = (holds @ (self.vectors * kind) for kind in (~is_emoticon, is_emoticon))
        rest = words.take(row, axis=0) - self.vectors.take(tokens[:, 0], axis=0)
        for column in range(1, LONGEST_RUN):
            own = np.flatnonzero(
                (tokens[:, column, None] != tokens[:, :column]).all(axis=1) & (lengths > column)
            )
            rest[own] -= self.vectors[tokens[own, column]]
        rest /= np.sqrt(np.diff(holds.indptr), dtype=np.float32).take(row)[:, None]
        shown = softmax(emoticons[:, :-1] / 2) * emoticons.any(axis=1, keepdims=True)
        return Uses(
            keys,
            tokens,
            around,
            softmax(rest + self.starter.bias.astype(np.float32)).astype(np.float16),
            shown.astype(np.float16).take(row, axis=0),
            posts.lengths.astype(np.int32).take(row),
            post_keys.take(row) + (starts - first)[:, 0].astype(np.uint64),
            uses.astype(np.int32),
        )


def groups(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and size of each run of equal values."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])
    return starts, np.diff(starts, append=len(values))


def _slot(keys: np.ndarray) -> np.ndarray:
    return (keys % np.uint64(_SLOTS)).astype(np.int32)


def _may_be_word(token: str, kind: int, pack: Pack) -> bool:
    """Also digit slang such as 2333 or 666, in which one digit repeats."""
    if kind == Kind.OTHER:
        return not pack.spaced and token.isdecimal() and token[-1] != "0" and token.endswith(token[-1] * 3)
    return kind in (Kind.WORD, Kind.HASHTAG)


def _without_guesses(tokens: Tokens, pack: Pack, dictionary: frozenset[str]) -> Tokens:
    """A row per entry, and a last one for `EDGE`. A word that the segmenter only guessed becomes its characters.

    The guess depends on the neighbours, so the uses of one new word would be spread over many tokens.
    """
    words = tokens.vocabulary
    is_guess = np.zeros(len(words), bool)
    if not pack.spaced:
        rows = np.flatnonzero((tokens.kinds == Kind.WORD) & ~tokens.among(pack.words | dictionary))
        is_guess[rows] = slang.is_guessed([words[i] for i in rows.tolist()])
    guesses, numbers = [words[i] for i in np.flatnonzero(is_guess).tolist()], numbering([""])
    kept = encode([words[i] for i in np.flatnonzero(~is_guess).tolist()], numbers)
    lengths = np.ones(len(words) + 1, np.int64)
    lengths[:-1][is_guess] = list(map(len, guesses))
    offsets = offsets_of(lengths)
    ids, is_character = np.full(offsets[-1], EDGE, np.int32), np.repeat(np.append(is_guess, False), lengths)
    ids[offsets[:-2][~is_guess]], ids[is_character] = kept, encode("".join(guesses), numbers)
    kinds = np.full(len(numbers), Kind.WORD, np.int8)
    kinds[kept], kinds[EDGE] = tokens.kinds[~is_guess], Kind.PUNCTUATION
    return Tokens(list(numbers), kinds, ids, offsets)
