"""Fits a starter's table: the base build, corrected by people's labels, the teacher's labels and the lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from design import Design, Vocabulary
from labelled_sets import RULED_OUT, LabelledSet
from teacher import Teacher

from emolex_tasks.common.arrays import normalise_rows, softmax
from emolex_tasks.corpus.marks import Quarantine
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.refined import regression
from emolex_tasks.methods.refined.corrections import lower_neutral
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text.pairs import JOIN
from emolex_tasks.text.terms import NOT
from emolex_tasks.text.tokens import Kind

BUILD = Parameters()
# How much one text counts, where one labelled by people counts 1. These were chosen on development data.
PROJECTED_WEIGHT, OPENING_WEIGHT, EMOTICON_WEIGHT = 0.7, 0.3, 4
PRIOR_PENALTY, STEPS = 50, 35
BIAS_FREEDOM = 3
TAUGHT_NEUTRAL_SHARE = 0.28
PROJECTED_TRUST = 0.5  # in a label that was projected from a translation; the rest goes to the teacher
LIKELY_NEUTRAL = 0.4  # the teacher's probability, against seven emotions


@dataclass(frozen=True)
class TrainingSet:
    """Training texts, each with what it should score."""

    texts: list[str]
    targets: (
        np.ndarray
    )  # (text, emotions and neutral): shares; or ones for each class that its label may mean
    weights: np.ndarray
    offered: np.ndarray  # (text, emotions and neutral): the classes that its labeller could choose from

    @classmethod
    def of(cls, texts: Sequence[str], targets: np.ndarray, weight: float) -> Self:
        return cls(list(texts), targets, np.full(len(texts), weight), np.ones(targets.shape, bool))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        texts, *arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return cls([text for part in texts for text in part], *map(np.concatenate, arrays))

    def where(self, is_kept: np.ndarray) -> Self:
        texts, *arrays = vars(self).values()
        return type(self)(list(compress(texts, is_kept)), *(array[is_kept] for array in arrays))


def from_people(labelled: LabelledSet, base: Scorer) -> TrainingSet:
    rows, allowed, weights = labelled.targets(base.scheme)
    if (is_neutral := allowed[:, -1]).any():
        # Sets disagree on what is neutral, and those with most of it must not decide.
        share = labelled.source.neutral_share
        most = share / (1 - share) * weights[~is_neutral].sum()
        weights[is_neutral] *= min(1, most / weights[is_neutral].sum())
    texts, weights = labelled.texts, weights * (PROJECTED_WEIGHT if labelled.is_projected else 1)
    offered = allowed.any(axis=0)
    offered[-1] |= not labelled.source.hides_neutral
    return TrainingSet([texts[i] for i in rows], allowed, weights, np.broadcast_to(offered, allowed.shape))


def with_second_opinion(projected: TrainingSet, teacher: Teacher, base: Scorer) -> TrainingSet:
    emotions = np.pad(normalise_rows(teacher(projected.texts, base.scheme)[:, :-1]), ((0, 0), (0, 1)))
    return replace(projected, targets=PROJECTED_TRUST * projected.targets + (1 - PROJECTED_TRUST) * emotions)


def plain_openings(taught: TrainingSet, vocabulary: Vocabulary) -> TrainingSet:
    """The first few words of the teacher's neutral posts, as neutral. The labelled sets have few short, plain texts."""
    base, pack = vocabulary.base, vocabulary.recipe.pack
    posts = taught.where(taught.targets[:, -1] > LIKELY_NEUTRAL)
    tokens, _ = base.read(base.tokenizer(posts.texts))
    is_plain = ~tokens.rows_with(tokens.among({*vocabulary.forms, "!"}) | (tokens.kinds == Kind.EMOTICON))
    words = compress(tokens.only(tokens.kinds == Kind.WORD).to_lists(), is_plain)
    texts = [
        (" " if pack.spaced else "").join(row[: 1 + i % BUILD.short_text_terms])
        for i, row in enumerate(words)
    ]
    return TrainingSet.of(texts, np.eye(len(base.bias))[[-1] * len(texts)], OPENING_WEIGHT)


def with_neutral_share(examples: TrainingSet, share: float) -> TrainingSet:
    """Neutral reweighted to this share. One language's posts are news and another's are rants, by chance."""
    found = examples.targets[:, -1].mean()
    targets = examples.targets * np.append(
        np.full(examples.targets.shape[1] - 1, (1 - share) / (1 - found)), share / found
    )
    return replace(examples, targets=normalise_rows(targets), weights=examples.weights * targets.sum(axis=1))


def from_list(listed: dict[str, np.ndarray], weight: float) -> TrainingSet:
    return TrainingSet.of(list(listed), np.pad(list(listed.values()), ((0, 0), (0, 1))), weight)


def training_set(
    vocabulary: Vocabulary, sets: Sequence[LabelledSet], teacher: Teacher, tests: list[str]
) -> TrainingSet:
    """No text that repeats one of `tests` is among them."""
    base, recipe, posts = vocabulary.base, vocabulary.recipe, vocabulary.recipe.taught_posts
    taught = TrainingSet.of(posts, teacher(posts, base.scheme), recipe.values["teacher_weight"])
    from_teacher = with_neutral_share(taught, TAUGHT_NEUTRAL_SHARE), plain_openings(taught, vocabulary)
    direct = (from_people(x, base) for x in sets if not x.is_projected)
    projected = (with_second_opinion(from_people(x, base), teacher, base) for x in sets if x.is_projected)
    texts = TrainingSet.concatenate([*direct, *projected, *from_teacher])
    texts = texts.where(~Quarantine(base.tokenizer(tests))(base.tokenizer(texts.texts)))
    lists = (
        from_list(vocabulary.words, recipe.values["word_weight"]),
        from_list(vocabulary.emoticons, EMOTICON_WEIGHT),
    )
    return TrainingSet.concatenate([texts, *lists])


def _balanced(targets: np.ndarray, weights: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
    """Rare emotions count for more. Emotions as a whole weigh as much against neutral as before."""
    targets = targets * np.append(regression.balanced(weights[:, None] * targets[:, :-1], power), 1)
    return normalise_rows(targets), weights * targets.sum(axis=1)


def fit_table(vocabulary: Vocabulary, examples: TrainingSet, teacher: Teacher) -> Scorer:
    base, design = vocabulary.base, Design.of(vocabulary, examples.texts, teacher)
    logits = design.amounts @ design.base + base.bias
    # The base table shares out a label that may mean several classes.
    is_open = examples.targets.sum(axis=1, keepdims=True) > 1.5
    targets = normalise_rows(examples.targets * np.where(is_open, softmax(logits), 1))
    targets, weights = _balanced(targets, examples.weights, vocabulary.recipe.values["class_balance"])
    terms = np.unique(design.amounts.indices)
    used = np.unique(design.features[terms].indices)
    problem = regression.Problem(
        design.amounts[:, terms],
        design.features[terms][:, used],
        np.column_stack((design.amounts @ design.priors, np.full(len(logits), BIAS_FREEDOM))).astype(
            np.float32
        ),
        (logits - RULED_OUT * ~examples.offered).astype(np.float32),
        np.asfortranarray(targets, np.float32),
        weights.astype(np.float32),
        vocabulary.recipe.values["term_penalty"],
        PRIOR_PENALTY,
    )
    corrections, mix, _ = regression.fit(problem, STEPS)
    sharpness = vocabulary.recipe.values["sharpness"]
    table = sharpness * (design.base + design.features[:, used] @ corrections + design.priors @ mix[:-1])
    bias = sharpness * (base.bias + BIAS_FREEDOM * mix[-1])
    _lower_listed_neutral(table, bias, design.terms, vocabulary)

    is_weak = np.abs(table).max(axis=1) < BUILD.min_pair_weight
    rows = sorted(
        (i for i, x in enumerate(design.terms) if not (JOIN in x and is_weak[i])),
        key=design.terms.__getitem__,
    )
    rounded = (np.round(table[rows] / BUILD.weight_step) * BUILD.weight_step + 0.0).astype(np.float32)
    return replace(base, terms=[design.terms[i] for i in rows], weights=rounded, bias=bias)


def _lower_listed_neutral(
    table: np.ndarray, bias: np.ndarray, terms: list[str], vocabulary: Vocabulary
) -> None:
    """Few texts have a listed word alone or negated, yet that is what people try first."""
    numbers, listed = {term: i for i, term in enumerate(terms)}, vocabulary.forms | vocabulary.emoticons
    opposites = vocabulary.base.scheme.opposites
    negated = [NOT + word for word, shares in vocabulary.words.items() if (shares @ opposites).any()]
    lower_neutral(table, bias, np.array([numbers[x] for x in listed]), BUILD.lone_word_terms)
    lower_neutral(table, bias, np.array([numbers[x] for x in negated]), BUILD.short_text_terms)
