"""`Lexicon`: what a Python user loads, looks words up in, and scores text with."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks import resources
from emolex_tasks.common import arrow, parallel, storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.scorer import Scorer, Scores
from emolex_tasks.text.tokenizer import Texts

if TYPE_CHECKING:
    import pandas as pd

STARTERS = resources.DATA / "starters"
BATCH = 40_000
BATCHES_WORTH_PROCESSES = 2


def even_batches(count: int) -> list[slice]:
    """At least one, and of equal sizes, so that no core is left waiting for another."""
    size = math.ceil(count / math.ceil(count / BATCH)) if count else 1
    return [slice(start, start + size) for start in range(0, count or 1, size)]


def sendable(texts: pa.Array) -> pa.Array:
    """Nulls made empty, in a copy: sending a mere slice to a worker would send all that it was cut from."""
    filled = texts.fill_null(arrow.strings([""])[0].cast(texts.type)) if texts.null_count else texts
    return pa.concat_arrays([filled])


def _as_text(value: Any) -> str:
    """A missing value is empty, and a number such as 233 is its digits."""
    import pandas as pd

    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise TypeError(f"a text must be a str, not {type(value).__name__}")
    return "" if pd.isna(value) else str(value)


def _batches(texts: Any) -> Iterator[Texts]:
    import pandas as pd

    if isinstance(getattr(texts, "array", None), pd.arrays.ArrowStringArray):
        column = pa.table({"text": texts.array})["text"].combine_chunks()
        return (sendable(column[rows]) for rows in even_batches(len(column)))
    values = [texts] if pd.api.types.is_scalar(texts) else getattr(texts, "tolist", lambda: texts)()
    strings = [text if isinstance(text, str) else _as_text(text) for text in values]
    return (strings[rows] for rows in even_batches(len(strings)))


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scorer = Scorer.load(folder)

    @classmethod
    def load(cls, name_or_path: str | os.PathLike[str] = "zh") -> Self:
        """A starter lexicon by its language, or a release by the path of its folder."""
        starters = sorted(path.name for path in STARTERS.glob("*/"))
        if name_or_path in starters:
            return cls(STARTERS / name_or_path)
        path = Path(name_or_path).expanduser().resolve()
        if "://" in str(name_or_path) or any(path.glob("current.json")) or any(path.glob("*/current.json")):
            from emolex_tasks.lexicon.published import download_release

            return cls(download_release(str(name_or_path)))
        if not path.exists():
            raise UserError(
                f"no lexicon {str(name_or_path)!r}; give a release's folder or {', '.join(starters)}"
            )
        if not path.is_dir():
            raise UserError(f"{path} is a file, and scoring needs a whole release; name the release's folder")
        return cls(path)

    @property
    def lang(self) -> str:
        return self.scorer.lang

    @property
    def emotions(self) -> list[str]:
        return list(self.scorer.scheme.names)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return storage.read_json(self.folder / "manifest.json")

    @cached_property
    def table(self) -> pa.Table:
        """The entries, as in `lexicon.csv`."""
        try:
            return pq.ParquetFile(self.folder / ENTRIES_FILE).read()
        except pa.ArrowInvalid as error:
            raise UserError(f"{self.folder / ENTRIES_FILE} is damaged; copy or build it again") from error

    @cached_property
    def entries(self) -> "pd.DataFrame":
        """The entries, indexed by term."""
        return self.table.to_pandas().set_index("term")

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.table["term"].to_pylist())}

    def entry(self, word: str) -> dict[str, Any] | None:
        """A word's row, however the word is spelt (case, width, traditional characters)."""
        row = self._rows.get(word, self._rows.get(self.scorer.tokenizer.terms([word])[0]))
        return None if row is None else self.table.slice(row, 1).to_pylist()[0]

    def __getitem__(self, word: str) -> dict[str, float]:
        """A word's distribution over the emotions."""
        if (entry := self.entry(word)) is None:
            raise KeyError(word)
        return {emotion: entry[emotion] for emotion in self.emotions}

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.entry(word) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"Lexicon({self.lang!r}, {len(self):,} words, {'/'.join(self.emotions)})"

    def score(self, texts: str | Iterable[Any], *, neutral: bool = True) -> "pd.DataFrame":
        """One row per text: `emotion`, `emotion2` and a probability per emotion. A Series keeps its index."""
        import pandas as pd

        if isinstance(texts, pd.DataFrame):
            raise TypeError('score takes one column, such as df["text"], not a whole DataFrame')
        index = texts.index if isinstance(texts, pd.Series) else None
        parts = list(self.score_batches(_batches(texts)))
        top = np.concatenate([scores.top_two(neutral=neutral) for scores in parts])
        probabilities = np.concatenate([scores.probabilities for scores in parts])
        labels = {
            "emotion": self._pandas_labels.take(top[:, 0]),
            "emotion2": self._pandas_labels.take(top[:, 1]),
        }
        return pd.DataFrame(
            labels | dict(zip(self.emotions, probabilities.T, strict=True)), index, copy=False
        )

    @cached_property
    def _pandas_labels(self) -> Any:
        import pandas as pd

        return pd.array([*self.emotions, NEUTRAL, None], "str")

    def score_batches(self, batches: Iterable[Texts]) -> Iterator[Scores]:
        """Scores in order, for a stream of any length. A long one uses every core."""
        rest = iter(batches)
        first = list(islice(rest, BATCHES_WORTH_PROCESSES))
        if len(first) < BATCHES_WORTH_PROCESSES or (workers := parallel.available_workers()) == 1:
            return map(self.scorer.score, chain(first, rest))
        self.scorer.score(["ready"])  # so that each worker does not build the tables again
        return parallel.starmap(self.scorer.score, zip(chain(first, rest)), workers)

    def explain(self, text: str) -> "pd.DataFrame":
        """What each term adds to each emotion. The columns' sums are the text's scores before scaling to 1."""
        import pandas as pd

        terms, contributions = self.contributions(_as_text(text))
        frame = pd.DataFrame(contributions, columns=[*self.emotions, NEUTRAL])
        frame.insert(0, "term", terms)
        return frame

    def contributions(self, text: str) -> tuple[list[str], np.ndarray]:
        """`explain` as a list of terms and an array."""
        return self.scorer.contributions(text)
