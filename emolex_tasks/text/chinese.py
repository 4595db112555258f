"""Chinese word segmentation and part-of-speech tags, by rjieba or jieba."""

import logging
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

Cut = Callable[[str], list[str]]

# Far above any dictionary word's frequency, so that a user's word wins over its neighbours.
USER_WORD_FREQUENCY = 5_000_000


@lru_cache(maxsize=8)
def segmenter(engine: str, common_words: frozenset[str], user_words: frozenset[str]) -> Cut:
    """An engine of its own for each dictionary, so that one lexicon's words never reach another's."""
    if engine == "jieba":
        import jieba

        jieba.setLogLevel(logging.WARNING)
        instance = jieba.Tokenizer()
        cut = instance.lcut
    else:
        instance = _rjieba_extension().Jieba()
        cut = instance.cut
    for word in sorted(common_words):
        instance.add_word(word, None, None)
    for word in sorted(user_words):
        instance.add_word(word, USER_WORD_FREQUENCY, None)
    return cut


def _rjieba_extension() -> Any:
    """The compiled module alone. Importing its package builds a default engine, which costs as much as ours."""
    name = "rjieba.rjieba"
    if name not in sys.modules:
        package: Any = find_spec("rjieba")
        spec: Any = PathFinder.find_spec(name, package.submodule_search_locations)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def tag_words(words: Iterable[str]) -> list[str]:
    """One tag per word: jieba's tags belong to the word, not to its place in a sentence."""
    import rjieba

    return [parts[0][1] if len(parts := rjieba.tag(word)) == 1 else "x" for word in words]
