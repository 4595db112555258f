"""Runs word learning over a corpus, and reports how well it does on the words that it hid from itself."""

import numpy as np

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.methods.base import Corpus, Counts, LearnedWord, Learning, Recovery
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined.learning.categories import category_words
from emolex_tasks.methods.refined.learning.features import WordFeatures
from emolex_tasks.methods.refined.learning.runs import EDGE
from emolex_tasks.methods.refined.learning.uses import Scanner
from emolex_tasks.methods.refined.learning.words import Words
from emolex_tasks.methods.refined.parameters import Parameters


def learn_words(inputs: Inputs, corpus: Corpus, counts: Counts, p: Parameters) -> Learning:
    assert inputs.starter
    scanner = Scanner(corpus, inputs.starter.scorer, p)
    words = Words(WordFeatures(scanner, scanner.sample()), inputs.starter, counts.tags, inputs.listed_words)
    known = int(words.is_emotional.sum())
    is_enough = min(known, words.labels[:, -1].sum()) >= p.min_known_words
    learned = _learned(words) if is_enough else {}
    learned |= category_words(inputs, words if is_enough else None, p)

    listed = {*inputs.starter.table["term"].to_pylist(), *inputs.cues, *inputs.overrides.pins, *learned}
    posts = _posts_with(sorted(listed), words.features)
    return Learning(learned, posts, known, _recovery(words) if is_enough else None)


def _learned(words: Words) -> dict[str, LearnedWord]:
    changed, p = words.changed(), words.features.scanner.p
    evidence = np.where(changed > 0, changed, words.new())
    rows = np.argsort(
        evidence, kind="stable"
    )  # so that of two cuts of one word, the better comes last and wins
    rows = rows[evidence[rows] > 0]
    is_changed, listed_as, alone = changed[rows] > 0, words.listed_as[rows], words.alone[rows, :-1]
    emotions = normalise_rows(words.judgement.emotions[rows] ** 3)
    # A weak entry that is only made stronger keeps its emotion.
    is_strengthened = (listed_as >= 0) & ~is_changed
    emotions[is_strengthened] = np.eye(emotions.shape[1])[listed_as[is_strengthened]]
    plain, negated = words.typical_weights(emotions)
    beyond = np.where(
        is_changed, evidence[rows] + p.known_word_margin, evidence[rows] - p.known_word_margin
    ).clip(0)
    shares = (1 - words.is_known[rows] * (1 - p.min_known_share) * np.exp(-beyond / 2))[:, None]
    plain = shares * plain + (1 - shares) * words.weights[rows]
    return {
        words.features.words[row]: LearnedWord(
            float(evidence[row]),
            words.starter.emotions[alone[i].argmax()] if is_changed[i] else None,
            plain[i].tolist(),
            (shares[i] * negated[i]).tolist(),
        )
        for i, row in enumerate(rows)
    }


def _recovery(words: Words) -> Recovery:
    hidden, polarities = words.is_clear, words.starter.scorer.scheme.polarities
    truth, guess = words.alone[hidden, :-1].argmax(axis=1), words.judgement.emotions[hidden].argmax(axis=1)
    is_found, size = words.margin[hidden] > 0, max(int(hidden.sum()), 1)
    return Recovery(
        words=int(hidden.sum()),
        polarity=round(float(np.sum(is_found & (polarities[truth] == polarities[guess]))) / size, 3),
        emotion=round(float(np.sum(is_found & (truth == guess))) / size, 3),
    )


def _posts_with(words: list[str], features: WordFeatures) -> dict[str, int]:
    """A word is looked for as the run of tokens that the corpus has it as, or else as it is cut by itself."""
    scanner, numbers = features.scanner, features.scanner.vocabulary.numbers
    seen = dict(zip(features.words, features.first.tokens.tolist(), strict=True))
    runs = {word: [numbers[word]] for word in words if word in numbers}
    runs |= {word: [token for token in seen[word] if token != EDGE] for word in words if word in seen}
    others = [word for word in words if word not in runs]
    for word, tokens in zip(others, scanner.starter.tokenizer(others).to_lists(), strict=True):
        parts = [
            part for token in tokens for part in ([token] if token in numbers or token.isascii() else token)
        ]
        if parts and all(part in numbers for part in parts):
            runs[word] = [numbers[part] for part in parts]
    return {
        word: n for word, n in zip(runs, scanner.posts_with(list(runs.values())).tolist(), strict=True) if n
    }
