"""The posts that `score --by`, `shift` and `sample` read, and the lexicons that score them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emolex_tasks.cli.common import parse_day, tell
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    from emolex_tasks.analysis.posts import Batch, Days, Grouping
    from emolex_tasks.lexicon.lexicon import Lexicon
    from emolex_tasks.lexicon.multilingual import Router

File = Annotated[Path | None, typer.Option(help="A file of posts.")]
Corpus = Annotated[bool, typer.Option("--corpus", help="Read the stored posts in place of a file.")]


def reading_options(
    text_column: str | None, date_column: str | None, encoding: str | None, day_order: str | None
) -> dict[str, Any]:
    return {
        "text_column": text_column,
        "date_column": date_column,
        "encoding": encoding,
        "day_order": day_order,
    }


def tell_rejected(message: str) -> None:
    tell(f"{message}; that row is left empty")


@dataclass(frozen=True)
class Source:
    workspace: Workspace
    file: Path | str | None  # or an address
    corpus: bool
    lexicon: str | None
    lang: str | None
    first: str | None
    last: str | None
    reading: dict[str, Any]  # options of `read_texts`
    _used: Counter["Lexicon"] = field(default_factory=Counter)

    @property
    def days(self) -> "Days":
        from emolex_tasks.analysis.posts import Days

        return Days(self.workspace.settings.timezone, parse_day(self.first), parse_day(self.last))

    @property
    def lexicons(self) -> list["Lexicon"]:
        """Those that have been used so far, the most used first."""
        return [lexicon for lexicon, _ in self._used.most_common()]

    def check_outputs(
        self,
        out: Path | None,
        plot: Path | None = None,
        *others: Path | None,
        inputs: Sequence[Path | None] = (),
    ) -> None:
        """Before any work is done."""
        from emolex_tasks.cli.output import protect_inputs
        from emolex_tasks.common.spreadsheets import check_table_name

        if bool(self.file) == self.corpus:
            raise UserError("give either --file, or --corpus for the stored posts")
        outputs = [path.resolve() for path in (out, plot, *others) if path]
        protect_inputs(outputs, [self.file, self.workspace.corpus, self.lexicon, *inputs])
        if out:
            check_table_name(out)
        if len(set(outputs)) < len(outputs):
            raise UserError("two outputs have the same name; give each its own")
        if plot:
            from emolex_tasks.analysis.figures import check_figure_name

            check_figure_name(plot)

    def summary(self, table: "pa.Table | None" = None) -> str:
        from emolex_tasks.analysis.totals import column
        from emolex_tasks.releases.choosing import describe_lexicon

        text = f"Scored with {'; '.join(describe_lexicon(self.workspace, x) for x in self.lexicons)}."
        for name, why in (
            ("no_text", "no text of their own"),
            ("no_lexicon", "no lexicon for their language"),
        ):
            if table and (count := column(table, name).sum()):
                text += f" Counted apart, with {why}: {count:,}."
        return text

    def read(
        self, by: "Grouping", *, wanted: "Sequence[Days] | None" = None, every_day: bool = False
    ) -> tuple["Grouping", Iterator["Batch"]]:
        """The posts, and the grouping as it applies to them. Some may lie outside the `wanted` days."""
        wanted = wanted or [self.days]
        if self.file:
            needs_dates = bool(by.period) or any(days.is_bounded for days in wanted)
            by, batches = self._read_file(self.file, by, needs_dates=needs_dates, wants_dates=every_day)
        else:
            batches = self._read_corpus(by.column, [] if every_day else wanted)
        return by, self._noted(batches)

    @cached_property
    def _named(self) -> "Lexicon | None":
        """The one lexicon for all posts, if an option asks for that."""
        from emolex_tasks.releases.choosing import choose_lexicon

        return (
            choose_lexicon(self.workspace, self.lexicon, self.lang)[0] if self.lexicon or self.lang else None
        )

    @cached_property
    def _router(self) -> "Router":
        from emolex_tasks.releases.choosing import choose_router

        return choose_router(self.workspace)

    def _noted(self, batches: Iterator["Batch"]) -> Iterator["Batch"]:
        for batch in batches:
            if batch.lexicon is not None:
                self._used[batch.lexicon] += len(batch.posts)
            yield batch

    def _read_corpus(self, column: str | None, wanted: Sequence["Days"]) -> Iterator["Batch"]:
        from emolex_tasks.analysis.posts import stored_batches
        from emolex_tasks.corpus.manifest import read_manifest

        named, lexicons = self._named, self._router.lexicons
        parts = [
            part for part in read_manifest(self.workspace).slices if named is None or part.lang == named.lang
        ]
        if not parts:
            which = "" if named is None else f"{named.lang} "
            raise UserError(
                f"{self.workspace.home} has no stored {which}posts; add some with `emolex ingest`"
            )

        def lexicon_of(lang: str) -> "Lexicon | None":
            return lexicons[lang] if named is None and lang in lexicons else named

        parts = [part for part in parts if not wanted or any(days.may_overlap(part) for days in wanted)]
        return stored_batches(self.workspace, parts, lexicon_of, column)

    def _read_file(
        self, file: Path | str, by: "Grouping", *, needs_dates: bool, wants_dates: bool
    ) -> tuple["Grouping", Iterator["Batch"]]:
        from emolex_tasks.analysis.posts import Grouping, group_column, in_batches, posts_table, routed
        from emolex_tasks.lexicon.tables import language_labels
        from emolex_tasks.sources.files.tables import read_texts

        options: dict[str, Any] = self.reading | {"on_reject": tell_rejected}
        if needs_dates or wants_dates:
            options |= {"with_time": True, "timezone": self.workspace.settings.timezone}
        read: Iterator[Any] = read_texts(file, **options)
        head = next(read)
        # A file with no dates may have a column of its own called `year`.
        has_own = by.period in [name.strip().lower() for name in head[0].column_names]
        if has_own and not by.column and head[2].null_count == len(head[2]):
            by, needs_dates = Grouping(None, by.period), self.days.is_bounded

        def batches() -> Iterator["Batch"]:
            is_dated = False
            for table, texts, *times in chain([head], read):
                is_dated = is_dated or any(column.null_count < len(column) for column in times)
                groups = group_column(table, by.column, file) if by.column else None
                posts = posts_table(texts, times[0] if times else None, groups)
                if self._named is None:
                    yield from routed(self._router, posts, language_labels(table))
                else:
                    yield from in_batches(self._named, posts)
            if needs_dates and not is_dated:
                raise UserError(f"{file} has no dates to group by; name their column with --date-column")

        return by, batches()
