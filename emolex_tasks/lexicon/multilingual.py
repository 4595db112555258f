"""`Lexicons`: scores each text with the lexicon of its own language."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from emolex_tasks import resources
from emolex_tasks.common import arrow
from emolex_tasks.lexicon.batches import as_frame, even_batches, on_all_cores, sendable, text_column
from emolex_tasks.lexicon.columns import score_schema
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.sources import languages

if TYPE_CHECKING:
    import pandas as pd

STRAY_SHARE = 0.01
FEW_TEXTS = 100  # among more, the other texts show the detector which language is likely


class Lexicons:
    """A lexicon for each language, loaded when it is first needed.

    Args:
        releases: By language, the folder of a release to use in place of that language's starter.
        default: The language of texts that show none, such as a lone emoji, if the other texts show none either.

    >>> Lexicons().score(["今天很开心", "I hate you so much", "とても楽しかった"])[["lang", "emotion"]]
      lang    emotion
    0   zh  happiness
    1   en      anger
    2   ja        NaN
    """

    def __init__(
        self, releases: Mapping[str, str | os.PathLike[str]] | None = None, default: str = "zh"
    ) -> None:
        self._sources = {lang: lang for lang in resources.languages()} | dict(releases or {})
        self._loaded: dict[str, Lexicon] = {}
        self.default = resources.check_language(default)

    def __contains__(self, lang: object) -> bool:
        return lang in self._sources

    def __getitem__(self, lang: str) -> Lexicon:
        if lang not in self._loaded:
            self._loaded[lang] = Lexicon.load(self._sources[lang])
        return self._loaded[lang]

    def score(
        self, texts: Any, *, lang: Any = None, neutral: bool = True, counts: bool = False
    ) -> "pd.DataFrame":
        """As `Lexicon.score`, with a first column `lang`. A text in a language with no lexicon gets no scores.

        Args:
            lang: A column of the texts' languages, as codes or names. Where it has none, they are detected.
        """
        column, index = text_column(texts)
        labels = None if lang is None else languages.codes(text_column(lang)[0])
        if labels is not None and len(labels) != len(column):
            raise ValueError(f"lang must be a column with a value for each of the {len(column):,} texts")
        router = Router(self)
        jobs = (
            (sendable(column[rows]), None if labels is None else labels[rows])
            for rows in even_batches(len(column))
        )
        tables = list(router.score_tables(jobs, neutral=neutral, counts=counts))
        schema = router.schema(counts=counts)
        return as_frame(pa.concat_tables(widened(table, schema) for table in tables), index)

    def _score_part(self, lang: str, texts: pa.Array, **options: Any) -> pa.Table:
        name = arrow.strings([lang]).take(arrow.numbers(np.zeros(len(texts), np.int8)))
        if lang not in self:
            return pa.Table.from_arrays([name], ["lang"])
        return self[lang].score_table(texts, **options).add_column(0, "lang", name)

    def score_parts(self, parts: dict[str, pa.Array], **options: Any) -> dict[str, pa.Table]:
        """By language, `lang` and the scores of that language's texts."""
        return {lang: self._score_part(lang, texts, **options) for lang, texts in parts.items()}


class Router:
    """Sends the texts of one file or column to their lexicons, and counts the texts of each language."""

    def __init__(self, lexicons: Lexicons) -> None:
        self.lexicons = lexicons
        self.texts: dict[str, int] = {}
        self._detect = languages.Detector(lexicons.default)

    def split(self, texts: pa.Array, labels: pa.Array | None = None) -> dict[str, np.ndarray]:
        """The rows of each language in a batch. `labels` are language codes, null where they are unknown."""
        import pyarrow.compute as pc

        if not len(texts):
            return {self.lexicons.default: np.zeros(0, np.int64)}
        if labels is None or labels.null_count == len(labels):
            labels = self._detect(texts)
            if len(texts) <= FEW_TEXTS:
                labels = arrow.strings(list(map(self._own_word, texts.to_pylist(), labels.to_pylist())))
        elif labels.null_count:
            labels = pc.replace_with_mask(
                labels, labels.is_null(), self._detect(texts.filter(labels.is_null()))
            )
        encoded = labels.dictionary_encode()
        numbers = np.from_dlpack(encoded.indices)
        parts = {lang: np.flatnonzero(numbers == i) for i, lang in enumerate(encoded.dictionary.to_pylist())}
        self.texts |= {lang: self.texts.get(lang, 0) + len(rows) for lang, rows in parts.items()}
        return parts

    def _own_word(self, text: str | None, detected: str) -> str:
        """A lone word that only the default lexicon lists, such as `yyds`, is in its language in any script."""
        lexicons, default = self.lexicons, self.lexicons.default
        if detected == default or not text or " " in text or text not in lexicons[default]:
            return detected
        return detected if detected in lexicons and text in lexicons[detected] else default

    def used(self) -> list[Lexicon]:
        """The lexicons of the texts so far, the most used first."""
        return [self.lexicons[lang] for lang in self._commonest()]

    def _commonest(self) -> list[str]:
        return sorted((lang for lang in self.texts if lang in self.lexicons), key=lambda x: -self.texts[x])

    def score_tables(
        self, batches: Iterable[tuple[pa.Array, pa.Array | None]], **options: Any
    ) -> Iterator[pa.Table]:
        """A table for each batch of texts and labels. Each has only the columns of its own languages."""
        waiting: deque[tuple[dict[str, np.ndarray], dict[str, pa.Array]]] = deque()

        def jobs() -> Iterator[tuple[dict[str, pa.Array]]]:
            for texts, labels in batches:
                rows = self.split(texts, labels)
                parts = {x: texts.take(arrow.numbers(rows[x])) if len(rows) > 1 else texts for x in rows}
                # This process scores the strays, or every worker would load a lexicon for a few texts.
                strays = {x: parts.pop(x) for x in rows if len(rows[x]) < STRAY_SHARE * len(texts)}
                waiting.append((rows, strays))
                yield (parts,)

        score = partial(self.lexicons.score_parts, **options)
        for tables in on_all_cores(score, jobs(), self._prepare):
            rows, strays = waiting.popleft()
            tables |= self.lexicons.score_parts(strays, **options)
            table = pa.concat_tables([tables[lang] for lang in rows], promote_options="default")
            order = np.argsort(np.concatenate(list(rows.values())), kind="stable")
            yield table.take(arrow.numbers(order)) if len(rows) > 1 else table

    def _prepare(self) -> None:
        for lang in self._commonest()[:1]:
            self.lexicons[lang].scorer.prepare()

    def schema(self, *, counts: bool) -> pa.Schema:
        """The columns of all the texts so far. Those that only a rarer language has come last."""
        lexicons = self.used() or [self.lexicons[self.lexicons.default]]
        schemas = [score_schema(lexicon.emotions, counts=counts) for lexicon in lexicons]
        return pa.unify_schemas([pa.schema({"lang": pa.string()}), *schemas])


def widened(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table with the schema's columns, which are null where it has none."""
    names = set(table.column_names)
    columns = [table[x.name] if x.name in names else pa.nulls(len(table), x.type) for x in schema]
    return pa.Table.from_arrays(columns, schema=schema)
