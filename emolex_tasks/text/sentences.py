"""Cuts long texts into sentences. Weights are fitted to posts, and in an essay they would add up without limit."""

import numpy as np

from emolex_tasks.text.tokens import Kind, Tokens, offsets_of

ENDS = frozenset((".", "!", "?", "...", ";"))
# A text is long if it has more tokens than the longest post, or many sentences and more than the short limit.
LONGEST_POST, SHORT_POST, MANY_SENTENCES = 100, 30, 5
LONGEST_SENTENCE = 50  # a run of more tokens with no full stop is cut into equal parts


def sentences(tokens: Tokens) -> tuple[Tokens, np.ndarray]:
    """The same tokens with a row for each sentence of a long text, and the number of rows that each text has.

    Punctuation and emoticons stay with the sentence before them.
    """
    ends = tokens.positions_of(tokens.among(ENDS))
    is_word = np.append(np.isin(tokens.kinds, (Kind.WORD, Kind.HASHTAG)).take(tokens.ids), True)
    words = np.flatnonzero(is_word)
    starts = words[np.searchsorted(words, ends)]
    starts = starts[(starts < tokens.offsets[tokens.rows[ends] + 1]) & (np.diff(starts, prepend=-1) > 0)]
    counts = 1 + np.bincount(tokens.rows[starts], minlength=len(tokens))
    is_long = tokens.lengths > np.where(counts >= MANY_SENTENCES, SHORT_POST, LONGEST_POST)
    counts[~is_long] = 1
    if not is_long.any():
        return tokens, counts
    lengths = np.diff(np.sort(np.concatenate((tokens.offsets, starts[is_long[tokens.rows[starts]]]))))
    parts = np.where(np.repeat(is_long, counts), -(-lengths // LONGEST_SENTENCE), 1)
    numbers = np.arange(parts.sum()) - np.repeat(offsets_of(parts)[:-1], parts)
    offsets = offsets_of((np.repeat(lengths, parts) + numbers) // np.repeat(parts, parts))
    rows = np.diff(offsets_of(parts)[offsets_of(counts)])
    return Tokens(tokens.vocabulary, tokens.kinds, tokens.ids, offsets), rows
