"""One spelling for each character: case, width, traditional Chinese, and marks that show nothing."""

import unicodedata
from functools import cache

import numpy as np

from emolex_tasks.text.spans import code_points

_UNSEEN, _DROPPED = 0, 0xFFFFFFFF
_JOINER, _FLAG_TAGS, _SKIN_TONES = 0x200D, range(0xE0020, 0xE0080), range(0x1F3FB, 0x1F400)
_STYLE_MARKS = (0xFE0E, 0xFE0F, 0x20E3)


class Folder:
    """Folds text with one array look-up; the table is filled as characters are first met."""

    def __init__(self, opencc: str | None, replacements: tuple[tuple[str, str], ...]) -> None:
        self._table = np.zeros(0x110000, np.uint32)
        self._replacements = dict(replacements)
        self._converter = None
        if opencc:
            from opencc import OpenCC

            self._converter = OpenCC(opencc)

    def __call__(self, text: str) -> str:
        codes = code_points(text)
        folded = self._table.take(codes)
        if not folded.all():
            for code in np.unique(codes[folded == _UNSEEN]).tolist():
                self._table[code] = self._fold(code)
            folded = self._table.take(codes)
        return folded[folded != _DROPPED].tobytes().decode("utf-32-le")

    def _fold(self, code: int) -> int:
        character = chr(code)
        if character == "\n" or code == _JOINER or code in _FLAG_TAGS:
            return code
        category = unicodedata.category(character)
        if character.isspace() or category in ("Cc", "Co"):
            return ord(" ")
        if category == "Cf" or code in _SKIN_TONES or code in _STYLE_MARKS:
            return _DROPPED
        narrow = unicodedata.normalize("NFKC", character)
        if len(narrow) == 1 and category != "So":
            character = narrow
        character = character.lower()[0]
        if self._converter:
            character = self._converter.convert(character)
        return ord(self._replacements.get(character, character))


folder = cache(Folder)
