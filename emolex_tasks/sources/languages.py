"""Which language each post is in."""

import re
from collections import Counter
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks import resources

_NAMES = {
    "zh": "chinese 中文 汉语 简体中文 zho chi cmn cn",
    "en": "english eng",
    "es": "spanish español spa",
    "fr": "french français fra fre",
    "de": "german deutsch deu ger",
    "it": "italian italiano ita",
    "pt": "portuguese português por",
    "ru": "russian русский rus",
    # X's codes for posts of only links, hashtags or media, and the ways of writing "unknown".
    None: "und zxx qam qct qht qme qst art unknown none null nan na n",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
_NOT_WORDS = r"https?://\S+|[@#][^\s:：]+|\bRT\b|<[^<>]*>|&\w+;"
_SAMPLE_POSTS = 2_000
_SURE = 0.9


def _code(label: str) -> str | None:
    first = re.search(r"[^\W\d_]+", label.lower())  # also the first of a list such as ["pt-BR", "en"]
    return _CODES.get(first[0], first[0][:20]) if first else None


def codes(labels: pa.Array) -> pa.Array:
    """`zh-cn` and `pt_BR` as `zh` and `pt`; null where a label names no language."""
    encoded = labels.dictionary_encode()
    return pa.array(map(_code, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


class Detector:
    """Detects the languages of one file's posts, using what the file has shown so far."""

    def __init__(self) -> None:
        self._chinese = self._other = 0
        self._sure: Counter[str] = Counter()

    def __call__(self, texts: pa.Array) -> pa.Array:
        if self._is_chinese(texts):
            return pa.repeat("zh", len(texts))
        words = pc.replace_substring_regex(texts, _NOT_WORDS, " ").to_pylist()
        guesses = [_model().classify(text) for text in words]
        self._sure.update(lang for lang, chance in guesses if chance > _SURE and _code(lang))
        # A short post fits many languages; the file's clear posts say which of them are likely.
        packs = resources.languages()
        prior = {lang: self._sure[lang] + (1 if lang in packs else 0.02) for lang in _model().labels}
        found = [
            lang if chance > _SURE and _code(lang) else _likeliest(text, prior)
            for text, (lang, chance) in zip(words, guesses, strict=True)
        ]
        return pa.array(["zh" if lang in ("yue", "wuu") else lang for lang in found], pa.string())

    def _is_chinese(self, texts: pa.Array) -> bool:
        """A Weibo file has posts of only emoji, digits or English; they belong with the rest of it."""
        sample = pc.replace_substring_regex(texts[:: len(texts) // _SAMPLE_POSTS + 1], _NOT_WORDS, " ")
        han = pc.and_not(
            pc.match_substring_regex(sample, "[一-鿿]"), pc.match_substring_regex(sample, "[ぁ-ゖ가-힣]")
        )
        worded = pc.match_substring_regex(sample, r"\pL[,.!?]? +\pL|[ぁ-ゖ가-힣]")
        chinese, other = han.true_count, pc.and_not(worded, han).true_count
        self._chinese += chinese
        self._other += other
        turned = other > 100 + 10 * chinese  # another file was appended to a Chinese one
        # A handful of posts is too few to call a file mixed.
        allowance = min(self._chinese, 3) + self._chinese / 5
        return self._other <= allowance and not turned


def _likeliest(text: str, prior: dict[str, float]) -> str:
    if not any(map(str.isalpha, text)):
        return max(prior, key=prior.__getitem__)
    return max(_model().rank(text), key=lambda pair: pair[1] * prior[pair[0]])[0]


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
