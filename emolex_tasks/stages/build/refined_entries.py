"""Which of a `refined` build's terms are listed as entries, and how strong each is."""

from itertools import compress

import numpy as np
import pyarrow as pa

from emolex_tasks.common.arrays import rounded_shares
from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.lexicon.entries import HALF_TRUST_POSTS, distributions_of, entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods import refined
from emolex_tasks.methods.prior import Starter
from emolex_tasks.stages.build.inputs import Build
from emolex_tasks.stages.build.views import Views
from emolex_tasks.text.candidates import coinages, eligible, is_fragment
from emolex_tasks.text.terms import presence
from emolex_tasks.text.tokens import Kind, Tokens
from emolex_tasks.text.usage import usages

# An entry's major emotion must have this multiple of an even share. A noun mostly names a topic, so it
# has to lean further, and ranks lower.
WEAKEST_WORD, WEAKEST_NOUN, NOUN_DISCOUNT = 1.7, 2.5, 0.7
ALWAYS_ENOUGH = 0.7  # with two or three emotions, those multiples would ask for certainty


def refined_entries(
    build: Build, views: Views, tags: dict[str, str], scorer: Scorer, starter: Starter | None
) -> pa.Table:
    wholes = views.terms.wholes
    posts = dict(zip(wholes.vocabulary, views.support.tolist(), strict=False))
    is_common = (views.support * views.steadiness)[: len(posts)] >= build.settings.min_count
    admitted = build.listed_words | coinages(tags, build.pack)
    common = compress(wholes.vocabulary, eligible(wholes, tags, build.pack, admitted) & is_common)
    own = [w for w in common if w in build.listed_words or not is_fragment(w, tags.get(w, ""), build.pack)]
    own += compress(wholes.vocabulary, wholes.among(set(build.cues)) & (wholes.kinds == Kind.WORD))
    facts = {word: (posts[word], tags.get(word, "")) for word in own} | (
        starter.entries(posts) if starter else {}
    )

    words = sorted(facts)
    counts, word_tags = np.array([facts[word][0] for word in words], int), [facts[word][1] for word in words]
    is_cue = np.array([word in build.cues for word in words], bool)
    is_noun = np.array([tag.startswith(("n", "x")) for tag in word_tags], bool) & ~is_cue
    distributions, chance = refined.alone(scorer.vectors(words), scorer.bias)
    trust = np.where(is_cue, 1, counts / (counts + HALF_TRUST_POSTS)) * np.where(is_noun, NOUN_DISCOUNT, 1)
    weakest = np.minimum(np.where(is_noun, WEAKEST_NOUN, WEAKEST_WORD) / len(build.scheme), ALWAYS_ENOUGH)
    kept = is_cue | (distributions.max(axis=1) >= weakest)
    return entry_table(
        build.scheme,
        list(compress(words, kept)),
        rounded_shares(distributions[kept], 4),
        counts[kept],
        list(compress(word_tags, kept)),
        (chance * trust)[kept],
    )


def entries_by_pos(
    build: Build, views: Views, tokens: Tokens, tags: dict[str, str], entries: pa.Table
) -> pa.Table:
    """A row per word and part of speech: the word's distribution, moved by the posts that use it so."""
    words = entries["term"].to_pylist()
    names, used_as = usages(tokens, tags, build.pack)
    rows = dict(zip(words, range(len(words)), strict=True))
    entry_of = tokens.renumbering(rows)[tokens.ids]
    uses = Tokens(
        [""] * len(words) * len(names), tokens.kinds, entry_of * len(names) + used_as, tokens.offsets
    )
    holds = presence(uses.where(entry_of >= 0)).sign()
    counts = (holds.T @ views.labels).reshape(len(words), len(names), len(build.scheme))
    distributions = refined.per_usage(distributions_of(entries, build.scheme), counts)
    posts = posts_holding(holds).reshape(len(words), len(names))
    word, usage = np.nonzero(posts >= build.settings.min_count)
    return entry_table(
        build.scheme,
        [words[i] for i in word],
        distributions[word, usage],
        posts[word, usage],
        [names[i] for i in usage],
    )
