"""Restores text that was encoded twice (`isnâ€™t`) or saved as Python's `b'isn\\xe2\\x80\\x99t'`."""

import re
from collections.abc import Sequence
from itertools import repeat

import numpy as np

# How the later bytes of a UTF-8 character look when read as Latin-1 or Windows-1252.
_LATER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ\ufffd]"
# ftfy decides what is garbled. This only spares it the many texts that cannot be. It starts with one set of
# characters, which `re` scans for quickly: Western code pages, then Windows-1251, then Mac Roman.
_GARBLED = re.compile(
    rf"[Â-ÅÐÑà-ðРСвр‚√\uf8ff](?:(?<=[Â-Ñ]){_LATER}|(?<=[à-ð]){_LATER}{{2}}|(?<=[РС])[^а-яА-Я\n][РС]"
    r"|(?<=[вр])[Ђџќ]|(?<=[‚\uf8ff])[Äüù]|(?<=√)[^\x00-\x7f])"
)
_BYTES_START = ("b'", 'b"')
_BYTES = re.compile(r"""b(['"])([ -~]*)\1\s*""")
_ESCAPE = re.compile(rb"""\\(x[0-9a-f]{2}|[nrt'"\\])""")


def may_be_garbled(texts: Sequence[str]) -> np.ndarray:
    """Which texts `repaired` might change. Any part of such a text that shows the damage is marked too."""
    found = np.fromiter(map(str.startswith, texts, repeat(_BYTES_START)), bool, len(texts))
    if starts := [match.start() for match in _GARBLED.finditer("\n".join(texts))]:
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        found[np.searchsorted(ends, starts, side="right")] = True
    return found


def repaired(texts: Sequence[str]) -> Sequence[str]:
    """The texts as their authors wrote them.

    >>> repaired(["isnâ€™t", r"b'caf\\xc3\\xa9'", "não"])
    ['isn’t', 'café', 'não']
    """
    if not len(rows := np.flatnonzero(may_be_garbled(texts))):
        return texts
    from ftfy import fix_encoding

    texts = list(texts)
    for row in rows.tolist():
        texts[row] = fix_encoding(_unescaped(texts[row]))
    return texts


def _unescaped(text: str) -> str:
    if not (literal := _BYTES.fullmatch(text)):
        return text
    data = _ESCAPE.sub(
        lambda escape: escape[0].decode("unicode_escape").encode("latin-1"), literal[2].encode()
    )
    return data.decode(errors="ignore")  # a post cut to length may end within a character
