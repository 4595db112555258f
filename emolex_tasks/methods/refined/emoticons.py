"""An emoticon's emotions, from labelled sentences and from the other signals in its posts."""

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal
from emolex_tasks.corpus.counts import posts_holding, vertex_counts
from emolex_tasks.methods.base import Emoticons
from emolex_tasks.methods.inputs import Inputs, as_matrix
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text import clauses
from emolex_tasks.text.tokens import Kind, Tokens


def infer_emoticons(inputs: Inputs, posts: Tokens, p: Parameters) -> Emoticons:
    seen = {posts.vocabulary[i] for i in np.flatnonzero(posts.kinds == Kind.EMOTICON)}
    names, emotions = sorted(seen.union(inputs.emoticon_counts).difference(inputs.cues)), len(inputs.scheme)
    counts = as_matrix(inputs.emoticon_counts, names, emotions).astype(float)
    holds = vertex_counts(posts, names).sign()
    shares = normalise_rows(counts.sum(axis=0, keepdims=True) + 1)
    distributions = shrunk(counts, np.zeros_like(counts), shares, p)
    if p.uses("new-emoticons"):
        is_cue = posts.among(set(inputs.cues))
        plain = posts.per_block(lambda x: x.where(is_cue.take(x.ids) & ~clauses.negated(x, inputs.pack)))
        cues = vertex_counts(Tokens.concatenate(plain), list(inputs.cues)).sign()
        signals = holds @ distributions + cues @ np.reshape(list(inputs.cues.values()), (-1, emotions))
        distributions = shrunk(
            counts, from_other_signals(holds, signals, distributions, shares, p), shares, p
        )
    return Emoticons(names, distributions, posts_holding(holds))


def from_other_signals(
    holds: sparse.csr_array, signals: np.ndarray, own: np.ndarray, shares: np.ndarray, p: Parameters
) -> np.ndarray:
    """`holds` is (post, emoticon), `signals` each post's summed signals, and `own` each emoticon's part in that."""
    pairs, prior = holds.tocoo(), p.emoticon_prior_posts
    others = signals[pairs.row] - own[pairs.col]
    others = normalise_rows(np.where(others > 1e-6, others, 0))
    sums = np.column_stack([np.bincount(pairs.col, column, holds.shape[1]) for column in others.T])
    usual = normalise_rows(normalise_rows(signals).sum(axis=0, keepdims=True))
    lift = normalise_rows(sums + prior * usual) * safe_reciprocal(usual)
    return normalise_rows(shares * lift**p.emoticon_sharpness) * (sums.sum(axis=1, keepdims=True) >= prior)


def shrunk(counts: np.ndarray, estimate: np.ndarray, shares: np.ndarray, p: Parameters) -> np.ndarray:
    """Labelled counts pulled toward the corpus's estimate, or toward the class shares where there is none."""
    prior = p.emoticon_prior_sentences
    fallback = shares * (counts.sum(axis=1, keepdims=True) >= prior)
    return normalise_rows(counts + prior * np.where(estimate.any(axis=1, keepdims=True), estimate, fallback))
