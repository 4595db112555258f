"""A lexicon on its way from one stage to the next. Its files are those of a release."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.scorer import Scorer


@dataclass(frozen=True)
class Draft:
    scorer: Scorer
    entries: pa.Table

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        pq.write_table(self.entries, folder / ENTRIES_FILE, compression="zstd")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Scorer.load(folder), read_entries(folder))


def read_entries(folder: Path) -> pa.Table:
    return pq.ParquetFile(folder / ENTRIES_FILE).read()
