"""Which of a `refined` build's terms are listed as entries, and how strong each is."""

from itertools import compress

import numpy as np
import pyarrow as pa

from emolex_tasks.common.arrays import rounded_shares
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.lexicon.entries import HALF_TRUST_POSTS, distributions_of, entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.refined import weights
from emolex_tasks.methods.refined.features import Features
from emolex_tasks.text.candidates import coinages, eligible, is_fragment
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Kind, Tokens
from emolex_tasks.text.usage import usages


def refined_entries(features: Features, scorer: Scorer) -> pa.Table:
    inputs, tags, starter, p = features.inputs, features.evidence.counts.tags, features.starter, features.p
    wholes = features.terms.wholes
    posts = dict(zip(wholes.vocabulary, features.support.tolist(), strict=False))
    is_common = (features.support * features.steadiness)[: len(posts)] >= p.min_count
    admitted = inputs.listed_words | coinages(tags, inputs.pack)
    common = compress(wholes.vocabulary, eligible(wholes, tags, inputs.pack, admitted) & is_common)
    own = [w for w in common if w in inputs.listed_words or not is_fragment(w, tags.get(w, ""), inputs.pack)]
    own += compress(wholes.vocabulary, wholes.among(set(inputs.cues)) & (wholes.kinds == Kind.WORD))
    facts = {word: (posts[word], tags.get(word, "")) for word in own} | (
        starter.entries(posts) if starter else {}
    )

    words = sorted(facts)
    counts, word_tags = np.array([facts[word][0] for word in words], int), [facts[word][1] for word in words]
    is_cue = np.array([word in inputs.cues for word in words], bool)
    is_noun = np.array([tag.startswith(("n", "x")) for tag in word_tags], bool) & ~is_cue
    distributions, chance = weights.alone(scorer.vectors(words), scorer.bias)
    trust = np.where(is_cue, 1, counts / (counts + HALF_TRUST_POSTS)) * np.where(is_noun, p.noun_discount, 1)
    weakest = np.minimum(
        np.where(is_noun, p.min_noun_lift, p.min_word_lift) / len(inputs.scheme), p.max_needed_share
    )
    kept = is_cue | (distributions.max(axis=1) >= weakest)
    return entry_table(
        inputs.scheme,
        list(compress(words, kept)),
        rounded_shares(distributions[kept], 4),
        counts[kept],
        list(compress(word_tags, kept)),
        (chance * trust)[kept],
    )


def entries_by_pos(features: Features, tokens: Tokens, entries: pa.Table) -> pa.Table:
    """A row per word and part of speech: the word's distribution, moved by the posts that use it so."""
    inputs, tags, p = features.inputs, features.evidence.counts.tags, features.p
    words = entries["term"].to_pylist()
    names, used_as = usages(tokens, tags, inputs.pack)
    rows = dict(zip(words, range(len(words)), strict=True))
    entry_of = tokens.renumbering(rows)[tokens.ids]
    uses = Tokens(
        [""] * len(words) * len(names), tokens.kinds, entry_of * len(names) + used_as, tokens.offsets
    )
    holds = presence(uses.where(entry_of >= 0)).sign()
    counts = (holds.T @ features.labels).reshape(len(words), len(names), len(inputs.scheme))
    distributions = weights.per_usage(distributions_of(entries, inputs.scheme), counts, p.log_odds_prior)
    posts = posts_holding(holds).reshape(len(words), len(names))
    word, usage = np.nonzero(posts >= p.min_count)
    return entry_table(
        inputs.scheme,
        [words[i] for i in word],
        distributions[word, usage],
        posts[word, usage],
        [names[i] for i in usage],
    )
