"""Restores text that was encoded twice (`isnâ€™t`) or saved as Python's `b'isn\\xe2\\x80\\x99t'`."""

import re

# How the later bytes of a UTF-8 character look when read as Latin-1 or Windows-1252.
_LATER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ\ufffd]"
# ftfy decides what is garbled. This only spares it the many texts that cannot be. It starts with one set of
# characters, which `re` scans for quickly: Western code pages, then Windows-1251, then Mac Roman.
_GARBLED = re.compile(
    rf"[Â-ÅÐÑà-ðРСвр‚√\uf8ff](?:(?<=[Â-Ñ]){_LATER}|(?<=[à-ð]){_LATER}{{2}}|(?<=[РС])[^а-яА-Я\n][РС]"
    r"|(?<=[вр])[Ђџќ]|(?<=[‚\uf8ff])[Äüù]|(?<=√)[^\x00-\x7f])"
)
_BYTES_START = re.compile(r"""b(?<![^\n]b)['"]""")
_BYTES = re.compile(r"""b(['"])([ -~]*)\1[\s.]*""")
_ESCAPE = re.compile(rb"""\\(x[0-9a-f]{2}|[nrt'"\\])""")


def suspects(text: str) -> list[int]:
    """Where the text shows what may be damage, in order."""
    return sorted(found.start() for sign in (_GARBLED, _BYTES_START) for found in sign.finditer(text))


def repaired(text: str) -> str:
    """Each line as its author wrote it. Only lines with a suspect are looked at.

    >>> [repaired(line) for line in ("isnâ€™t", r"b'caf\\xc3\\xa9'", "não")]
    ['isn’t', 'café', 'não']
    """
    parts, done = list[str](), 0
    for place in suspects(text):
        if place >= done:
            from ftfy import fix_encoding

            start, end = text.rfind("\n", 0, place) + 1, text.find("\n", place) % (len(text) + 1)
            parts += text[done:start], fix_encoding(_unescaped(text[start:end])).replace("\n", " . ")
            done = end
    return "".join((*parts, text[done:]))


def _unescaped(text: str) -> str:
    if not (literal := _BYTES.fullmatch(text)):
        return text
    data = _ESCAPE.sub(
        lambda escape: escape[0].decode("unicode_escape").encode("latin-1"), literal[2].encode()
    )
    return data.decode(errors="ignore")  # a post cut to length may end within a character
