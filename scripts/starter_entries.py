"""The words that a starter lists, with the emotions that its table gives each."""

from itertools import compress

import numpy as np
import pyarrow as pa
from design import Vocabulary

from emolex_tasks.common.arrays import rounded_shares
from emolex_tasks.lexicon.entries import HALF_TRUST_POSTS, entry_table
from emolex_tasks.lexicon.kinds import with_kinds
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.weights import alone
from emolex_tasks.stages.build.names import is_common_word

BUILD = Parameters()


def starter_entries(scorer: Scorer, vocabulary: Vocabulary, candidates: pa.Table) -> pa.Table:
    """The listed words, and those of the base build's entries that still lean toward an emotion."""
    pack = vocabulary.recipe.pack
    found = zip(*(candidates[name].to_pylist() for name in ("term", "posts", "pos")), strict=True)
    # Some posts are all in lower case, so only the dictionary can rule out a name.
    facts = dict.fromkeys(vocabulary.words, (0, "")) | {
        word: (posts, tag)
        for word, posts, tag in found
        if word in vocabulary.words or not pack.spaced or is_common_word(word, pack)
    }
    words = sorted(facts)
    posts = np.array([facts[word][0] for word in words])
    is_listed = np.array([word in vocabulary.forms for word in words])
    distributions, chance = alone(scorer.vectors(words), scorer.bias)
    is_noun = np.array([facts[word][1].startswith(("n", "x")) for word in words]) & ~is_listed
    lift = distributions.max(axis=1) * len(scorer.scheme)
    kept = is_listed | (lift >= np.where(is_noun, BUILD.min_noun_lift, BUILD.min_word_lift))
    trust = np.where(is_listed, 1, posts / (posts + HALF_TRUST_POSTS)) * np.where(
        is_noun, BUILD.noun_discount, 1
    )
    entries = entry_table(
        scorer.scheme,
        list(compress(words, kept)),
        rounded_shares(distributions[kept], 4),
        posts[kept],
        [facts[word][1] for word in compress(words, kept)],
        (chance * trust)[kept],
    )
    return with_kinds(entries, pack, scorer.scheme, [])
