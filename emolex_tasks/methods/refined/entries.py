"""Which of a `refined` build's terms are listed as entries, and how strong each is."""

from itertools import compress

import numpy as np
import pyarrow as pa

from emolex_tasks.common.arrays import rounded_shares
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.lexicon.entries import HALF_TRUST_POSTS, distributions_of, entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import LearnedWord
from emolex_tasks.methods.refined import weights
from emolex_tasks.methods.refined.features import Features
from emolex_tasks.text.candidates import coinages, eligible, is_fragment
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Kind, Tokens
from emolex_tasks.text.usage import usages


def refined_entries(features: Features, scorer: Scorer) -> pa.Table:
    inputs, learning, p = features.inputs, features.evidence.learning, features.p
    starter = inputs.starter.table if inputs.starter else pa.table({"term": [], "posts": [], "pos": []})
    known, known_posts, known_tags = (starter[name].to_pylist() for name in ("term", "posts", "pos"))
    starter_posts = dict(zip(known, known_posts, strict=True))
    tags = features.evidence.counts.tags | dict(zip(known, known_tags, strict=True))
    posts = (
        learning.posts
        if inputs.starter
        else dict(zip(features.terms.names, features.support.tolist(), strict=True))
    )
    cues = compress(inputs.cues, inputs.tokenizer.kinds(list(inputs.cues)) == Kind.WORD)
    words = sorted({*known, *cues, *learning.words, *(() if inputs.starter else _common_words(features))})

    own, others = (
        np.array([counts.get(word, 0) for word in words], int) for counts in (posts, starter_posts)
    )
    is_listed = np.array([word in inputs.cues or word in learning.words for word in words], bool)
    is_noun = np.array([tags.get(word, "").startswith(("n", "x")) for word in words], bool) & ~is_listed
    vectors = scorer.vectors(words)
    distributions, chance = weights.alone(vectors, scorer.bias)
    trust = np.where(
        [word in inputs.cues for word in words], 1, (own + others) / (own + others + HALF_TRUST_POSTS)
    )
    weakest = np.minimum(
        np.where(is_noun, p.min_noun_lift, p.min_word_lift) / len(inputs.scheme), p.max_needed_share
    )
    kept = is_listed | (distributions.max(axis=1) >= weakest)
    if inputs.starter and not inputs.training and inputs.scheme.names == inputs.starter.emotions:
        kept[:] = True
    elif inputs.starter and not inputs.scheme.folding(inputs.starter.emotions).any(axis=1).all():
        likeliest = weights.logits_alone(vectors, scorer.bias).argmax(axis=1)
        kept &= likeliest < len(inputs.scheme)  # not another emotion's
    words = list(compress(words, kept))
    return entry_table(
        inputs.scheme,
        words,
        rounded_shares(distributions[kept], 4),
        own[kept],
        [tags.get(word, "") for word in words],
        (chance * trust * np.where(is_noun, p.noun_discount, 1))[kept],
        **(_origins(words, features) | {"starter_posts": others[kept]} if inputs.starter else {}),
    )


def _origin(learned: LearnedWord | None, *, is_own_seed: bool) -> str:
    if is_own_seed:
        return "user"
    if not learned:
        return "starter"
    return "changed" if learned.starter_emotion else "new"


def _origins(words: list[str], features: Features) -> dict[str, pa.Array]:
    learned = [features.evidence.learning.words.get(word) for word in words]
    origins = [
        _origin(x, is_own_seed=word in features.inputs.own_seeds)
        for word, x in zip(words, learned, strict=True)
    ]
    return {
        "origin": pa.array(origins, pa.string()),
        "starter_emotion": pa.array([x and x.starter_emotion for x in learned], pa.string()),
        "evidence": pa.array([round(x.evidence, 2) if x else 0 for x in learned], pa.float64()),
    }


def _common_words(features: Features) -> list[str]:
    """The corpus's content words, for a build with no starter."""
    inputs, tags, wholes = features.inputs, features.evidence.counts.tags, features.terms.wholes
    is_common = (features.support * features.steadiness)[: len(wholes.vocabulary)] >= features.p.min_count
    admitted = inputs.listed_words | coinages(tags, inputs.pack)
    common = compress(wholes.vocabulary, eligible(wholes, tags, inputs.pack, admitted) & is_common)
    return [w for w in common if w in inputs.listed_words or not is_fragment(w, tags.get(w, ""), inputs.pack)]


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
