"""The share of texts that has each emotion, by period and group, with 95% intervals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from emolex_tasks.analysis import estimates
from emolex_tasks.analysis.estimates import Estimate
from emolex_tasks.analysis.posts import Batch, Days, Grouping, map_batches
from emolex_tasks.analysis.totals import (
    COUNT,
    Scored,
    classes_of,
    column,
    in_scheme,
    matrix,
    summed,
    unscored_totals,
)
from emolex_tasks.common.errors import UserError
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.lexicon.tables import renamed

THIN = 30  # a row with fewer texts is drawn as uncertain
VALENCE = "valence"
DIGITS = 4


def totals_of(batches: Iterable[Batch], by: Grouping, days: Days, *, neutral: bool = True) -> pa.Table:
    """Where several languages are mixed, the commonest one's lexicon names the emotions."""
    work = partial(_batch_totals, by, days.zone, neutral)
    sizes = Counter[Lexicon]()

    def counted() -> Iterator[Batch]:
        for batch in days.select(batches):
            if batch.lexicon is not None:
                sizes[batch.lexicon] += len(batch.posts)
            yield batch

    totals = summed(map_batches(work, counted()), by.keys)
    if not len(totals):
        raise UserError("there are no posts" + " in that range of days" * days.is_bounded)
    if not sizes:
        raise UserError("none of the posts is in a language that has a lexicon; name one with --lang")
    return in_scheme(totals, max(sizes, key=sizes.__getitem__).scorer.scheme)


def _batch_totals(by: Grouping, zone: str, neutral: bool, scorer: Scorer | None, posts: pa.Table) -> pa.Table:
    keys = by.keys_of(posts, zone)
    if scorer is None:
        return unscored_totals(len(posts), keys)
    return Scored.of(scorer, posts, neutral=neutral).totals(keys)


def shares_of(totals: pa.Table, by: Grouping, zone: str) -> pa.Table:
    """The shares as the lexicon counts them. Their intervals allow for the number of texts, not for its errors."""
    classes, texts = classes_of(totals), column(totals, "texts")[:, None]
    shares = estimates.share(matrix(totals, COUNT, classes), texts)
    valence = estimates.signed_mean(
        column(totals, VALENCE)[:, None], column(totals, "squares")[:, None], texts
    )
    return shares_table(totals, by, zone, classes, shares, valence)


def shares_table(
    totals: pa.Table,
    by: Grouping,
    zone: str,
    classes: list[str],
    shares: Estimate,
    valence: Estimate,
    labels: np.ndarray | None = None,
) -> pa.Table:
    texts = column(totals, "texts")

    def cells(values: np.ndarray) -> pa.Array:
        return pa.array(values.round(DIGITS) + 0.0, mask=texts == 0)

    value, low, high = map(np.column_stack, zip(shares, valence, strict=True))
    columns = {"texts": texts} | {name: cells(value[:, i]) for i, name in enumerate(classes)}
    for i, name in enumerate([*classes, VALENCE]):
        columns |= {
            name: cells(value[:, i]),
            f"{name}_low": cells(low[:, i]),
            f"{name}_high": cells(high[:, i]),
        }
    columns["no_text"] = column(totals, "no_text")
    if "no_lexicon" in totals.column_names:
        columns["no_lexicon"] = column(totals, "no_lexicon")
    if labels is not None:
        columns["labels"] = labels
    keys = {}
    if by.period:
        keys[by.period] = totals["period"]
        columns["timezone"] = pa.repeat(zone, len(totals))
    if by.column:
        keys[renamed([by.column], [*keys, *columns])[0]] = totals["group"]
    return pa.table(keys | columns)
