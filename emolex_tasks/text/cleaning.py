"""Removes what the author did not write: markup, links, names, contact details and platform labels."""

import html
import re
import unicodedata
from collections.abc import Sequence

from emolex_tasks.text import emoticons, folding
from emolex_tasks.text.packs import Pack

END_OF_TEXT = "\n"
CHAIN_MARK = "\x02"  # folding has removed every control character, so no text can hold one

_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,7}|#x[0-9a-fA-F]{2,6});")
_IMAGE = re.compile(r"""<img\b[^<>\n]{0,500}?\balt=["']?(\[[^\[\]<>\n]{1,20}\])[^<>\n]{0,500}>""")

# Nearly every pattern starts with a literal, which lets `re` skip ahead many times faster.
_RULES = (
    (r"<(?:br|/p) ?/?>", " . "),
    (r"</?(?:a|span)\b[^<>\n]{0,2000}>", ""),
    (r"</?[a-z][a-z0-9]{0,11}(?: [a-z-]+=[^<>\n]{0,2000})? ?/?>", " "),
    (r"https?://(?:(?!//@)[!-Z_a-z~])*", " "),
    (r"www\.[!-Z_a-z~]+", " "),
    (r"// ?@[\w.·-]{0,40} ?:?", CHAIN_MARK),
    (rf"\[(?:{'|'.join(emoticons.LABELS)})\]", " "),
)
_EMAIL_HOST = re.compile(r"@(?<=[a-z0-9_]@)[a-z0-9-]{1,40}(?:\.[a-z0-9-]{1,40}){1,4}")
_EMAIL_NAME = re.compile(r"\x03[a-z0-9_.+-]{1,64}")
_LAST_RULES = ((r"@[\w·-]{1,40}", " "), (f"\u200d(?![{emoticons.PICTOGRAPHS}])", ""))


class Cleaner:
    """Cleans many texts as one string, since a call per text would cost more than the cleaning."""

    def __init__(self, pack: Pack) -> None:
        self.fold = folding.folder(pack.opencc, tuple(pack.characters.items()))
        self._rules = _compiled((*((noise, " ") for noise in pack.noise), *_RULES))
        self._last_rules = _compiled(_LAST_RULES)

    def __call__(self, texts: Sequence[str]) -> str:
        """The cleaned texts, each followed by `END_OF_TEXT`."""
        text = END_OF_TEXT.join([*(text.replace("\n", " . ") for text in texts), ""])
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " "), text)
        text = unicodedata.normalize("NFC", text)
        text = _IMAGE.sub(r"\1", self.fold(text))
        return _apply(self._last_rules, _without_addresses(_apply(self._rules, text)))


def _compiled(rules: Sequence[tuple[str, str]]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in rules]


def _apply(rules: list[tuple[re.Pattern[str], str]], text: str) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text


def _without_addresses(text: str) -> str:
    text, found = _EMAIL_HOST.subn("\x03", text)
    # Reversed, the name too starts with a literal.
    return _EMAIL_NAME.sub(" ", text[::-1])[::-1] if found else text
