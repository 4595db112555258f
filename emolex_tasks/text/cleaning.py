"""Removes what the author did not write: markup, links, names, contact details and platform labels."""

import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from emolex_tasks.text import emoticons, folding, repair
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.spans import code_points, lines_at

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
    (r"// ?@[\w.·-]{0,64} ?:?", CHAIN_MARK),
    (rf"\[(?:{'|'.join(emoticons.LABELS)})\]", " "),
)
# The start of whatever these rules may follow past a space.
_REACHING = (r"<[a-z/]", r"//(?<!(?<!\S)https://)(?<!(?<!\S)http://)")
_ALPHABETIC = (
    r"[^\W\u2e80-\U0010ffff]"  # a letter or digit, but not Chinese, which follows a name with no space
)
_DOTTED = rf"(?:\.+{_ALPHABETIC}(?:{_ALPHABETIC}|-)*)"
# What shows that the name before it is an address: a mail host, Bluesky's host, or a link's path.
_ADDRESS_ENDS = (
    re.compile(rf"@(?<={_ALPHABETIC}@)[a-z0-9-]{{1,63}}{_DOTTED}+"),
    re.compile(r"\.(?<=[a-z0-9]\.)(?:bsky\.social|(?:com|org|net|app|social|[a-z]{2})/[!-Z_a-z~]+)"),
)
_ADDRESS_START = re.compile(rf"\x03(?:{_ALPHABETIC}|[.+-]){{1,253}}@?")
_LAST_RULES = (
    (rf"@\.?[\w·-]{{1,40}}{_ALPHABETIC}*{_DOTTED}*", " "),
    (r"wxid_[a-z0-9_-]+", " "),
    (f"\u200d(?![{emoticons.PICTOGRAPHS}])", ""),
)


class Cleaner:
    """Cleans many texts as one string, since a call per text would cost more than the cleaning."""

    def __init__(self, pack: Pack) -> None:
        self.fold = folding.folder(pack.opencc, tuple(pack.characters.items()))
        self._rules = _compiled((*((noise, " ") for noise in pack.noise), *_RULES))
        self._last_rules = _compiled(_LAST_RULES)
        self._reaching = [re.compile(pattern) for pattern in (*_REACHING, *pack.reaching)]

    def __call__(self, texts: Sequence[str]) -> str:
        """The cleaned texts, each followed by `END_OF_TEXT`."""
        text = _IMAGE.sub(r"\1", self._folded(repair.repaired(as_lines(texts))))
        return _apply(self._last_rules, _without_addresses(_apply(self._rules, text)))

    def may_reach(self, lines: str) -> np.ndarray:
        """Which of these chunks, one a line, a rule may join with others, so that they cannot be cleaned alone."""
        text = self._folded(lines)
        starts = [found.start() for rule in self._reaching for found in rule.finditer(text)]
        return lines_at(code_points(text), starts) | lines_at(code_points(lines), repair.suspects(lines))

    def _folded(self, text: str) -> str:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " "), text)
        return self.fold(unicodedata.normalize("NFC", text))


def as_lines(texts: Sequence[str]) -> str:
    """Each text followed by `END_OF_TEXT`. A line break within a text ends a sentence."""
    text = END_OF_TEXT.join([*texts, ""])
    if text.count(END_OF_TEXT) == len(texts):
        return text
    return END_OF_TEXT.join([*map(str.replace, texts, repeat("\n"), repeat(" . ")), ""])


def _compiled(rules: Sequence[tuple[str, str]]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in rules]


def _apply(rules: list[tuple[re.Pattern[str], str]], text: str) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text


def _without_addresses(text: str) -> str:
    for ending in _ADDRESS_ENDS:
        text = ending.sub("\x03", text)
    # Reversed, the name too starts with a literal.
    return _ADDRESS_START.sub(" ", text[::-1])[::-1].replace("\x03", " ") if "\x03" in text else text
