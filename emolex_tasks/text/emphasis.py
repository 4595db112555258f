"""Signs that a text is stressed: degree words, capitals, repetition and exclamation marks."""

from collections.abc import Sequence

import numpy as np

from emolex_tasks.text.cleaning import as_lines
from emolex_tasks.text.constructions import DENIED, load_constructions
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points
from emolex_tasks.text.tokens import Kind, Tokens

EXCLAMATION = 0.5  # of a degree word's stress
LONGEST_ACRONYM = 4
_IS_CAPITAL = np.array([chr(code).isupper() for code in range(0x530)])  # Latin, Greek and Cyrillic
_IS_IN_NAME = np.array([chr(code).isalnum() or chr(code) in "@/_[<" for code in range(0x531)])


def typed_stress(texts: Sequence[str], pack: Pack) -> np.ndarray:
    """Per text, what folding and spelling remove: its stretched letters and its words in capitals."""
    text = as_lines(texts)
    codes = code_points(text)
    is_same = codes[1:] == codes[:-1]
    triples = np.flatnonzero(is_same[1:] & is_same[:-1])
    firsts = triples[np.diff(triples, prepend=-2) > 1].tolist()
    places = [i for i in firsts if text[i].isalpha() and text[i : i + 4].lower() != "www."]
    if pack.spaced:
        places += _shouted(text, codes, pack)
    return np.bincount(np.searchsorted(np.flatnonzero(codes == ord("\n")), places), minlength=len(texts))


def _shouted(text: str, codes: np.ndarray, pack: Pack) -> list[int]:
    """Where each word in capitals starts. A short one that the pack does not list is taken for an acronym."""
    starts, ends = (
        np.flatnonzero(np.diff(_IS_CAPITAL.take(codes, mode="clip"), prepend=False)).reshape(-1, 2).T
    )
    is_word = (ends - starts > 1) & ~_IS_IN_NAME.take(codes[np.stack((starts - 1, ends))], mode="clip").any(
        axis=0
    )
    return [
        start
        for start, end in zip(starts[is_word].tolist(), ends[is_word].tolist(), strict=True)
        if end - start > LONGEST_ACRONYM
        or ((word := text[start:end].lower()) in pack.known_words and word != "rt")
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
