"""Runs of Chinese tokens that may be one word, since the segmenter cuts up the slang that it does not know."""

from collections.abc import Iterator

import numpy as np

from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text import hashing, slang
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Kind, Tokens, encode, numbering, offsets_of

LONGEST_RUN = 4  # in tokens and in characters
EDGE = 0  # the id of the token that ends each post


class Splitter:
    """Splits the words that the segmenter only guessed into their characters, and ends each post with `EDGE`.

    A guess depends on the neighbours, so the uses of one new word would otherwise be spread over many tokens.
    """

    def __init__(self, tokens: Tokens, pack: Pack, dictionary: frozenset[str]) -> None:
        words, self._is_guess = tokens.vocabulary, np.zeros(len(tokens.vocabulary), bool)
        if not pack.spaced:
            rows = np.flatnonzero((tokens.kinds == Kind.WORD) & ~tokens.among(pack.words | dictionary))
            self._is_guess[rows] = slang.is_guessed([words[i] for i in rows.tolist()])
        guesses, numbers = [words[i] for i in np.flatnonzero(self._is_guess).tolist()], numbering([""])
        self._first = np.zeros(len(words), np.int32)
        self._first[~self._is_guess] = encode(
            [words[i] for i in np.flatnonzero(~self._is_guess).tolist()], numbers
        )
        self._first[self._is_guess] = encode([word[0] for word in guesses], numbers)
        others, lengths = (
            encode("".join(word[1:] for word in guesses), numbers),
            np.zeros(len(words), np.int64),
        )
        lengths[self._is_guess] = [len(word) - 1 for word in guesses]
        kinds = np.full(len(numbers), Kind.WORD, np.int8)
        kinds[self._first[~self._is_guess]], kinds[EDGE] = tokens.kinds[~self._is_guess], Kind.PUNCTUATION
        self._others = Tokens(
            list(numbers), kinds, others, offsets_of(lengths)
        )  # a row per entry of `tokens`
        self.vocabulary = Tokens.listing(self._others.vocabulary, kinds)

    def __call__(self, posts: Tokens) -> Tokens:
        guesses = posts.positions_of(self._is_guess)
        others = self._others.take(posts.ids[guesses])
        places = np.append(np.repeat(guesses + 1, others.lengths), posts.offsets[1:])
        ids = np.insert(self._first.take(posts.ids), places, np.pad(others.ids, (0, len(posts))))
        added = others.offsets[np.searchsorted(guesses, posts.offsets)] + np.arange(len(posts) + 1)
        return Tokens(self.vocabulary.vocabulary, self.vocabulary.kinds, ids, posts.offsets + added)


class RunFinder:
    def __init__(self, vocabulary: Tokens, keys: np.ndarray, pack: Pack) -> None:
        words, self._keys = vocabulary.vocabulary, keys
        self._is_stop = vocabulary.among(pack.stop_words)
        sizes = np.fromiter(map(len, words), np.int64, len(words)).clip(max=LONGEST_RUN).astype(np.int8)
        is_part = (vocabulary.kinds == Kind.WORD) & ~vocabulary.among(pack.negators | pack.adversatives)
        is_part &= (sizes == 1) | (slang.is_han(np.array(words, "U1")) & ~self._is_stop)
        self._sizes = np.where(is_part, sizes, np.int8(LONGEST_RUN))  # too long for any run
        self._may_start = (self._sizes < LONGEST_RUN) & ~vocabulary.among(set(pack.never_first))
        self._may_end = ~vocabulary.among(set(pack.never_last))

    def __call__(self, ids: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each length, the starts and keys of the runs that have the form of a word."""
        sizes = self._sizes.take(ids)
        starts = np.flatnonzero(self._may_start.take(ids[:-1]) & (sizes[:-1] + sizes[1:] <= LONGEST_RUN))
        keys, size = self._keys.take(ids.take(starts)), sizes.take(starts)
        for length in range(2, LONGEST_RUN + 1):
            size = size + sizes.take(starts + length - 1)
            fits = np.flatnonzero(size <= LONGEST_RUN)
            starts, size = starts.take(fits), size.take(fits)
            last = ids.take(starts + length - 1)
            keys = extended(keys.take(fits), self._keys.take(last))
            # Two words of two characters are a phrase, which scores well enough word by word.
            ends = np.flatnonzero(
                self._may_end.take(last) & ((self._sizes.take(last) == 1) | (size != 2 * length))
            )
            yield length, starts.take(ends), keys.take(ends)

    def sticks(self, runs: np.ndarray, uses: np.ndarray, counts: np.ndarray, p: Parameters) -> np.ndarray:
        """Which (token, run) columns meet more often than by chance, and are no loose phrase."""
        own, total = counts.take(runs).astype(np.float32), np.float32(counts.sum())
        is_tight = uses >= p.min_run_cohesion * own
        is_loose = (~is_tight & (self._sizes.take(runs) > 1)).any(axis=0)
        is_loose |= self._is_stop.take(runs).any(axis=0) & ~is_tight.any(axis=0)
        return ~is_loose & (uses >= p.min_run_lift ** (len(runs) - 1) * total * (own / total).prod(axis=0))


def extended(keys: np.ndarray, next_keys: np.ndarray) -> np.ndarray:
    """The keys of runs, each with one more token."""
    return hashing.scramble(keys) + next_keys
