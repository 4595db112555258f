"""The part of speech that a word has where it stands. jieba's tag is the same everywhere, so neighbours decide."""

import numpy as np

from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Tokens, encode, numbering


def usages(tokens: Tokens, tags: dict[str, str], pack: Pack) -> tuple[list[str], np.ndarray]:
    """The names of the parts of speech, and each token's number among them."""
    names = numbering()
    used_as = encode([tags.get(token, "x")[0] for token in tokens.vocabulary], names)[tokens.ids]
    starts_row = np.zeros(len(tokens.ids) + 1, bool)
    starts_row[tokens.offsets] = True
    for step, markers in ((1, pack.pos_after), (-1, pack.pos_before)):
        for tag, words in markers.items():
            positions = np.flatnonzero(tokens.among(set(words.split()))[tokens.ids])
            used_as[positions[~starts_row[positions + (step > 0)]] + step] = names[tag]
    return list(names), used_as
