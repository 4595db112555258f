"""The planted-word test: rename words that the starter is sure of to nonsense, everywhere in real posts."""

import random
import re
import string
from collections import Counter
from dataclasses import dataclass

import numpy as np
from harness import DATA, all_posts

from emolex_tasks import Lexicon
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.text.terms import presence

WORDS_PER_EMOTION = 14
COMMON_CHARACTERS = 1000
NEUTRAL = "neutral"


@dataclass(frozen=True)
class Planted:
    lang: str
    names: dict[str, str]  # by original word
    emotions: dict[str, str]  # the same

    def renamed(self, texts: list[str]) -> list[str]:
        words = "|".join(sorted(self.names, key=len, reverse=True))
        pattern = re.compile(words if self.lang == "zh" else rf"(?i)(?<![a-z'])(?:{words})(?![a-z'])")
        return [pattern.sub(lambda found: self.names.get(found[0].lower(), found[0]), text) for text in texts]


def sample_posts(lang: str, count: int, seed: int) -> list[str]:
    files = sorted(DATA.glob("zh/posts/*.parquet" if lang == "zh" else f"multi/posts/{lang}_*.parquet"))
    texts = all_posts(files)["text"].drop_null().unique()
    return texts.take(np.random.default_rng(seed).permutation(len(texts))[:count]).to_pylist()


def plant(lang: str, texts: list[str], fewest: int, most: int, seed: int) -> Planted:
    """Emotion words spread over the emotions, and as many neutral words, each in `fewest` to `most` posts."""
    rng, starter = random.Random(seed), Lexicon.load(lang)
    tokens, pack = starter.scorer.tokenizer(texts), starter.scorer.tokenizer.pack
    posts, uses = posts_holding(presence(tokens)), np.bincount(tokens.ids, minlength=len(tokens.vocabulary))
    whole = "\n".join(texts).lower()
    counts = dict(zip(tokens.vocabulary, zip(posts, uses, strict=True), strict=True))
    words = sorted(
        w
        for w, (n, _) in counts.items()
        if fewest <= n <= most and w.isalpha() and w not in pack.function_words
    )
    words = [w for w in words if (len(w) > 3 if pack.spaced else len(w) > 1 and not w.isascii())]
    rng.shuffle(words)
    scores = starter.scorer.score(words)
    sureness = scores.probabilities.max(axis=1) * (1 - scores.neutral)
    pools = {
        name: (scores.probabilities.argmax(axis=1) == i) & (sureness > 0.7)
        for i, name in enumerate(starter.emotions)
    }
    emotions: dict[str, str] = {}
    for name, is_member in {**pools, NEUTRAL: scores.neutral > 0.5}.items():
        wanted = len(emotions) * 2 if name == NEUTRAL else len(emotions) + WORDS_PER_EMOTION
        for word in np.array(words)[is_member].tolist():
            # Renaming a Chinese word that is often part of another would mix two words under one name.
            if len(emotions) < wanted and (pack.spaced or whole.count(word) < 1.3 * counts[word][1]):
                emotions[word] = name

    common = [c for c, _ in Counter(whole[:2_000_000]).most_common() if "一" <= c <= "鿿"][:COMMON_CHARACTERS]
    names: dict[str, str] = {}
    for i, word in enumerate(emotions):
        letters, size = (
            (string.ascii_lowercase, 6 if pack.spaced else 4) if pack.spaced or i % 2 else (common, 2)
        )
        while word not in names:
            if (name := "".join(rng.sample(letters, size))) not in whole and name not in names.values():
                names[word] = name
    return Planted(lang, names, emotions)
