"""Cutting and spelling for the languages in which spaces part the words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import product

import numpy as np

from emolex_tasks.common import arrow
from emolex_tasks.text.chunks import TEXTS_WORTH_CHUNKS, chunks_of, expanded
from emolex_tasks.text.emoticons import EMOJI_TAIL, PICTOGRAPHS
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points, lines_at
from emolex_tasks.text.tokens import Kind, Tokens, encode

_EYES = r"[:;=]-?"
_LEADING = r"(?<![^ ])"
_FINAL = r"(?![^ .,!?])"
# Each ASCII face's one spelling, and the ways of typing it. The first that matches wins.
FACES = {
    ">:(": r">:-?[(/o]+|:-?@" + _FINAL,
    ":'(": r""":['",_]-?\(+|;-;|;_+;|t_+t\b""",
    ":')": r":'-?(?:\)+|d\b)",
    ";)": r";-?(?:\)+|d\b)",
    ":)": rf"[:=]-?\)+|:\]|{_LEADING}\(-?[:;=]{_FINAL}",
    ":(": rf"{_EYES}\(+(?!\w)|:-?\[{_FINAL}|:c\b|{_LEADING}\)-?:{_FINAL}",
    ":D": r"[:=]-?d+\b",
    ":P": rf"{_EYES}p+\b",
    ":O": r":-?o+\b|o[._]+o\b",
    ":/": rf"[:=]-?[/\\|]+{_FINAL}|:-?s\b",
    ":*": rf"{_EYES}\*+{_FINAL}",
    ":3": rf"(?<!\d):3+{_FINAL}",
    "xD": r"x+d+\b",
    "<3": r"<3+(?![\w%]|[.,]\d)",
    "</3": r"</3+\b",
    "^^": r"\^[-_.]*\^",
    "*-*": r"\*[-_.]+\*",
    "-_-": r"-[_.]+-",
    ">_<": r">[_.]+<",
    ")))": r"\){2,}",
    "(((": r"\({2,}(?!\w)",
}
_FACE = re.compile("|".join(f"({pattern})" for pattern in FACES.values()), re.IGNORECASE)
_FACE_NAMES = list(FACES)

# `\w` leaves out the vowel signs and accents that Indic, Thai, Hebrew and Arabic words are written with.
_LETTER = (
    r"[\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u0eb1-\u0ecd"
    r"\u102b-\u103e\u17b4-\u17d3]"
)
_GLUE = "\x04"  # holds a dictionary phrase together; folding has removed it from the text itself
_TOKEN = re.compile(
    rf"[ ']*+([^\Wxot]{_LETTER}*|\n|{_GLUE}[^ ]+|#{_LETTER}+|[{PICTOGRAPHS}]{EMOJI_TAIL}|\.+|"
    rf"{'|'.join(FACES.values())}|{_LETTER}+|[^ '_])"
)
_RUN = re.compile(r"([^\W\d])\1{2,}")
_LAUGH = re.compile(r"([^\W\d]{2})\1{2,}.?")
_REPEAT = re.compile(r"(..?)\1\1")
_MOST_RUNS = 4
_SHORTEST_UNACCENTED = 5  # shorter words too often differ by the accent alone


def _raw_tokens(text: str, numbers: defaultdict[str, int]) -> Tokens:
    ids = encode(_TOKEN.findall(text.replace("\n", " \n ")), numbers)
    ends = np.flatnonzero(ids == numbers["\n"])
    return Tokens([], np.zeros(0, np.int8), ids, np.append(0, ends + 1)).without(ends)


class Spacing:
    def __init__(self, pack: Pack, dictionary: Iterable[str]) -> None:
        self.pack = pack
        self._rewrites = [(re.compile(pattern), replacement) for pattern, replacement in pack.rewrites]
        self._phrases = {self._rewritten(word): word for word in dictionary if not word.isalnum()}
        longest_first = sorted(filter(None, self._phrases), key=lambda phrase: (-len(phrase), phrase))
        self._phrase = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
        self.has_spaced_phrases = any(" " in phrase for phrase in self._phrases)
        self._signals = {f"#{word}" for word in pack.emotion_hashtags}

    def cut(self, text: str, numbers: defaultdict[str, int]) -> Tokens:
        """The `numbers` of a cleaned text's raw tokens, a row for each line."""
        text = self._rewritten(text)
        if any(self._phrases):
            text = self._phrase.sub(lambda x: f" {_GLUE}{self._phrases[x[0]].replace(' ', _GLUE)} ", text)
        if (lines := text.count("\n")) < TEXTS_WORTH_CHUNKS or text.count(" ") < lines:
            return _raw_tokens(text, numbers)
        chunks = chunks_of(arrow.strings(text.split("\n")[:-1], large=True))
        return expanded(chunks, _raw_tokens("\n".join([*chunks.vocabulary, ""]), numbers))

    def may_respell(self, words: list[str]) -> np.ndarray:
        """Which words `read` might change. Most are ruled out here at a fraction of its cost."""
        codes = code_points("\0".join([*words, ""]))
        as_next, as_second = codes[:-1] == codes[1:], codes[:-2] == codes[2:]
        is_repeat = np.flatnonzero(as_next[:-1] & as_second), np.flatnonzero(as_second[:-2] & as_second[2:])
        is_face = np.flatnonzero((codes[:-1] == ord("x")) & (codes[1:] == ord("d")))
        may_change = lines_at(codes, np.concatenate((*is_repeat, is_face)), "\0")
        return may_change | np.fromiter(map(self._accented.__contains__, words), bool, len(words))

    def read(self, raw: str) -> tuple[str, int] | None:
        """The spelling and kind of a face, a word or a plain hashtag; None for any other token."""
        is_word = raw.isalpha()
        if raw in self._signals:
            return raw, Kind.EMOTICON
        if raw[:1] == "#" and raw[1:].isalpha():
            return raw, Kind.HASHTAG
        if (not is_word or raw[0] == "x") and (face := _FACE.fullmatch(raw)):
            return _FACE_NAMES[(face.lastindex or 1) - 1], Kind.EMOTICON
        if is_word:
            return self._spelling(raw), Kind.WORD
        if raw.startswith(_GLUE):
            return raw[1:].replace(_GLUE, " "), Kind.WORD
        return None

    def _rewritten(self, text: str) -> str:
        for pattern, replacement in self._rewrites:
            text = pattern.sub(replacement, text)
        return text

    def _spelling(self, word: str) -> str:
        if _REPEAT.search(word) and word not in self.pack.known_words:
            word = _LAUGH.sub(lambda found: found[1] * 2 if len(set(found[1])) > 1 else found[0], word)
            word = self._unstretched(word)
        return self._accented.get(word, word)

    def _unstretched(self, word: str) -> str:
        """`goooood` is `good` and `looove` is `love`, by the pack's lists; an unlisted word keeps one letter."""
        parts = _RUN.split(word)
        if len(parts) // 2 <= _MOST_RUNS:
            for lengths in product((1, 2), repeat=len(parts) // 2):
                runs = (letter * length for letter, length in zip(parts[1::2], lengths, strict=True))
                guess = "".join(a + b for a, b in zip(parts[::2], [*runs, ""], strict=True))
                if guess in self.pack.known_words:
                    return guess
        return _RUN.sub(lambda run: run[0] if len(run[0]) <= self.pack.longest_run else run[1], word)

    @cached_property
    def _accented(self) -> dict[str, str]:
        """The listed words by how they are typed with no accents, as `increible` is."""
        known = self.pack.known_words
        bare = {
            re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)): word
            for word in sorted(known)
            if len(word) >= _SHORTEST_UNACCENTED and not word.isascii()
        }
        return {typed: word for typed, word in bare.items() if typed.isascii() and typed not in known}
