"""Shares corrected by a labelled sample of the same posts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from emolex_tasks.analysis import estimates
from emolex_tasks.analysis.posts import Batch, Days, Grouping, periods
from emolex_tasks.analysis.sample import post_ids
from emolex_tasks.analysis.shares import VALENCE, shares_table, totals_of
from emolex_tasks.analysis.sheet import CoderAgreement, Sheet, trained_on
from emolex_tasks.analysis.totals import PROBABILITY, Scored, classes_of, column, matrix
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, Scheme
from emolex_tasks.evaluation.measure import common_scheme
from emolex_tasks.lexicon.lexicon import Lexicon

COMPARED_CHARACTERS = 1000
UNLIKELY = 1e-6  # a sheet that a random draw would give less often than this is refused
LEAST_FOUND = 0.5  # of the labelled texts; fewer, and they are a sample of other posts


@dataclass(frozen=True)
class Corrected:
    table: pa.Table
    labels: int  # that were used
    unmatched: int  # labelled texts that are not among the posts
    outside: int  # those that are, but outside the days or with no text of their own
    skipped: int
    unknown: dict[str, int]  # answers that are no emotion of the scheme, and so count as neutral
    is_labels_alone: bool  # the lexicon may have been trained on them, so its scores were not used
    agreements: list[CoderAgreement]


class _Post(NamedTuple):
    lexicon: Lexicon
    posts: pa.Table
    row: int


def _spelling(text: str) -> str:
    """What survives a trip through a spreadsheet."""
    return "".join(text[:COMPARED_CHARACTERS].split()).lstrip("'")[: COMPARED_CHARACTERS // 2]


class _Finder:
    """Watches the posts go by, and keeps those whose text is on the sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.copies: dict[str, list[_Post]] = {_spelling(text): [] for text in sheet.texts}
        self.by_id: dict[str, list[_Post]] = defaultdict(list)
        self.times: list[pa.Array] = []  # of all the posts

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            spellings = list(map(_spelling, batch.posts["text"].to_pylist()))
            rows = [row for row, spelling in enumerate(spellings) if spelling in self.copies]
            self.times += batch.posts["time"].chunks
            if rows and batch.lexicon is not None:
                found = batch.posts.take(rows)
                for place, (row, post_id) in enumerate(zip(rows, post_ids(found), strict=True)):
                    self.copies[spellings[row]].append(post := _Post(batch.lexicon, found, place))
                    self.by_id[post_id].append(post)
            yield batch

    def matches(self) -> dict[Lexicon, pa.Table]:
        """Each label's post, with its `label` row. Where that could be any of several copies, one is drawn."""
        rng, found = np.random.default_rng(0), defaultdict(list)
        for number, (text, post_id) in enumerate(zip(self.sheet.texts, self.sheet.posts, strict=True)):
            if copies := self.by_id.get(post_id) or self.copies[_spelling(text)]:
                lexicon, posts, row = copies[rng.integers(len(copies))]
                found[lexicon].append(posts.slice(row, 1).append_column("label", pa.array([number])))
        return {
            lexicon: pa.concat_tables(rows, promote_options="permissive").combine_chunks()
            for lexicon, rows in found.items()
        }


def corrected_shares(batches: Iterable[Batch], by: Grouping, days: Days, sheet: Sheet) -> Corrected:
    """`batches` must include the posts outside `days`, so that their labels are not given to copies inside."""
    finder = _Finder(sheet)
    totals = totals_of(finder.watch(batches), by, days)
    matches = finder.matches()
    if (found := sum(map(len, matches.values()))) < LEAST_FOUND * len(sheet.texts):
        raise UserError(
            f"only {found:,} of the {len(sheet.texts):,} labelled texts are among these posts; "
            "a correction needs labels of a random sample of them, which `emolex sample` draws"
        )
    _check_days(matches, pa.chunked_array(finder.times), days)
    main = max(matches, key=lambda lexicon: len(matches[lexicon])).scorer
    answers = sheet.flat()
    scheme = common_scheme(answers.labels, main.scheme)
    if sum((unknown := answers.ignored(scheme)).values()) > len(answers) / 2:
        raise UserError(
            f"most labels ({', '.join(list(unknown)[:8])}) are not among {', '.join(scheme.names)}"
        )
    rows, groups, scores, is_trained = _labelled_posts(matches, totals, by, days, scheme)
    texts, classes = column(totals, "texts"), classes_of(totals)
    sums = matrix(totals, PROBABILITY, classes) @ _folding(classes, scheme)
    means = np.column_stack((sums, column(totals, VALENCE))) / texts.clip(1)[:, None]
    if is_trained:
        scores = means[groups]  # which says nothing about any one text, and leaves the labels alone
    _check_balance(scores[:, :-1], means[groups, :-1], [*scheme.names, NEUTRAL])
    truth = sheet.truth(scheme)[rows]
    signs = np.sign(main.signs @ scheme.folding(main.scheme.names))
    shares = estimates.corrected_shares(estimates.Sample(groups, truth, scores[:, :-1]), means[:, :-1], texts)
    valence = estimates.corrected_signed_mean(
        estimates.Sample(groups, truth[:, :-1] @ signs[:, None], scores[:, -1:]), means[:, -1:], texts
    )
    labels = np.bincount(groups, minlength=len(totals))
    table = shares_table(totals, by, days.zone, [*scheme.names, NEUTRAL], shares, valence, labels)
    left_out = len(sheet.texts) - found, found - len(rows), sheet.skipped
    return Corrected(table, len(rows), *left_out, unknown, is_trained, sheet.agreements(scheme))


def _check_days(matches: dict[Lexicon, pa.Table], times: pa.ChunkedArray, days: Days) -> None:
    """A sample of some days says nothing about the others."""

    def inside(times: pa.ChunkedArray) -> np.ndarray:
        local = periods(times, "day", days.zone)
        return local.filter(days.holds(local)).to_numpy()

    labelled, every = (
        inside(pa.concat_tables(x.select(["time"]) for x in matches.values())["time"]),
        inside(times),
    )
    if not (count := len(labelled)):
        return
    covered = np.mean((labelled.min() <= every) & (every <= labelled.max()))
    if count * covered ** (count - 1) < UNLIKELY:
        raise UserError(
            f"the labelled posts are all from {labelled.min()} to {labelled.max()}, but {1 - covered:.0%} of the posts "
            "are not; keep to those days with --from and --to, or label a sample of all the posts"
        )


def _check_balance(scores: np.ndarray, expected: np.ndarray, classes: list[str]) -> None:
    """Posts that were picked for their emotion score unlike the others of their groups."""
    # Bernstein's bound, which holds for any values between 0 and 1.
    gap, variance = np.abs((scores - expected).sum(axis=0)), (expected * (1 - expected)).sum(axis=0)
    chance = 2 * np.exp(-(gap**2) / (2 * variance + 2 * gap / 3).clip(1e-9))
    if chance.min() < UNLIKELY:
        raise UserError(
            f"the labelled posts differ too much from the others in {classes[chance.argmin()]} to be a random sample; "
            "draw one with `emolex sample`, and label every row"
        )


def _folding(classes: list[str], scheme: Scheme) -> np.ndarray:
    """(classes, the scheme's emotions and neutral). What the scheme lacks counts as neutral."""
    emotions = scheme.folding(classes)
    return np.column_stack((emotions, 1 - emotions.sum(axis=1)))


def _labelled_posts(
    matches: dict[Lexicon, pa.Table], totals: pa.Table, by: Grouping, days: Days, scheme: Scheme
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Those that the shares count: their rows in the sheet and in `totals`, their scores, and if any was learned."""

    def key_values(columns: Any, count: int) -> list[tuple]:
        return list(zip(*(columns[key].to_pylist() for key in by.keys), strict=True)) or [()] * count

    places = {key: row for row, key in enumerate(key_values(totals, len(totals)))}
    parts, is_trained = [], False
    for lexicon, posts in days.select(Batch(*match) for match in matches.items()):
        assert lexicon is not None
        scored = Scored.of(lexicon.scorer, posts)
        groups = np.array([places[key] for key in key_values(by.keys_of(posts, days.zone), len(posts))])
        scores = np.column_stack((scored.probabilities @ _folding(scored.classes, scheme), scored.valence))
        parts.append([values[scored.has_text] for values in (posts["label"].to_numpy(), groups, scores)])
        trained = trained_on(lexicon, posts["text"].to_pylist())
        is_trained |= trained is None or bool(trained.any())
    if not any(len(part[0]) for part in parts):
        raise UserError("none of the labelled posts is in that range of days and has text of its own")
    rows, groups, scores = map(np.concatenate, zip(*parts, strict=True))
    return rows, groups, scores, is_trained
