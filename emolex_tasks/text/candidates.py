"""Which tokens may be entries of a lexicon."""

from collections.abc import Sequence

import numpy as np

from emolex_tasks.text.merges import Merge
from emolex_tasks.text.packs import Pack
from emolex_tasks.text.tokens import Kind, Tokens

CONTENT_TAGS = ("a", "v", "n", "d", "i", "l")  # adjective, verb, noun, adverb, idiom, set phrase
NAME_TAGS = ("nr", "ns", "nt", "nz")  # of people, places, organisations and other things
SLANG_TAG = "l"


def eligible(tokens: Tokens, tags: dict[str, str], pack: Pack, listed: frozenset[str]) -> np.ndarray:
    """Per vocabulary entry: a word that is no stop word, and has a content tag or is in a word list."""
    if pack.spaced:
        names = {word for word, tag in tags.items() if tag in NAME_TAGS}
        is_content = tokens.among(
            {word for word in tokens.vocabulary if len(word) > 2 and word.isalpha()} - names
        )
    else:
        admitted = {
            tag
            for tag in set(tags.values())
            if tag.startswith(CONTENT_TAGS) and not tag.startswith(NAME_TAGS)
        }
        is_content = tokens.among({word for word, tag in tags.items() if tag in admitted})
    is_function = tokens.among(pack.function_words)
    return (tokens.kinds == Kind.WORD) & ~is_function & (is_content | tokens.among(listed))


def coinages(tags: dict[str, str], pack: Pack) -> set[str]:
    """Two-character words that the segmenter made up and could not tag, such as 内卷; names apart."""
    unlikely = pack.surnames + pack.never_first + pack.never_last
    untagged = (word for word, tag in tags.items() if tag == "x" and len(word) == 2 and not word.isascii())
    return {word for word in untagged if not any(c in unlikely or c in pack.stop_words for c in word)}


def is_fragment(word: str, tag: str, pack: Pack) -> bool:
    """A piece of a word, or a scrap of a sentence that the segmenter took for one."""
    if pack.spaced:
        return False
    if len(word) == 1:
        return tag not in ("a", "v")
    return len(word) <= 3 and (word[0] in pack.never_first or word[-1] in pack.never_last)


def tags_after_merging(tags: dict[str, str], merges: Sequence[Merge], pack: Pack) -> dict[str, str]:
    """A merged word is slang, unless a part of it is a name or it starts as most names do."""
    tags = dict(tags)
    for left, right in sorted(merges, key=lambda pair: len(pair[0] + pair[1])):
        names = [
            tag for part in (left, right) if len(part) > 1 and (tag := tags.get(part, ""))[:2] in NAME_TAGS
        ]
        tags.setdefault(left + right, names[0] if names else "nr" if left[0] in pack.surnames else SLANG_TAG)
    return tags
