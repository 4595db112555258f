"""Finds the proper names in a language with no tagger, so that they do not become entries."""

from collections.abc import Iterable, Mapping

import pyarrow as pa
from duckdb import DuckDBPyConnection
from simplemma.strategies.dictionaries.dictionary_factory import (
    DEFAULT_DICTIONARY_FACTORY,
    SUPPORTED_LANGUAGES,
)

from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.stages.build.context import Build
from emolex_tasks.text.candidates import NAME_TAGS
from emolex_tasks.text.packs import Pack

SAMPLED_POSTS = 200_000


def name_tags(build: Build, db: DuckDBPyConnection, words: Iterable[str]) -> dict[str, str]:
    """A name has a capital in the dictionary, or in most of the posts that have it in mid-sentence."""
    found = query(db, "capitalised_words", {"posts": _sample(build)})["word"].to_pylist()
    capitalised = set(build.inputs.tokenizer.terms(found))
    return {
        word: NAME_TAGS[0]
        for word in sorted(capitalised.union(words))
        if (word in capitalised or _lemma(word, build.inputs.pack).istitle())
        and not _is_noun(word, build.inputs.pack)
    }


def is_common_word(word: str, pack: Pack) -> bool:
    """Whether the dictionary has it, and has no name that is spelt the same. With no dictionary, any word is."""
    lemmas = _dictionary(pack)
    is_name = lemmas.get(word.capitalize(), "").istitle()
    return not lemmas or _is_noun(word, pack) or (word in lemmas and not is_name)


def _lemma(word: str, pack: Pack) -> str:
    """The dictionary's form of a word in lower case, with a capital if it takes one; empty if it has none."""
    lemmas = _dictionary(pack)
    return lemmas.get(word) or lemmas.get(word.capitalize(), "")


def _dictionary(pack: Pack) -> Mapping[str, str]:
    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(pack.lang) if pack.lang in SUPPORTED_LANGUAGES else {}


def _is_noun(word: str, pack: Pack) -> bool:
    if not pack.noun_endings:
        return False
    lemmas = _dictionary(pack)
    lemma = lemmas.get(word.capitalize(), "")
    forms = {lemma.removesuffix("e") + ending for ending in pack.noun_endings} - {lemma}
    return any(lemmas.get(form) == lemma for form in forms)


def _sample(build: Build) -> pa.Table:
    """Picked by key, so that it does not depend on how the posts are sliced."""
    step = 1 + build.plan.posts // SAMPLED_POSTS
    slices = (read_slice(build.workspace, part, ["text", "key"]) for part in build.plan.slices)
    return pa.concat_tables(posts.filter(posts["key"].to_numpy() % step == 0) for posts in slices)
