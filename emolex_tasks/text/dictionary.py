"""The forms of a word, by simplemma's dictionaries."""

from collections.abc import Iterable

from emolex_tasks.text.packs import Pack


def forms_of(word: str, candidates: Iterable[str], pack: Pack) -> list[str]:
    """The candidates with the same lemma; in Chinese, the words that hold it."""
    if not pack.spaced:
        return [
            x for x in candidates if len(word) > 1 and word in x and x.isalpha() and x[0] not in pack.negators
        ]
    from simplemma import lemmatize

    lemma = lemmatize(word, pack.lang)
    return [x for x in candidates if x[:3] == word[:3] and x.isalpha() and lemmatize(x, pack.lang) == lemma]
