"""Two neighbouring tokens as one term, written `好 + 烦`. Only labelled sentences give pairs a weight."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from emolex_tasks.text import clauses
from emolex_tasks.text.constructions import DENIED, SILENT
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Kind, Tokens, encode, numbering

JOIN = " + "
_SIEVE_SIZE = 2**20


def _starts(tokens: Tokens, roles: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """Where a pair of usable entries begins. "Very + happy" must not count after a "not"."""
    starts = is_usable.take(tokens.ids)
    starts[:-1] &= starts[1:] & (roles[1:] & SILENT == 0)
    starts &= roles & DENIED == 0
    starts[tokens.offsets[1:][tokens.lengths > 0] - 1] = False
    return starts


def common_pairs(tokens: Tokens, pack: Pack, fewest: int) -> list[str]:
    positions = np.flatnonzero(_starts(tokens, clauses.roles(tokens, pack), tokens.kinds != Kind.EMOTICON))
    codes = tokens.ids[positions].astype(np.int64) << 32 | tokens.ids[positions + 1]
    distinct, counts = np.unique(codes, return_counts=True)
    words = tokens.vocabulary
    return sorted(
        words[code >> 32] + JOIN + words[code & 0xFFFFFFFF] for code in distinct[counts >= fewest].tolist()
    )


class PairFinder:
    """Finds the pairs among `terms` in texts."""

    def __init__(self, terms: Sequence[str], pack: Pack) -> None:
        self._pack, self._width = pack, len(terms)
        columns = [i for i, term in enumerate(terms) if JOIN in term]
        numbers = numbering()
        halves = encode([half for i in columns for half in terms[i].split(JOIN, 1)], numbers)
        self._numbers = dict(numbers)
        cells = (np.array(columns, np.int32) + 1, (halves[::2], halves[1::2]))
        self._columns = sparse.csr_array(cells, shape=(len(numbers), len(numbers)))
        # Most neighbours are no pair, which this tells far sooner than a search of the matrix.
        self._sieve = np.zeros(_SIEVE_SIZE, bool)
        self._sieve[self._sieve_places(halves[::2], halves[1::2])] = True

    def _sieve_places(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left * (len(self._numbers) | 1) + right) & (_SIEVE_SIZE - 1)

    def __call__(self, tokens: Tokens, roles: np.ndarray | None = None) -> sparse.csr_array:
        """(text, term): 1 where the text has that pair."""
        if not self._numbers:
            return sparse.csr_array((len(tokens), self._width), dtype=np.float32)
        roles = clauses.roles(tokens, self._pack) if roles is None else roles
        numbers = tokens.renumbering(self._numbers)
        halves = numbers.take(tokens.ids)
        is_likely = self._sieve.take(self._sieve_places(halves[:-1], halves[1:]))
        positions = np.flatnonzero(_starts(tokens, roles, numbers >= 0)[:-1] & is_likely)
        found = self._columns[halves[positions], halves[positions + 1]] if len(positions) else positions
        offsets = np.searchsorted(positions[found > 0], tokens.offsets).astype(np.int32)
        cells = (np.ones(offsets[-1], np.float32), found[found > 0] - 1, offsets)
        matrix = sparse.csr_array(cells, shape=(len(tokens), self._width))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix
