"""What the filter finds out about each piece. It marks and never erases, so one corpus serves every method."""

import numpy as np
import pyarrow as pa

from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.text.hashing import row_keys
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Kind, Tokens

SENTENCE_ENDS = frozenset(".!?;")
# A shorter sentence, such as "thank you", turns up in posts that have nothing to do with a test set.
FEWEST_TELLING_WORDS = 4


def mark(pieces: Pieces, pack: Pack) -> pa.Table:
    tokens = pieces.tokens
    dropping = pack.filter_words or pack.negators | pack.adversatives
    return pa.table(
        {
            "time": pieces.facts["time"],
            "key": row_keys(tokens),
            "is_empty": ~tokens.rows_with(tokens.kinds <= Kind.HASHTAG),
            "has_negation": tokens.rows_with(tokens.among(pack.negators & dropping)),
            "has_adversative": tokens.rows_with(tokens.among(pack.adversatives & dropping)),
        }
    )


def wording_keys(tokens: Tokens) -> np.ndarray:
    """Equal for rows with the same words, whatever their emoticons and punctuation; zero for no words."""
    return row_keys(tokens.only(tokens.kinds == Kind.WORD))


def sentence_keys(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The wording of every telling sentence, and the row that it is in."""
    sentences, rows = tokens.split_at(tokens.among(SENTENCE_ENDS))
    words = sentences.only(sentences.kinds == Kind.WORD)
    is_telling = words.lengths >= FEWEST_TELLING_WORDS
    return row_keys(words)[is_telling], rows[is_telling]


class Quarantine:
    """Recognises test sentences, as whole texts or inside longer ones, so that nothing is fitted on them."""

    def __init__(self, test: Tokens) -> None:
        pieces, _ = test.pieces()
        self._keys = np.setdiff1d(
            np.concatenate((wording_keys(pieces), sentence_keys(pieces)[0])), [np.uint64(0)]
        )

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """Which rows hold one."""
        found = np.zeros(len(tokens), bool)
        if len(self._keys):
            pieces, parents = tokens.pieces()
            keys, rows = sentence_keys(pieces)
            found[parents[np.isin(wording_keys(pieces), self._keys)]] = True
            found[parents[rows[np.isin(keys, self._keys)]]] = True
        return found
