"""Which words a negator reaches, and which are not the point of a post."""

import numpy as np

from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import CHAIN, Kind, Tokens


def negated(tokens: Tokens, pack: Pack) -> np.ndarray:
    """Per token: whether it is one of the few words that follow a negator, or precede a trailing one."""
    is_negator = tokens.among(pack.negators)
    passes = (tokens.kinds == Kind.WORD) & ~is_negator & ~tokens.among(pack.adversatives)
    # A sentinel past the end lets the last row stop like any other.
    reachable = np.append(passes.take(tokens.ids), False)
    reachable[tokens.offsets] = False
    result = np.zeros(len(tokens.ids), bool)
    front = tokens.positions_of(is_negator)
    for _ in range(pack.negation_scope):
        front = front[reachable[front + 1]] + 1
        result[front] = True
    if pack.trailing_scope:
        reachable = np.append(passes.take(tokens.ids), False)
        reachable[tokens.offsets - 1] = False
        back = np.flatnonzero(tokens.among(pack.trailing_negators)[tokens.ids])
        for _ in range(pack.trailing_scope):
            back = back[reachable[back - 1]] - 1
            result[back] = True
    return result


def aside(tokens: Tokens, pack: Pack) -> np.ndarray:
    """Per token: whether it comes before a "but", or is quoted after the author's own words."""
    edges = np.zeros(len(tokens.ids) + 1, np.int8)
    starts, ends = tokens.offsets[:-1], tokens.offsets[1:]

    chains = tokens.positions_of(tokens.among({CHAIN}))
    chains = chains[chains > starts[tokens.rows_at(chains)]]
    quoted_from = ends.copy()
    np.minimum.at(quoted_from, tokens.rows_at(chains), chains)

    turns = tokens.positions_of(tokens.among(pack.adversatives))
    turns = turns[turns < quoted_from[tokens.rows_at(turns)]]
    main_from = starts.copy()
    np.maximum.at(main_from, tokens.rows_at(turns), turns)

    has_main = main_from < quoted_from
    edges[main_from[has_main]] += 1
    edges[quoted_from[has_main]] -= 1
    return np.cumsum(edges[:-1], dtype=np.int8) == 0
