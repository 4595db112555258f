"""Reading what the shares stage stored: a series, and for a day its word shift and example posts."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from emolex_tasks.analysis.posts import Days, Grouping
from emolex_tasks.analysis.shares import VALENCE, shares_of
from emolex_tasks.analysis.shift import Shift, compare, side_totals
from emolex_tasks.analysis.stored import Inputs, StoredShares
from emolex_tasks.analysis.totals import Scored, classes_of, summed
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice
from emolex_tasks.corpus.store import ROW_GROUP_POSTS

REFERENCE_DAYS = 7
KEPT_EXAMPLES = 5  # for each slice, day and measure
_OUT_OF_DATE = "the posts changed after their shares were computed; try again once the shares task has run"


@dataclass(frozen=True)
class Example:
    text: str
    time: datetime
    emotion: str
    valence: float


def example_rows(scored: Scored, days: pa.ChunkedArray) -> pa.Table:
    """For each day and measure, the rows of the clearest texts. Those that score alike count as copies."""
    import pandas as pd

    rows = np.flatnonzero(scored.has_text)
    emotions, valence = np.array(scored.classes)[scored.top[rows]], scored.valence[rows]
    posts = pd.DataFrame(
        {"period": days.to_numpy()[rows], "row": rows, "emotion": emotions, VALENCE: valence}
    )
    by_class = posts.assign(measure=emotions, strength=scored.probabilities[rows, scored.top[rows]])
    both = pd.concat([by_class, posts.assign(measure=VALENCE, strength=np.abs(valence))])
    both = both.sort_values("strength", ascending=False, kind="stable")
    best = (
        both.drop_duplicates(["period", "measure", "strength"])
        .groupby(["period", "measure"])
        .head(KEPT_EXAMPLES)
    )
    best = best.astype({VALENCE: np.float32, "strength": np.float32})
    table = pa.Table.from_pandas(best, preserve_index=False).replace_schema_metadata()
    return table.set_column(0, "period", table["period"].cast(pa.date32()))


@dataclass(frozen=True)
class Trends:
    """The daily shares of one language's stored posts, as the pipeline last computed them."""

    stored: StoredShares
    inputs: Inputs

    @classmethod
    def open(cls, workspace: Workspace, lang: str) -> Self | None:
        """None if the shares stage has not run, or found no dated posts."""
        stored = StoredShares(workspace, lang)
        state = stored.state()
        return cls(stored, state.inputs) if state and stored.totals_file.exists() else None

    @property
    def lang(self) -> str:
        return self.stored.lang

    @property
    def release(self) -> str:
        return self.inputs.release

    @property
    def timezone(self) -> str:
        return self.inputs.timezone

    @property
    def table_file(self) -> Path:
        return self.stored.csv_file

    @property
    def is_stale(self) -> bool:
        return self.stored.is_stale()

    @property
    def emotions(self) -> list[str]:
        return [name for name in classes_of(self._totals) if name != NEUTRAL]

    @cached_property
    def _totals(self) -> pa.Table:
        return pq.ParquetFile(self.stored.totals_file).read()

    def series(self, first: date | None = None, last: date | None = None, period: str = "day") -> pa.Table:
        """The table of `emolex score --by PERIOD`, for day, week, month or year."""
        totals = self._totals.filter(Days(self.timezone, first, last).holds(self._totals["period"]))
        totals = totals.set_column(0, "period", pc.floor_temporal(totals["period"], unit=period))
        return shares_of(summed([totals], ["period"]), Grouping(period), self.timezone)

    def shift(self, day: date, measure: str, last: date | None = None, words: int = 15) -> Shift | None:
        """These days against the seven before them that have texts; for the first, against the seven after."""
        chosen = Days(self.timezone, day, last or day)
        days = self._totals["period"].filter(pc.greater(self._totals["texts"], 0)).to_pylist()
        others = [d for d in days if d < day][-REFERENCE_DAYS:] or [d for d in days if d > (last or day)]
        if not others or not any(day <= d <= (last or day) for d in days):
            return None
        reference = Days(self.timezone, others[0], others[:REFERENCE_DAYS][-1])
        both = Days(self.timezone, min(day, others[0]), max(last or day, others[:REFERENCE_DAYS][-1]))

        def with_sides(table: pa.Table) -> pa.Table:
            return table.append_column("side", chosen.holds(table["period"]).cast(pa.int64()))

        found = self._read("words", list(filter(both.may_overlap, self.inputs.slices)), both, measure)
        totals = side_totals(with_sides(self._totals.filter(both.holds(self._totals["period"]))), measure)
        return compare(measure, (_name(reference), _name(chosen)), totals, with_sides(found), words)

    def examples(self, day: date, measure: str, last: date | None = None, limit: int = 5) -> list[Example]:
        """The texts that most clearly have an emotion, or the strongest valence. They come from the corpus."""
        days, zone = Days(self.timezone, day, last or day), ZoneInfo(self.timezone)
        parts = {part.name: part for part in self.inputs.slices if days.may_overlap(part)}
        if not (live := [part for part in parts.values() if part.path(self.stored.workspace).exists()]):
            return []
        found = self._read("examples", live, days, measure).sort_by([("strength", "descending")])
        examples: dict[str, Example] = {}
        for row in found[: 2 * limit].to_pylist():
            if len(examples) == limit:
                break
            group, place = divmod(row["row"], ROW_GROUP_POSTS)
            file = pq.ParquetFile(parts[row["slice"]].path(self.stored.workspace))
            (post,) = file.read_row_group(group, ["text", "time"]).slice(place, 1).to_pylist()
            example = Example(post["text"], post["time"].astimezone(zone), row["emotion"], row[VALENCE])
            examples.setdefault(example.text, example)
        return list(examples.values())

    def _read(self, name: str, parts: list[Slice], days: Days, measure: str) -> pa.Table:
        if measure not in (known := [*classes_of(self._totals), VALENCE]):
            raise UserError(f"no emotion {measure!r}; choose one of {', '.join(known)}")
        files = [self.stored.slice_folder(part, self.inputs.scoring) / f"{name}.parquet" for part in parts]
        # A slice that is gone may have held forgotten posts, whose words must not be shown.
        if not all(path.exists() for path in (*files, *(part.path(self.stored.workspace) for part in parts))):
            raise UserError(_OUT_OF_DATE)
        period = pc.field("period")
        wanted = (period >= days.first) & (period <= days.last) & (pc.field("measure") == measure)
        return ds.dataset(files).to_table(filter=wanted)


def _name(days: Days) -> str:
    return str(days.first) if days.first == days.last else f"{days.first} to {days.last}"
