"""`emolex score --by`: emotion shares by period and group."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emolex_tasks.cli.common import progress, tell
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    Batches = Iterator[tuple[pa.Table, pa.Array]]

_PANEL = "Shares"
By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PERIOD|COLUMN",
        help="Give emotion shares instead of rows: by hour, day, week, month, year, a column, "
        "both (day,city), or all.",
        rich_help_panel=_PANEL,
    ),
]
Corpus = Annotated[bool, typer.Option("--corpus", help="Read the stored posts in place of a file.")]
Labels = Annotated[
    Path | None,
    typer.Option(help="Correct the shares with a filled sheet from `emolex sample`.", rich_help_panel=_PANEL),
]
Plot = Annotated[
    Path | None,
    typer.Option(
        show_default="beside --out", help="Draw the shares to a .png, .svg or .pdf.", rich_help_panel=_PANEL
    ),
]
Drawn = Annotated[
    list[str] | None,
    typer.Option(
        "--draw",
        metavar="EMOTION",
        show_default="every emotion",
        help="What to draw, such as anger,fear or valence.",
        rich_help_panel=_PANEL,
    ),
]
Smooth = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Draw each period pooled with its neighbours, N in all.",
        rich_help_panel=_PANEL,
    ),
]
Methods = Annotated[
    Path | None, typer.Option(help="Write a methods paragraph to this text file.", rich_help_panel=_PANEL)
]


@dataclass(frozen=True)
class Source:
    """The options that say which posts to read and which lexicon scores them."""

    workspace: Workspace
    file: Path | None
    corpus: bool
    lexicon: str | None
    lang: str | None
    first: str | None
    last: str | None
    reading: dict[str, Any]  # options of `read_texts`


@dataclass(frozen=True)
class Request:
    source: Source
    by: list[str] | None
    labels: Path | None
    plot: Path | None
    drawn: list[str] | None
    smooth: int | None
    methods: Path | None

    def is_for_shares(self) -> bool:
        """Whether --by was given. An option that means nothing without it is refused."""
        needing = {
            "--corpus": self.source.corpus,
            "--from": self.source.first,
            "--to": self.source.last,
            "--labels": self.labels,
            "--plot": self.plot,
            "--draw": self.drawn,
            "--smooth": self.smooth,
            "--methods": self.methods,
        }
        if not self.by and (given := [name for name, value in needing.items() if value]):
            raise UserError(f"{given[0]} needs --by")
        return bool(self.by)


def give_shares(request: Request, out: Path | None, *, neutral: bool, as_json: bool) -> None:
    from emolex_tasks.analysis import scoring
    from emolex_tasks.analysis.share_plot import check_plot_name, plot_shares
    from emolex_tasks.cli.output import emit
    from emolex_tasks.common.spreadsheets import check_table_name
    from emolex_tasks.config.emotions import NEUTRAL
    from emolex_tasks.releases.choosing import choose_lexicon

    source, by = request.source, ",".join(request.by or ())
    if not (file := source.file):
        raise UserError("--by needs --file")
    if out and out.resolve() == file.resolve():
        raise UserError(f"--out would overwrite {file}; choose another name")
    if out:
        check_table_name(out)
    if plot := request.plot or (out and out.with_suffix(".png")):
        check_plot_name(plot)
    chosen, which = choose_lexicon(source.workspace, source.lexicon, source.lang)
    tables = scoring.scored(
        chosen, _file_batches(source.workspace, file, by, source.reading), neutral=neutral
    )
    with progress("Scoring"):
        table = scoring.shares(tables, chosen.emotions + [NEUTRAL] * neutral, by)
        if plot:
            plot_shares(table, plot)
            tell(f"Drew the shares to {plot}")
        emit([table], out, as_json=as_json)
    tell(f"Scored with {which}.")


def _file_batches(workspace: Workspace, file: Path, by: str | None, options: dict[str, Any]) -> "Batches":
    """With `by`, each table holds only the rows' groups."""
    import pyarrow as pa

    from emolex_tasks.analysis.scoring import PERIODS, periods
    from emolex_tasks.sources.files.tables import read_texts

    options |= {"on_reject": lambda message: tell(f"{message}; that row is left empty")}
    if not by or by.lower() not in PERIODS:
        for table, texts in read_texts(file, **options):
            yield _groups(table, by, file) if by else table, texts
        return
    zone, is_dated = workspace.settings.timezone, False
    for table, texts, times in read_texts(file, with_time=True, timezone=zone, **options):
        # A file with no dates may have a column of its own called `year`.
        is_dated = is_dated or times.null_count < len(times)
        if not is_dated and by.lower() in _names(table):
            yield from ((_groups(own, by, file), column) for own, column in read_texts(file, **options))
            return
        yield pa.table({"group": periods(times, by.lower(), zone)}), texts
    if not is_dated:
        raise UserError(f"{file} has no dates to group by; name their column with --date-column")


def _names(table: "pa.Table") -> list[str]:
    return [name.strip().lower() for name in table.column_names]


def _groups(table: "pa.Table", by: str, file: Path) -> "pa.Table":
    import pyarrow as pa

    if by.lower() not in _names(table):
        raise UserError(f"{file} has no column {by!r}; it has {', '.join(table.column_names)}")
    column = table.column(_names(table).index(by.lower()))
    if pa.types.is_nested(column.type):
        raise UserError(f"{file}: {by!r} holds several values in a row; group by a column that holds one")
    return pa.table({"group": column})
