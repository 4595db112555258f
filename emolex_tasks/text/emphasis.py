"""Signs that a text is stressed: degree words, capitals, repetition and exclamation marks."""

from collections.abc import Sequence

import numpy as np

from emolex_tasks.text.constructions import DENIED, load_constructions
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points
from emolex_tasks.text.tokens import Kind, Tokens

EXCLAMATION = 0.5  # of a degree word's stress
LONGEST_ACRONYM = 4


def typed_stress(texts: Sequence[str], pack: Pack) -> np.ndarray:
    """Per text, what folding and spelling remove: its stretched letters and its words in capitals."""
    text = "\n".join([*texts, ""])
    codes = code_points(text)
    is_same = codes[1:] == codes[:-1]
    triples = np.flatnonzero(is_same[1:] & is_same[:-1])
    firsts = triples[np.diff(triples, prepend=-2) > 1].tolist()
    places = [i for i in firsts if text[i].isalpha() and text[i : i + 4].lower() != "www."]
    if pack.spaced:
        places += _shouted(text, codes, pack)
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    return np.bincount(np.searchsorted(ends, places, side="right"), minlength=len(texts))


_IS_CAPITAL = np.array([chr(code).isupper() for code in range(0x530)])  # Latin, Greek and Cyrillic


def _shouted(text: str, codes: np.ndarray, pack: Pack) -> list[int]:
    """Where each word in capitals starts. A short one that the pack does not list is taken for an acronym."""
    runs = np.flatnonzero(np.diff(_IS_CAPITAL.take(codes, mode="clip"), prepend=False)).reshape(-1, 2)
    return [
        start
        for start, end in runs[runs[:, 1] - runs[:, 0] > 1].tolist()
        if not (text[start - 1].isalnum() or text[start - 1] in "@/_[<" or text[end].isalnum())
        and (
            end - start > LONGEST_ACRONYM
            or (text[start:end].lower() in pack.known_words and text[start:end] != "RT")
        )
    ]


def worded_stress(tokens: Tokens, pack: Pack, roles: np.ndarray) -> np.ndarray:
    """Per text: degree words, exclamation marks and repeated tokens, less the words that tone down."""
    sets = load_constructions(pack.lang).sets
    weights = (
        tokens.among(sets["booster"]) + EXCLAMATION * tokens.among({"!"}) - tokens.among(sets["dampener"])
    )
    places = tokens.positions_of(weights != 0)
    places = places[roles[places] & DENIED == 0]  # "not very" stresses nothing
    stress = np.bincount(tokens.rows[places], weights[tokens.ids[places]], len(tokens))
    repeats = np.flatnonzero(tokens.ids[1:] == tokens.ids[:-1])
    repeats = repeats[tokens.rows[repeats] == tokens.rows[repeats + 1]]
    repeats = repeats[tokens.kinds[tokens.ids[repeats]] <= Kind.EMOTICON]
    return stress + np.bincount(tokens.rows[repeats], minlength=len(tokens))
