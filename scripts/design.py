"""The rows of a starter's table, what is known of each beforehand, and where each occurs in the training texts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from base_build import plain_name
from recipes import Recipe
from scipy import sparse
from simplemma.strategies.dictionaries.dictionary_factory import DEFAULT_DICTIONARY_FACTORY
from teacher import Teacher

from emolex_tasks.common.arrays import centred, normalise_rows
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.pairs import JOIN, common_pairs
from emolex_tasks.text.slang import merges_for
from emolex_tasks.text.terms import NOT, shared_parts
from emolex_tasks.text.tokens import Kind, look_up, numbering

FEWEST_PAIR_TEXTS = 3
CLEAR_RATING = 0.6  # of an emoji's major emotion, from 0 to 1


@dataclass(frozen=True)
class Vocabulary:
    """The base table, made to keep the listed words whole, and the emotions that the lists give to terms."""

    recipe: Recipe
    base: Scorer

    @classmethod
    def of(cls, recipe: Recipe, base: Scorer) -> Self:
        if not recipe.pack.spaced:
            words = sorted({word for words in recipe.words.values() for word in words})
            base = replace(base, words=sorted({*base.words, *(x for x in words if not x.isascii())}))
            base = replace(base, merges=sorted({*base.merges, *merges_for(words, base.tokenizer)}))
        return cls(recipe, base)

    @cached_property
    def lemmas(self) -> Mapping[str, str]:
        """Each form's dictionary form, both in lower case."""
        if not self.recipe.pack.spaced:
            return {}
        dictionary = DEFAULT_DICTIONARY_FACTORY.get_dictionary(self.recipe.lang)
        capitalised = {form.lower(): x.lower() for form, x in dictionary.items() if not form.islower()}
        return capitalised | {form: x.lower() for form, x in dictionary.items() if form.islower()}

    def _as_terms(self, lists: Mapping[str, Sequence[str]]) -> dict[str, np.ndarray]:
        """Each listed word that is cut as one token, with even shares for the emotions that list it."""
        votes: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(self.base.scheme)))
        for row, words in zip(self.base.scheme.folding(list(lists)), lists.values(), strict=True):
            for tokens in Merger(self.base.merges)(self.base.tokenizer(list(words))).to_lists():
                if len(tokens) == 1:
                    votes[tokens[0]] = np.maximum(votes[tokens[0]], row)
        return dict(zip(votes, normalise_rows(np.array(list(votes.values()))), strict=True))

    @cached_property
    def words(self) -> dict[str, np.ndarray]:
        """The words of the pack's lists and the recipe's, as they are written there. The pack's have the last word."""
        pack = self.recipe.pack
        words = self._as_terms(self.recipe.words) | self._as_terms(pack.cues) | self._as_terms(pack.seeds)
        return {word: shares for word, shares in words.items() if word not in pack.function_words}

    @cached_property
    def common_words(self) -> list[str]:
        """The commonest words of the whole language, many of which the posts and the labelled sets lack."""
        from wordfreq import top_n_list

        tokens = self.base.tokenizer(top_n_list(self.recipe.lang, self.recipe.values["common_words"]))
        words = {row[0] for row in tokens.to_lists() if len(row) == 1}
        return sorted(filter(str.isalpha, words.union(self.base.terms) if self.recipe.pack.spaced else words))

    @cached_property
    def forms(self) -> dict[str, np.ndarray]:
        """`words`, and the other forms of the recipe's."""
        emotion_of = {word: name for name, words in self.recipe.words.items() for word in words}
        forms = defaultdict(list)
        for form, lemma in self.lemmas.items():
            if lemma in emotion_of and form not in self.recipe.pack.function_words:
                forms[emotion_of[lemma]].append(form)
        return (self._as_terms(forms) if forms else {}) | self.words

    @cached_property
    def emoticons(self) -> dict[str, np.ndarray]:
        """The listed and the clearly rated emoticons, and the sites' variants of them."""
        rated = defaultdict(list)
        for emoticon, rating in self.recipe.emoticon_ratings():
            for name in compress(self.base.scheme.names, np.array(rating) >= max(*rating, CLEAR_RATING)):
                rated[name].append(emoticon)
        listed = self._as_terms(rated)
        names = [x[1:-1] for x in listed if x.startswith("[") and not x.isascii()]
        variants = [*self.base.terms, *(f"[{x}r]" for x in names), *(f"[tv_{x}]" for x in names)]
        return {x: listed[plain] for x in variants if (plain := plain_name(x)) in listed} | listed


@dataclass(frozen=True)
class Design:
    terms: list[str]
    amounts: sparse.csr_array  # (text, term), as the scorer counts them
    features: sparse.csr_array  # (term, feature): a term is itself, its parts and its dictionary form
    priors: np.ndarray  # (term, column): what the base table, the lists and the teacher say
    base: np.ndarray  # (term, emotions and neutral)

    @classmethod
    def of(cls, vocabulary: Vocabulary, texts: list[str], teacher: Teacher) -> Self:
        base, pack = vocabulary.base, vocabulary.recipe.pack
        pairs = common_pairs(Merger(base.merges)(base.tokenizer(texts)), pack, FEWEST_PAIR_TEXTS)
        pairs = sorted(set(pairs).difference(base.terms))
        with_pairs = np.pad(base.weights, ((0, len(pairs)), (0, 0)))
        evidence = replace(base, terms=[*base.terms, *pairs], weights=with_pairs).evidence(texts)
        negated = {NOT + word: shares @ base.scheme.opposites for word, shares in vocabulary.forms.items()}
        listed = vocabulary.forms | vocabulary.emoticons | negated
        terms = list(dict.fromkeys([*evidence.terms, *base.terms, *vocabulary.common_words, *listed]))
        parts, made_of = shared_parts(terms, pack)
        terms = list(dict.fromkeys([*terms, *parts]))
        amounts = evidence.amounts
        amounts.resize((len(texts), len(terms)))
        made_of.resize((len(terms), len(parts)))

        numbers = {term: i for i, term in enumerate(terms)}
        table = base.vectors(terms)
        strength = np.linalg.norm(centred(table[:, :-1]), axis=1)
        shares = np.zeros((len(terms), len(base.scheme)), np.float32)
        shares[[numbers[term] for term in listed]] = list(listed.values())
        is_pair = np.array([JOIN in term for term in terms])
        is_part = np.array([len(term) > 2 and term.endswith("*") and "*" in term[:2] for term in terms])
        is_whole = ~is_pair & ~is_part
        is_negated = np.array([term.startswith(NOT) for term in terms])
        is_emoticon = np.array(base.tokenizer.kinds(terms)) == Kind.EMOTICON
        is_emoticon &= is_whole & ~is_negated
        emoticon_prior = 3 * (shares.sum(axis=1) * is_emoticon)
        if "base_sets" in vocabulary.recipe.values:
            # This base has weighed itself and the pack's words against the labels already.
            is_new = np.array([term.removeprefix(NOT) not in pack.known_words for term in terms])
            priors = [3 * shares * is_new[:, None], emoticon_prior]
        else:
            priors = [3 * shares, is_whole, emoticon_prior, is_negated * strength, table, strength]
        priors.append(
            teacher_priors(terms, vocabulary.common_words, teacher(vocabulary.common_words, base.scheme))
        )

        # A term that the posts or the lists find emotional may move further.
        freedom = np.where(is_whole, 0.5 + np.minimum(strength / 3 + shares.sum(axis=1) / 2, 1.5), 1.2)
        own = sparse.eye_array(len(terms)) + made_of @ _one_hot([numbers[x] for x in parts], len(terms))
        stems = [_stem(term, vocabulary.lemmas) for term in terms]
        _, stem_numbers, sharers = np.unique(stems, return_inverse=True, return_counts=True)
        shared = _one_hot(stem_numbers, len(sharers))[:, sharers > 1]
        features = sparse.hstack((own, shared), format="csr") * freedom[:, None]
        return cls(
            terms,
            amounts,
            sparse.csr_array(features, dtype=np.float32),
            np.column_stack(priors).astype(np.float32),
            table,
        )


def teacher_priors(terms: list[str], words: list[str], probabilities: np.ndarray) -> np.ndarray:
    """Per term, what the teacher makes of it as a text by itself, or of the word that it negates.

    As labels these would teach little, since a word alone is unlike a word in a sentence. As features, the fit
    learns how far to trust them, and applies that to the many words that no training text has.
    """
    logs = centred(np.log(probabilities + 1e-3))
    logs -= np.median(logs, axis=0)
    numbers = dict(numbering(words))
    plain = look_up(terms, numbers)
    negated = look_up([term[1:] if term.startswith(NOT) else "" for term in terms], numbers)
    columns = (4 * probabilities, plain), (4 * probabilities**2, plain), (logs, plain), (logs, negated)
    return np.hstack([values[rows] * (rows >= 0)[:, None] for values, rows in columns])


def _stem(term: str, lemmas: Mapping[str, str]) -> str:
    """What a term shares a weight with: its dictionary form, negated if it is; or an emoticon's plain name."""
    word = term.removeprefix(NOT)
    return term.removesuffix(word) + lemmas.get(word, plain_name(word))


def _one_hot(columns: Sequence[int] | np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(columns)), (np.arange(len(columns)), columns)), shape=(len(columns), width)
    )
