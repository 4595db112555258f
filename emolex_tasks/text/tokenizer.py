"""Text to tokens. Building and scoring both come through here, so they cannot disagree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from emolex_tasks.common import arrow
from emolex_tasks.text import chinese, emoticons
from emolex_tasks.text.chunks import TEXTS_WORTH_CHUNKS, chunks_of, expanded, with_whole_rows
from emolex_tasks.text.cleaning import CHAIN_MARK, END_OF_TEXT, Cleaner, as_lines
from emolex_tasks.text.emphasis import typed_stress
from emolex_tasks.text.packs import load_pack
from emolex_tasks.text.spaced import Spacing
from emolex_tasks.text.tokens import CHAIN, Kind, Tokens, Vocabulary, encode, numbering, offsets_of

VERSION = 4  # raise it when the same text would give other tokens, so that stored ones are made again
BATCH = 250  # texts cut at once: the strings of a larger batch fall out of the processor's cache
SPACED_BATCH = 20_000  # here a larger one is faster, since what repeats in it is cut once
LONGEST_WORD = 40

Texts: TypeAlias = Sequence[str] | pa.Array  # with no nulls

_HOLE = "\x01"
_LETTER = re.compile(r"[^\W\d_]")
_CONTACT = re.compile(r"(?:\d\D{0,2}){5}")
_USER_NAME = re.compile(r"(?=.*[a-z]{3})\w*[^\W_]_+[^\W_]\w*")  # such as zhang_san88, but not the face t_t
_STRETCH = re.compile(r"(.)\1{3,}")
_PUNCTUATION = {"。": ".", "、": ",", "…": "...", "‼": "!"}


class Tokenizer:
    """Words of the user's `dictionary` win over any other cut. Learned `words` compete like ordinary ones."""

    def __init__(
        self, lang: str, dictionary: Iterable[str] = (), engine: str = "rjieba", words: Iterable[str] = ()
    ) -> None:
        self.pack = load_pack(lang)
        self.engine = engine
        self.words = frozenset(words)
        self._common_words = self.pack.words | self.words
        self.clean = Cleaner(self.pack)
        self.dictionary = frozenset(filter(None, (self.clean.fold(word).strip() for word in dictionary)))
        self._spacing = Spacing(self.pack, self.dictionary) if self.pack.spaced else None
        self._read = lru_cache(maxsize=500_000)(self._read_token)

    def __call__(self, texts: Texts) -> Tokens:
        """One row of tokens per text."""
        chunks, parts = self._parts(texts)
        return self._cut(parts) if chunks is None else expanded(chunks, self._cut(parts))

    def with_stress(self, texts: Texts) -> tuple[Tokens, np.ndarray]:
        """The tokens, and each text's number of stretched letters and words in capitals, which tokens lose."""
        chunks, parts = self._parts(texts)
        tokens, stress = self._cut(parts), typed_stress(parts, self.pack)
        if chunks is None:
            return tokens, stress
        return expanded(chunks, tokens), chunks.row_sums(stress.take(chunks.ids))

    def _parts(self, texts: Texts) -> tuple[Tokens | None, Sequence[str]]:
        """The strings to cut: the texts themselves, or their distinct chunks and each text's row of those."""
        if not self._spacing or self._spacing.has_spaced_phrases or len(texts) < TEXTS_WORTH_CHUNKS:
            return None, texts.to_pylist() if isinstance(texts, pa.Array) else texts
        column = texts if isinstance(texts, pa.Array) else arrow.strings(texts, large=True)
        chunks = chunks_of(column)
        rows = np.flatnonzero(chunks.rows_with(self.clean.may_reach(as_lines(chunks.vocabulary))))
        chunks = with_whole_rows(chunks, rows, column.take(arrow.numbers(rows)).to_pylist())
        return chunks, chunks.vocabulary

    def _cut(self, texts: Sequence[str]) -> Tokens:
        if not len(texts):
            return Tokens.listing([], np.zeros(0, np.int8))
        size = SPACED_BATCH if self._spacing else BATCH
        cleaned = [self.clean(texts[start : start + size]) for start in range(0, len(texts), size)]
        if self._spacing:
            numbers = numbering()
            parts = [self._spacing.cut(text, numbers) for text in cleaned]
            offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
            return self._normalised(numbers, np.concatenate([part.ids for part in parts]), offsets)
        # What must stay whole is hidden from the segmenter behind one character, and put back afterwards.
        segment = chinese.segmenter(self.engine, self._common_words, self.dictionary)
        splits = list(map(self._whole.split, cleaned))
        cut = chunks_of(arrow.strings([" ".join(segment(_HOLE.join(x[::2]))) for x in splits], large=True))
        numbers, ids = numbering(cut.vocabulary), cut.ids.copy()
        ids[cut.ids == numbers[_HOLE]] = encode([whole for x in splits for whole in x[1::2]], numbers)
        return self._normalised(numbers, ids, np.append(0, np.flatnonzero(ids == numbers[END_OF_TEXT]) + 1))

    def terms(self, words: Sequence[str]) -> list[str]:
        """Each word as the corpus would spell it, were it kept whole."""
        return [self._read(self.clean.fold(unicodedata.normalize("NFC", word)).strip())[0] for word in words]

    def kinds(self, terms: Sequence[str]) -> np.ndarray:
        return np.array([self._read(term)[1] for term in terms], np.int8)

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        brackets = rf"(?<=\[){emoticons.BRACKET_TAIL}|"
        pattern = rf"[\[{emoticons.PICTOGRAPHS}](?:{brackets}(?<!\[){emoticons.EMOJI_TAIL})"
        # The segmenter's own dictionary cannot hold a word with a space or a symbol in it.
        odd = sorted((word for word in self.dictionary if not word.isalnum()), key=lambda w: (-len(w), w))
        edge = r"(?<![a-z]){}(?![a-z])"
        return re.compile(f"({'|'.join([*(edge.format(re.escape(word)) for word in odd), pattern])})")

    def _normalised(self, numbers: defaultdict[str, int], ids: np.ndarray, offsets: np.ndarray) -> Tokens:
        """Raw tokens give way to their spellings, and stay in the vocabulary unused."""
        raw = list(numbers)
        is_plain = np.fromiter(map(str.isalpha, raw), bool, len(raw))
        is_plain &= np.fromiter(map(len, raw), np.int32, len(raw)) <= (LONGEST_WORD if self._spacing else 3)
        if self._spacing:
            is_plain &= ~self._spacing.may_respell(raw)
        others = np.flatnonzero(~is_plain)
        read = list(map(self._read, map(raw.__getitem__, others.tolist())))
        spellings, other_kinds = (
            list(map(itemgetter(0), read)),
            np.fromiter(map(itemgetter(1), read), np.int8),
        )
        mapping, dropped = np.arange(len(raw), dtype=np.int32), numbers[""]
        mapping[others] = encode(spellings, numbers)
        kinds = np.full(len(numbers), Kind.OTHER, np.int8)
        kinds[: len(raw)][is_plain], kinds[mapping[others]] = Kind.WORD, other_kinds
        ids = mapping.take(ids)
        return Tokens(Vocabulary.of(numbers), kinds, ids, offsets).where(ids != dropped)

    def _read_token(self, raw: str) -> tuple[str, int]:
        """A token's one spelling and its kind; an empty spelling drops it."""
        if raw in self.dictionary and not raw.startswith("["):
            return raw, Kind.WORD
        if self._spacing and (known := self._spacing.read(raw)):
            return known if len(known[0]) <= LONGEST_WORD else ("", Kind.OTHER)
        if raw.isalpha() and len(raw) <= LONGEST_WORD:
            return _STRETCH.sub(_thrice, raw), Kind.WORD
        if raw == CHAIN_MARK:
            return CHAIN, Kind.PUNCTUATION
        if not raw.strip(f" {END_OF_TEXT}\u200d"):
            return "", Kind.OTHER
        if raw[0] == "[" and len(raw) > 2:
            return raw, Kind.EMOTICON
        if plain := emoticons.plain_emoji(raw):
            return plain, Kind.EMOTICON
        token = _STRETCH.sub(_thrice, raw)
        if len(token) > LONGEST_WORD or _USER_NAME.fullmatch(token):
            return "", Kind.OTHER
        if _CONTACT.search(raw if len(set(raw)) > 2 else token):
            return "", Kind.OTHER
        if _LETTER.search(token) or token in self.pack.number_words:
            return token, Kind.HASHTAG if self.pack.spaced and token[0] == "#" else Kind.WORD
        if token[0] in ".,;:!?~。、…":
            return _PUNCTUATION.get(token, token), Kind.PUNCTUATION
        return token, Kind.OTHER


def _thrice(run: re.Match[str]) -> str:
    return run[1] * 3
