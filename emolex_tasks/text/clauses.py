"""Which words a negator reaches, and which are not the point of a post."""

import numpy as np

from emolex_tasks.text.constructions import (
    AFFIRMED,
    ASIDE,
    DENIED,
    NEGATED,
    NO_FEELINGS,
    SILENT,
    Feelings,
    load_constructions,
)
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import CHAIN, Kind, Tokens, offsets_of

# A tag of one word, such as #开心#, is the author's own comment. So is a short one that stands alone.
TOPIC_TOKENS, SHORTEST_HEADLINE = range(2, 41), 4


def roles(tokens: Tokens, pack: Pack, feelings: Feelings = NO_FEELINGS) -> np.ndarray:
    """Per token, the bits `NEGATED`, `SILENT` and `ASIDE`. A silent token adds nothing and negates nothing."""
    constructions = load_constructions(pack.lang)
    found = constructions(tokens, feelings)
    for opening, closing in constructions.topics:
        found[_enclosed(tokens, opening, closing)] |= SILENT
    is_negator = tokens.among(pack.negators)
    passes = (tokens.kinds == Kind.WORD) & ~is_negator & ~tokens.among(pack.adversatives)
    is_start = np.zeros(len(tokens.ids) + 1, bool)
    is_start[tokens.offsets] = True
    for negators, scope, step in (
        (is_negator, pack.negation_scope, 1),
        (tokens.among(pack.trailing_negators), pack.trailing_scope, -1),
    ):
        front = tokens.positions_of(negators) if scope else np.zeros(0, int)
        front = front[found[front] & SILENT == 0]
        for _ in range(scope):
            front = front[~is_start[front + (step > 0)]] + step
            front = front[passes[tokens.ids[front]] & (found[front] & (SILENT | AFFIRMED) == 0)]
            found[front] |= NEGATED
    return found | aside(tokens, pack).view(np.int8) * ASIDE


def negated(tokens: Tokens, pack: Pack) -> np.ndarray:
    """Per token: whether it does not mean what it says, being negated or silent."""
    return roles(tokens, pack) & DENIED != 0


def has_own_text(tokens: Tokens) -> np.ndarray:
    """Per row: whether anything but commas and full stops comes before the first quoted author."""
    is_chain = tokens.among({CHAIN})
    is_telling = (tokens.kinds != Kind.PUNCTUATION) | tokens.among({"?", "!"}) | is_chain
    places = np.append(tokens.positions_of(is_telling), len(tokens.ids))
    firsts = places[np.searchsorted(places, tokens.offsets[:-1])]
    has_text = firsts < tokens.offsets[1:]
    has_text[has_text] = ~is_chain[tokens.ids[firsts[has_text]]]
    return has_text


def _enclosed(tokens: Tokens, opening: str, closing: str) -> np.ndarray:
    """The positions of the topics between these marks, with the marks."""
    if closing not in tokens.numbers:
        return np.zeros(0, int)
    marks = tokens.positions_of(tokens.among({opening, closing}))
    rows, is_closing = tokens.rows_at(marks), tokens.ids[marks] == tokens.numbers[closing]
    if opening == closing:
        is_closing = (np.arange(len(marks)) - np.searchsorted(rows, rows)) % 2 == 1
    inside = np.diff(marks) - 1
    is_topic = ~is_closing[:-1] & is_closing[1:] & (rows[:-1] == rows[1:])
    is_topic &= (inside >= TOPIC_TOKENS.start) & (inside < TOPIC_TOKENS.stop)
    if (is_short := is_topic & (inside < SHORTEST_HEADLINE)).any():
        words = tokens.row_sums((tokens.kinds == Kind.WORD).take(tokens.ids))
        tagged = np.bincount(rows[1:][is_topic], inside[is_topic], len(tokens))
        is_topic &= ~is_short | (words > tagged)[rows[1:]]
    lengths = inside[is_topic] + 2
    return np.repeat(marks[:-1][is_topic] - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())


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
