"""Finds more words for a user's own categories: other forms of the seeds, and words that are used as they are."""

from os.path import commonprefix

import numpy as np

from emolex_tasks.common.arrays import centred, unit_rows
from emolex_tasks.methods.base import LearnedWord
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined.learning.words import Words
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text.packs import Pack

SHORTEST_STEM, LONGEST_ENDING, LONGEST_SUFFIX = 5, 3, 5


def category_words(inputs: Inputs, words: Words | None, p: Parameters) -> dict[str, LearnedWord]:
    """`words` is None for a corpus that is too small. A word that fits several categories joins the closest."""
    assert inputs.starter
    scorer, found = inputs.starter.scorer, []

    def agreement(terms: list[str], seeds: list[str]) -> np.ndarray:
        """The cosine between each term's emotions in the starter and the seeds'. It rules out antonyms."""
        theirs, ours = (centred(scorer.vectors(each)[:, :-1]) for each in (terms, seeds))
        return unit_rows(theirs) @ unit_rows(ours.mean(axis=0, keepdims=True))[0]

    for category in sorted(set(inputs.category_seeds.values())):
        seeds = [seed for seed, name in inputs.category_seeds.items() if name == category]
        forms = sorted({form for seed in seeds for form in forms_of(seed, scorer.terms, inputs.pack)})
        cosines = agreement(forms, seeds).tolist()
        found += [
            (1 + x, form, category)
            for form, x in zip(forms, cosines, strict=True)
            if x > p.min_form_agreement
        ]
        if words and (rows := [i for i, word in enumerate(words.features.words) if word in seeds]):
            vectors, names = words.computed.neighbours, words.features.words
            cosines = vectors @ unit_rows(vectors[rows].mean(axis=0, keepdims=True))[0]
            agrees = words.is_emotional & (agreement(names, seeds) > p.min_similar_agreement)
            is_similar = (cosines > p.min_similarity) & np.where(words.is_known, agrees, words.new() > 0)
            found += [(float(cosines[i]), names[i], category) for i in np.flatnonzero(is_similar)]
    return {
        word: LearnedWord(x, category=name) for x, word, name in sorted(found) if word not in inputs.own_seeds
    }


def forms_of(seed: str, terms: list[str], pack: Pack) -> list[str]:
    """The words with its lemma or its stem; in Chinese, the words that hold it and start with no negator."""
    if not pack.spaced:
        return [x for x in terms if seed in x and len(seed) > 1 and x.isalpha() and x[0] not in pack.negators]
    from simplemma import lemmatize

    def is_form(word: str) -> bool:
        stem = len(commonprefix([word, seed]))  # noqa: RUF071 (these are words, not paths)
        shares_stem = stem >= max(SHORTEST_STEM, len(seed) - LONGEST_ENDING, len(word) - LONGEST_SUFFIX)
        return shares_stem or lemmatize(word, pack.lang) == lemmatize(seed, pack.lang)

    return [word for word in terms if word.startswith(seed[:3]) and word.isalpha() and is_form(word)]
