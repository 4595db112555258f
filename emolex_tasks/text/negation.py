"""Which words a negator reaches, and which come after a "but"."""

import numpy as np

from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Kind, Tokens


def negated(tokens: Tokens, pack: Pack) -> np.ndarray:
    """Per token: whether it is one of the few words that follow a negator within its clause."""
    is_negator = tokens.among(pack.negators)
    passes = (tokens.kinds == Kind.WORD) & ~is_negator & ~tokens.among(pack.adversatives)
    # A sentinel past the end lets the last row stop like any other.
    reachable = np.append(passes[tokens.ids], False)
    reachable[tokens.offsets] = False
    result = np.zeros(len(tokens.ids), bool)
    front = np.flatnonzero(is_negator[tokens.ids])
    for _ in range(pack.negation_scope):
        front = front[reachable[front + 1]] + 1
        result[front] = True
    return result


def before_adversative(tokens: Tokens, pack: Pack) -> np.ndarray:
    """Per token: whether a "but" comes later in its row."""
    turns = np.flatnonzero(tokens.among(pack.adversatives)[tokens.ids])
    last_turn = np.zeros(len(tokens), np.int64)
    np.maximum.at(last_turn, tokens.rows[turns], turns)
    return np.arange(len(tokens.ids)) < last_turn[tokens.rows]
