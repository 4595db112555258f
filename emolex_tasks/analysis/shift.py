"""Word shifts: which words account for the change in an emotion's share, or in mean valence.

Each text's part in the measure is divided among the words that pulled its score that way. A word's parts,
summed and divided by the number of texts, are its part of the share, so their changes add up to the whole.
"""

import calendar
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.analysis.posts import Batch, Days, map_batches
from emolex_tasks.analysis.shares import VALENCE
from emolex_tasks.analysis.totals import COUNT, Scored, column, summed
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, Scheme
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.text.terms import NOT

if TYPE_CHECKING:
    import pandas as pd

WEAKEST_PULL = 0.5  # as a part of the strongest in the text; common words would gather many weaker ones
WORDS = 20
DIGITS = 10


@dataclass(frozen=True)
class Shift:
    """The change in one measure between two sets of texts, word by word.

    `words` has `word`, `contribution`, `used` ("more" or "less"), and `before` and `after`: in how many of
    every 1,000 texts the word counted towards the measure. Its contributions and `rest` sum to `change`.
    """

    measure: str
    names: tuple[str, str]
    texts: tuple[int, int]
    before: float
    after: float
    words: pa.Table

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def rest(self) -> float:
        """What the words that are not listed add."""
        return round(self.change - float(self.words["contribution"].to_numpy().sum()), DIGITS) + 0.0

    def describe(self) -> str:
        shown = "{:+.3f}" if self.measure == VALENCE else "{:.1%}"
        before, after = (
            f"{shown.format(value)} in {name} ({texts:,} texts)"
            for value, name, texts in zip((self.before, self.after), self.names, self.texts, strict=True)
        )
        return f"{self.measure.capitalize()}: {before}, {after}."

    def to_table(self) -> pa.Table:
        """The words and a last row for the rest, so that `contribution` sums to the change."""
        rest = pa.Table.from_pylist(
            [{"word": "(all other words)", "contribution": self.rest}], self.words.schema
        )
        return pa.concat_tables([self.words, rest])

    def to_frame(self) -> "pd.DataFrame":
        """`to_table` as a DataFrame."""
        return self.to_table().to_pandas()


def find_measure(name: str, scheme: Scheme) -> str:
    if name.lower() in (VALENCE, NEUTRAL):
        return name.lower()
    if (number := scheme.index(name)) is None:
        raise UserError(
            f"no emotion {name!r}; choose one of {', '.join(scheme.names)}, {NEUTRAL} or {VALENCE}"
        )
    return scheme.names[number]


def word_totals(scored: Scored, key: str, groups: pa.ChunkedArray) -> pa.Table:
    """For each group, measure and word: its `credit`, and in how many `texts` it had any."""
    evidence, scorer = scored.evidence, scored.scorer
    function_words = scorer.tokenizer.pack.function_words
    words = pa.array(evidence.terms, pa.string())
    barred = pa.array([prefix + word for word in function_words for prefix in ("", NOT)], pa.string())
    may_count = evidence.is_telling & ~pc.is_in(words, barred).to_numpy(zero_copy_only=False)
    cells = evidence.amounts.tocoo()
    kept = may_count[cells.col] & scored.has_text[cells.row]
    rows, terms, amounts = cells.row[kept], cells.col[kept], cells.data[kept]
    pulls = evidence.vectors - evidence.vectors.mean(axis=1, keepdims=True)
    valence_pulls = pulls[:, :-1] @ scorer.signs
    encoded = groups.combine_chunks().dictionary_encode()
    places = encoded.indices.to_numpy()

    def part(pull: np.ndarray, whole: np.ndarray, measures: np.ndarray) -> pa.Table:
        taken, fractions = _divide(rows, amounts * pull, len(whole))
        owners = rows[taken]
        keys = {key: places[owners], "measure": measures[owners], "word": terms[taken]}
        return pa.table(keys | {"credit": fractions * whole[owners], "texts": np.ones(len(owners), np.int64)})

    count = len(scored.top)
    parts = [
        part(pulls[terms, scored.top[rows]], np.ones(count), scored.top),
        part(valence_pulls[terms] * np.sign(scored.valence[rows]), scored.valence, np.full(count, -1)),
    ]
    sums = summed(parts, [key, "measure", "word"])
    named = {
        key: encoded.dictionary.take(sums[key]),
        "measure": pa.array([VALENCE, *scored.classes]).take(pc.add(sums["measure"], 1)),
        "word": words.take(sums["word"]),
    }
    return pa.table(named | {"credit": sums["credit"], "texts": sums["texts"]})


def _divide(rows: np.ndarray, pulls: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Which cells pull hard enough in their row, and each one's fraction of its row."""
    strongest = np.zeros(count, pulls.dtype)
    np.maximum.at(strongest, rows, pulls)
    taken = np.flatnonzero((pulls > 0) & (pulls >= WEAKEST_PULL * strongest[rows]))
    return taken, pulls[taken] / np.bincount(rows[taken], pulls[taken], count)[rows[taken]]


def compare(measure: str, names: tuple[str, str], totals: pa.Table, words: pa.Table, most: int) -> Shift:
    """From the `side_totals` and the word totals of one measure, on the `side`s 0 and 1."""
    sides = column(totals, "side")
    texts = np.bincount(sides, column(totals, "texts"), 2)
    if not texts.all():
        raise UserError(f"there are no posts with text in {names[int(texts.argmin())]}")
    means = np.bincount(sides, column(totals, "total"), 2) / texts
    encoded = words["word"].combine_chunks().dictionary_encode()
    cells, size = 2 * encoded.indices.to_numpy() + words["side"].to_numpy(), 2 * len(encoded.dictionary)
    credit, uses = (
        np.bincount(cells, words[name].to_numpy(), size).reshape(-1, 2) / texts
        for name in ("credit", "texts")
    )
    contribution = (credit[:, 1] - credit[:, 0]).round(DIGITS)
    table = pa.table(
        {
            "word": encoded.dictionary,
            "contribution": contribution,
            "used": pa.array(["less", "more"]).take((uses[:, 1] > uses[:, 0]).astype(int)),
            "before": (1000 * uses[:, 0]).round(2),
            "after": (1000 * uses[:, 1]).round(2),
            "size": np.abs(contribution),
        }
    ).filter(pc.field("size") > 0)
    top = pc.select_k_unstable(table, min(most, len(table)), [("size", "descending"), ("word", "ascending")])
    counts = int(texts[0]), int(texts[1])
    return Shift(
        measure, names, counts, float(means[0]), float(means[1]), table.take(top).drop_columns("size")
    )


Side = Callable[[Batch], Iterator[Batch]]  # keeps the posts that are on one side of a comparison


def shift_of(
    batches: Iterable[Batch], measure: str, names: tuple[str, str], sides: list[Side], most: int = WORDS
) -> Shift:
    found: dict[str, None] = {}  # the measure as each lexicon calls it

    def marked() -> Iterator[Batch]:
        for batch in batches:
            if batch.lexicon is not None:
                found[find_measure(measure, batch.lexicon.scorer.scheme)] = None
                for number, side in enumerate(sides):
                    for lexicon, posts in side(batch):
                        yield Batch(lexicon, posts.append_column("side", pa.repeat(number, len(posts))))

    totals: list[pa.Table] = []

    def word_tables() -> Iterator[pa.Table]:
        for sums, words in map_batches(partial(_batch_sums, measure), marked()):
            totals.append(sums)
            yield words

    words = summed(word_tables(), ["side", "word"])
    return compare(next(iter(found), measure), names, summed(totals, ["side"]), words, most)


def _batch_sums(measure: str, scorer: Scorer | None, posts: pa.Table) -> tuple[pa.Table, pa.Table]:
    assert scorer is not None
    scored, own = Scored.of(scorer, posts), find_measure(measure, scorer.scheme)
    words = word_totals(scored, "side", posts["side"]).filter(pc.field("measure") == own)
    return side_totals(scored.totals({"side": posts["side"]}), own), words.drop_columns("measure")


def side_totals(totals: pa.Table, measure: str) -> pa.Table:
    """`side`, `texts`, and the measure's `total`."""
    total = totals[VALENCE if measure == VALENCE else COUNT + measure]
    return totals.select(["side", "texts"]).append_column("total", total)


def period_side(days: Days) -> Side:
    return lambda batch: days.select([batch])


def group_side(value: object) -> Side:
    def side(batch: Batch) -> Iterator[Batch]:
        groups = pc.utf8_lower(batch.posts["group"].cast(pa.string()))
        if len(posts := batch.posts.filter(pc.equal(groups, str(value).strip().lower()))):
            yield Batch(batch.lexicon, posts)

    return side


def parse_period(text: str, zone: str) -> Days:
    """`2024-02-04`, `2024-02` or `2024`; or a range of them, `FIRST..LAST`, of which either end may be left out."""
    first, dots, last = text.partition("..")
    try:
        start = _span(first)[0] if first or not dots else None
        end = _span(last if dots else first)[1] if last or not dots else None
    except ValueError as error:
        raise UserError(
            f"{text!r} is not a period; write 2024-02-04, 2024-02 or 2024-02-01..2024-02-03, "
            "or name the column that it is a value of with --by"
        ) from error
    return Days(zone, start, end)


def _span(text: str) -> tuple[date, date]:
    if not (found := re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?", text.strip())):
        raise ValueError(text)
    year, month, day = int(found[1]), found[2], found[3]
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(year, last_month)[1])
    return date(year, int(month or 1), int(day or 1)), date(year, last_month, last_day)
