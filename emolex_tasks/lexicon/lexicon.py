"""`Lexicon`: what a Python user loads, looks words up in, and scores text with."""

import os
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon import columns
from emolex_tasks.lexicon.batches import as_frame, as_text, even_batches, on_all_cores, sendable, text_column
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.text.tokenizer import Texts
from emolex_tasks.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

STARTERS = resources.DATA / "starters"


class Lexicon:
    """One language's emotion words, and the weights that score text. Get one from `Lexicon.load`.

    >>> lexicon = Lexicon.load("en")
    >>> lexicon.emotions
    ['anger', 'disgust', 'fear', 'joy', 'sadness', 'surprise']
    >>> "furious" in lexicon
    True
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scorer = Scorer.load(folder)

    @classmethod
    def load(cls, name_or_path: str | os.PathLike[str] = "zh") -> Self:
        """Open a starter or a release.

        Args:
            name_or_path: A language, for its starter; a release's folder; or the folder or `s3://` address
                that releases are published to, for the current one.

        Raises:
            UserError: If there is no such lexicon, or it is damaged.

        >>> Lexicon.load("es").lang
        'es'
        """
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
        """The code of the language, such as `zh`."""
        return self.scorer.lang

    @property
    def emotions(self) -> list[str]:
        """The emotions, in the order of their columns."""
        return list(self.scorer.scheme.names)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """How the lexicon was made: its `manifest.json`."""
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
        """The entries, indexed by term.

        >>> Lexicon.load("en").entries.loc["terrified", "emotion"]
        'fear'
        """
        return self.table.to_pandas().set_index("term")

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.table["term"].to_pylist())}

    def entry(self, word: str) -> dict[str, Any] | None:
        """A word's row, however the word is spelt (case, width, traditional characters); None if it has none.

        >>> Lexicon.load("zh").entry("開心")["term"]
        '开心'
        """
        row = self._rows.get(word, self._rows.get(self.scorer.tokenizer.terms([word])[0]))
        return None if row is None else self.table.slice(row, 1).to_pylist()[0]

    def __getitem__(self, word: str) -> dict[str, float]:
        """A word's distribution over the emotions. Raises `KeyError` for a word that is no entry.

        >>> shares = Lexicon.load("en")["furious"]
        >>> max(shares, key=shares.get)
        'anger'
        """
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

    def score(self, texts: Any, *, neutral: bool = True, counts: bool = False) -> "pd.DataFrame":
        """Score texts in this lexicon's language. More than 20,000 use every core.

        Args:
            texts: A string, or a list, dict, or pandas, Polars or Arrow column of strings. Missing ones are empty.
            neutral: Whether `emotion` may be `neutral`. If not, every text gets its likeliest emotion.
            counts: Whether to add `words`, a count such as `joy_words` for each emotion, and `matched`.

        Returns:
            A row per text, on a Series' index or a dict's keys: `emotion`, `emotion2`, each emotion's probability
            given that there is one, the probability `neutral`, `valence` (-1 to 1) and `intensity` (0 to 1).

        Raises:
            ValueError: If a Series' index has duplicates, on which a join would mix rows up.

        >>> lexicon = Lexicon.load("en")
        >>> scores = lexicon.score(["I couldn't be happier", "I am not happy", "The train leaves at six"])
        >>> scores["emotion"].tolist()
        ['joy', 'sadness', 'neutral']
        >>> lexicon.score({"a": "so scared and sad"}, counts=True)[["words", "fear_words", "matched"]]
           words  fear_words      matched
        a      4           1  scared, sad
        """
        column, index = text_column(texts)
        jobs = ((sendable(column[rows]),) for rows in even_batches(len(column)))
        score = partial(self.score_table, neutral=neutral, counts=counts)
        return as_frame(pa.concat_tables(on_all_cores(score, jobs, self.scorer.prepare)), index)

    def score_table(
        self, texts: Texts, *, neutral: bool, counts: bool, decimals: int | None = None
    ) -> pa.Table:
        """`score` for one batch with no nulls, on one core, as an Arrow table."""
        tokens, stress = self.scorer.tokenizer.with_stress(texts)
        scores = self.scorer.scores_of(self.scorer.evidence_of(tokens, stress))
        arrays = columns.score_columns(scores, self.emotions, neutral=neutral, decimals=decimals)
        if counts:
            arrays += columns.count_columns(self.scorer, tokens, self._emotion_words)
        return pa.Table.from_arrays(arrays, schema=columns.score_schema(self.emotions, counts=counts))

    @cached_property
    def _emotion_words(self) -> dict[str, int]:
        """The entries that are not neutral by themselves, each with the number of its emotion."""
        terms, emotions = (self.table[name].to_pylist() for name in ("term", "emotion"))
        alone = Tokens(
            terms,
            np.zeros(len(terms), np.int8),
            np.arange(len(terms), dtype=np.int32),
            np.arange(len(terms) + 1),
        )
        rows = np.flatnonzero(~self.scorer.score_tokens(alone).is_neutral).tolist()
        return {terms[row]: self.scorer.scheme.names.index(emotions[row]) for row in rows}

    def explain(self, text: str) -> "pd.DataFrame":
        """What each term of a text adds to each emotion and to `neutral`.

        Args:
            text: One text.

        Returns:
            A row per term, then `(bias)`. `¬happy` is a negated word and `so + happy` a pair. The softmax of
            the columns' sums gives the text's probabilities.

        >>> Lexicon.load("en").explain("not happy")["term"].tolist()[:2]
        ['not', '¬happy']
        """
        import pandas as pd

        terms, contributions = self.contributions(as_text(text))
        frame = pd.DataFrame(contributions, columns=[*self.emotions, NEUTRAL])
        frame.insert(0, "term", terms)
        return frame

    def contributions(self, text: str) -> tuple[list[str], np.ndarray]:
        """`explain` as a list of terms and an array."""
        return self.scorer.contributions(text)
