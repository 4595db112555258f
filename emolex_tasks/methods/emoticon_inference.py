"""From an emoticon to a distribution over emotions."""

import numpy as np
from scipy import sparse

from emolex_tasks.common.arrays import normalise_rows, safe_reciprocal

PRIOR_SENTENCES = 4  # how many labelled sentences the corpus's estimate counts for
PRIOR_POSTS = 10  # how many posts the class shares count for, in that estimate
SHARPNESS = 2  # company is a blurred witness: a mean of distributions is flatter than its parts


def bayes(counts: np.ndarray) -> np.ndarray:
    """P(c | a) from (emoticon, emotion) counts. P(c) P(a | c) is n(a, c) / N, so the totals cancel."""
    return normalise_rows(counts.astype(float))


def from_company(
    holds: sparse.csr_array, evidence: np.ndarray, own: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """What the other signals in its posts say of each emoticon.

    `holds` is (post, emoticon), `evidence` each post's summed signals, and `own` each emoticon's part in that.
    """
    pairs = holds.tocoo()
    company = evidence[pairs.row] - own[pairs.col]
    company = normalise_rows(np.where(company > 1e-6, company, 0))
    sums = np.column_stack([np.bincount(pairs.col, column, holds.shape[1]) for column in company.T])
    usual = normalise_rows(normalise_rows(evidence).sum(axis=0, keepdims=True))
    lift = normalise_rows(sums + PRIOR_POSTS * usual) * safe_reciprocal(usual)
    return normalise_rows(shares * lift**SHARPNESS) * (sums.sum(axis=1, keepdims=True) >= PRIOR_POSTS)


def shrunk(counts: np.ndarray, estimate: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Labelled counts pulled toward the corpus's estimate, or toward the class shares where there is none."""
    fallback = shares * (counts.sum(axis=1, keepdims=True) >= PRIOR_SENTENCES)
    return normalise_rows(
        counts + PRIOR_SENTENCES * np.where(estimate.any(axis=1, keepdims=True), estimate, fallback)
    )
