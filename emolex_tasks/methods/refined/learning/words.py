"""Decides which words are new or have changed, and gives them weights like those of the starter's words."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emolex_tasks.common import threads
from emolex_tasks.common.arrays import normalise_rows, softmax
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.methods.refined.learning.classifier import Judgement, judge
from emolex_tasks.methods.refined.learning.features import WordFeatures
from emolex_tasks.methods.refined.learning.runs import EDGE
from emolex_tasks.methods.refined.weights import logits_alone
from emolex_tasks.text import chinese
from emolex_tasks.text.candidates import NAME_TAGS
from emolex_tasks.text.terms import NOT
from emolex_tasks.text.tokens import look_up

# A word's label in the training set, by the starter's probabilities for the word alone.
MOST_NEUTRAL_FOR_EMOTIONAL, LEAST_FOR_EMOTIONAL, LEAST_FOR_NEUTRAL, LEAST_FOR_CLEAR = 0.3, 0.4, 0.45, 0.6
_TAGS = ("n", "v", "a", "i", "l", "d")


class Computed(NamedTuple):
    neighbours: np.ndarray  # each word's features from its neighbours
    posts: np.ndarray  # and from its posts
    is_fragment: np.ndarray  # of something longer


@dataclass(frozen=True)
class Words:
    """The corpus's words beside what the starter says of each."""

    features: WordFeatures
    starter: Lexicon
    name_tags: dict[str, str]  # for a language with no tagger
    listed: frozenset[str] = frozenset()  # words that may be entries whatever their form

    @cached_property
    def weights(self) -> np.ndarray:
        return self.starter.scorer.vectors(self.features.words)

    @cached_property
    def alone(self) -> np.ndarray:
        return softmax(logits_alone(self.weights, self.starter.scorer.bias))

    @cached_property
    def is_known(self) -> np.ndarray:
        return self.starter.scorer.rows_of(self.features.words) >= 0

    @cached_property
    def is_whole(self) -> np.ndarray:
        """Long enough to be more than a letter or a part of a word."""
        return np.array(
            [len(word) > 1 + self.features.scanner.pack.spaced for word in self.features.words], bool
        )

    @cached_property
    def labels(self) -> np.ndarray:
        neutral, emotions, is_used = self.alone[:, -1], self.alone[:, :-1], self.is_known & self.is_whole
        is_emotional = (neutral < MOST_NEUTRAL_FOR_EMOTIONAL) & (emotions.max(axis=1) > LEAST_FOR_EMOTIONAL)
        labels = np.column_stack(
            (normalise_rows(emotions**2) * is_emotional[:, None], neutral > LEAST_FOR_NEUTRAL)
        )
        return labels * is_used[:, None]

    @cached_property
    def is_emotional(self) -> np.ndarray:
        return self.labels[:, :-1].sum(axis=1) > 0

    @cached_property
    def is_clear(self) -> np.ndarray:
        return self.is_emotional & (self.alone[:, :-1].max(axis=1) > LEAST_FOR_CLEAR)

    @cached_property
    def tags(self) -> list[str]:
        words = self.features.words
        return (
            [self.name_tags.get(w, "") for w in words]
            if self.features.scanner.pack.spaced
            else chinese.tag_words(words)
        )

    @cached_property
    def computed(self) -> Computed:
        features = self.features
        features.around, features.first  # noqa: B018 (cached before the threads need them)
        neighbours, posts, bound = threads.together(
            features.neighbours, features.posts, features.commonest_neighbour
        )
        return Computed(neighbours, posts, bound > features.scanner.p.max_bound_share)

    @cached_property
    def judgement(self) -> Judgement:
        tags = np.array(self.tags, "U1")
        kinds = [*(tags == tag for tag in _TAGS), np.array(self.features.words, "U1") == "#"]
        return judge(self.computed.neighbours, self.computed.posts, np.column_stack(kinds), self.labels)

    @cached_property
    def margin(self) -> np.ndarray:
        """Log-odds beyond the threshold that few of the starter's most neutral words pass."""
        log_odds, neutral = self.judgement.log_odds, self.alone[:, -1] * self.labels[:, -1]
        surest = neutral >= np.quantile(neutral[neutral > 0], 1 / 3)
        p, as_neutral = self.features.scanner.p, self.judgement.by_neighbours[:, -1]
        margin = log_odds - np.quantile(log_odds[surest], 1 - p.false_positive_rate)
        # However emotional its posts, a word with the neighbours of a neutral word is their topic.
        is_topic = as_neutral > np.quantile(as_neutral[surest], p.topic_quantile)
        return np.where(is_topic, margin.clip(max=0), margin)

    @cached_property
    def listed_as(self) -> np.ndarray:
        """The number of each word's emotion among the starter's entries, or -1."""
        terms, emotions = (self.starter.table[name].to_pylist() for name in ("term", "emotion"))
        return look_up(
            self.features.words, dict(zip(terms, map(self.starter.emotions.index, emotions), strict=True))
        )

    @property
    def _starter_posts(self) -> np.ndarray:
        terms, posts = (self.starter.table[name].to_pylist() for name in ("term", "posts"))
        return look_up(self.features.words, dict(zip(terms, posts, strict=True))).clip(0)

    @cached_property
    def emotional_here(self) -> np.ndarray:
        """The evidence that a word which the starter calls neutral is an emotion word; 0 if too little."""
        p, rows = self.features.scanner.p, np.arange(len(self.margin))
        major = self.judgement.emotions.argmax(axis=1)
        # The starter's lean is a little more evidence. The more posts it found a word neutral in, the more is needed.
        lean = (self.weights[rows, major] - self.weights[:, -1]).clip(0) / np.sqrt(2)
        evidence = self.margin + p.lean_weight * lean - np.log1p(self._starter_posts / p.known_word_posts)
        is_enough = (self.margin > 0) & (evidence > self.is_known * p.known_word_margin)
        candidates = np.flatnonzero(is_enough & self.is_whole & ~self.is_emotional)
        scores = self.starter.scorer.score([self.features.words[i] for i in candidates])
        # A phrase that the starter already scores, word by word, needs no entry of its own.
        is_scored = ~scores.is_neutral & (self._has_emotional_part[candidates] | self.is_known[candidates])
        is_kept = np.zeros(len(rows), bool)
        is_kept[[i for i in candidates[~is_scored] if self.may_be_entry(i)]] = True
        # Nor does a phrase that holds a commoner new word.
        uses = {self.features.words[i]: self.features.first.uses[i] for i in np.flatnonzero(is_kept)}
        for i in np.flatnonzero(is_kept & (self.features.first.tokens[:, 1] != EDGE)):
            word = self.features.words[i]
            is_kept[i] = max(uses.get(word[1:], 0), uses.get(word[:-1], 0)) <= uses[word]
        contexts = self.features.contexts
        return is_kept * evidence * contexts / (contexts + 2 * p.min_contexts)

    def new(self) -> np.ndarray:
        """`emotional_here`, for the words that the starter does not list with the opposite polarity."""
        polarities = self.starter.scorer.scheme.polarities
        agrees = polarities[self.listed_as] == polarities[self.judgement.emotions.argmax(axis=1)]
        return self.emotional_here * ((self.listed_as < 0) | agrees)

    @cached_property
    def _has_emotional_part(self) -> np.ndarray:
        scanner, tokens = self.features.scanner, self.features.first.tokens
        likeliest = logits_alone(scanner.vectors, scanner.starter.bias).argmax(axis=1)
        is_emotional = likeliest < len(self.starter.emotions)
        return is_emotional[tokens].any(axis=1) & (tokens[:, 1] != EDGE)

    def may_be_entry(self, row: int) -> bool:
        """Not a fragment, a name or a word in another script."""
        scanner, word = self.features.scanner, self.features.words[row]
        pack, run = scanner.pack, [token for token in self.features.first.tokens[row] if token != EDGE]
        scripts = {unicodedata.name(c, "?").split()[0] for c in word if c.isalpha()}
        if word in self.listed:
            return True
        if (
            self.computed.is_fragment[row]
            or not scripts <= self._scripts
            or not word.removeprefix("#").isalnum()
        ):
            return False
        if len(run) == 1:
            return self.tags[row][:2] not in NAME_TAGS
        parts = [scanner.vocabulary.vocabulary[token] for token in run]
        tags = chinese.tag_words(part for part in parts if len(part) > 1)
        return word[0] not in pack.surnames and not any(tag.startswith(NAME_TAGS[0]) for tag in tags)

    @cached_property
    def _scripts(self) -> set[str]:
        seeds = self.features.scanner.pack.seeds.values()
        return {"LATIN", *(unicodedata.name(words[0][0]).split()[0] for words in seeds)}

    def changed(self) -> np.ndarray:
        """The evidence that a word shows another emotion here than the starter gives it; 0 if too little."""
        p, judgement, rows = self.features.scanner.p, self.judgement, np.arange(len(self.margin))
        old, new = self.alone[:, :-1].argmax(axis=1), judgement.emotions.argmax(axis=1)
        odds = np.log(judgement.emotions[rows, new] / judgement.emotions[rows, old])
        # Emotions of one polarity share many contexts, so a move between them needs more.
        polarities = self.starter.scorer.scheme.polarities
        odds -= p.min_change_odds + p.same_polarity_odds * (polarities[old] == polarities[new])
        near, far = (
            scores[rows, new] > 2 * scores[rows, old].clip(0)
            for scores in (judgement.by_neighbours, judgement.by_posts)
        )
        is_supported = (
            (self.features.contexts >= p.min_change_contexts) & ~self.computed.is_fragment & (self.margin > 0)
        )
        has_emotion = self.is_emotional | ((self.listed_as >= 0) & (self.emotional_here > 0))
        return np.maximum(odds, 0) * (has_emotion & is_supported & near & far)

    def typical_weights(self, emotions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For words with these distributions, and for their negations: the means of the starter's clear words."""
        scorer, entries = self.starter.scorer, self.starter.table["term"].to_pylist()
        alone = softmax(logits_alone(scorer.vectors(entries), scorer.bias))[:, :-1]
        clear = np.flatnonzero(alone.max(axis=1) > LEAST_FOR_CLEAR)
        # Weighted toward the clearest, since a new word has no pairs and no n-grams to add to it.
        members = normalise_rows((alone[clear] ** 8 * (alone[clear] > LEAST_FOR_CLEAR)).T)
        plain, negated = (
            emotions @ members @ scorer.vectors([x + entries[i] for i in clear]) for x in ("", NOT)
        )
        return plain, negated
