"""Finds more words for a user's own categories, from a few seeds."""

from emolex_tasks.methods.base import LearnedWord
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.text.dictionary import forms_of


def category_words(inputs: Inputs, candidates: list[str]) -> dict[str, LearnedWord]:
    found = {
        word: LearnedWord(1.0, category=category)
        for seed, category in inputs.category_seeds.items()
        for word in forms_of(seed, candidates, inputs.pack)
    }
    return {word: x for word, x in found.items() if word not in inputs.seeds}
