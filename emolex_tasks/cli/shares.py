"""`emolex score --by`: emotion shares by period and group."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emolex_tasks.cli.common import progress, tell
from emolex_tasks.cli.source import Corpus, Source
from emolex_tasks.common.errors import UserError

if TYPE_CHECKING:
    import pyarrow as pa

    from emolex_tasks.analysis.correction import Corrected

__all__ = ["Corpus", "Source"]  # `score` takes every option of shares from here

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
    from emolex_tasks.analysis import correction, shares
    from emolex_tasks.analysis.posts import Grouping
    from emolex_tasks.analysis.sheet import Sheet
    from emolex_tasks.cli.output import emit
    from emolex_tasks.evaluation.label_files import read_columns

    source, plot = request.source, request.plot or (out and out.with_suffix(".png"))
    source.check_outputs(out, plot, request.methods, inputs=[request.labels])
    if not plot and (request.drawn or request.smooth):
        raise UserError(f"{'--draw' if request.drawn else '--smooth'} changes only the plot; give --plot")
    if request.labels and not neutral:
        raise UserError("--labels cannot correct shares that leave neutral out; drop --no-neutral")
    sheet = Sheet.of(read_columns(request.labels), request.labels) if request.labels else None
    days, corrected = source.days, None
    with progress("Scoring"):
        by, batches = source.read(Grouping.parse(_listed(request.by)), every_day=sheet is not None)
        if sheet:
            corrected = correction.corrected_shares(batches, by, days, sheet)
            table = corrected.table
        else:
            table = shares.shares_of(shares.totals_of(batches, by, days, neutral=neutral), by, days.zone)
    emit([table if out or as_json else _for_reading(table)], out, as_json=as_json)
    tell(source.summary(table) + f" Times are in {days.zone}." * bool(by.period or days.is_bounded))
    for line in _correction_lines(corrected) if corrected else ():
        tell(line)
    if plot:
        from emolex_tasks.analysis import figures

        figures.save(figures.shares_figure(table, _listed(request.drawn), request.smooth or 1), plot)
        tell(f"Drew the shares to {plot}")
    if request.methods:
        from emolex_tasks.analysis.methods import shares_methods
        from emolex_tasks.common import storage

        storage.write_text(request.methods, shares_methods(table, by, source.lexicons, corrected))
        tell(f"Wrote the methods paragraph to {request.methods}")


def _listed(values: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several values with commas between."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _for_reading(table: "pa.Table") -> "pa.Table":
    """A terminal has no room for the intervals."""
    from emolex_tasks.cli.output import SHOWN_ROWS

    if not sys.stdout.isatty() or len(table) > SHOWN_ROWS:
        return table
    tell("The intervals are left out here; --out and --json give them.")
    return table.select(
        [n for n in table.column_names if not n.endswith(("_low", "_high")) and n != "timezone"]
    )


def _correction_lines(corrected: "Corrected") -> list[str]:
    from emolex_tasks.analysis.estimates import FEW_LABELS

    labels = corrected.table["labels"].to_numpy()
    few, unknown = (
        int((labels < FEW_LABELS).sum()),
        ", ".join(f"{n:,} {x}" for x, n in corrected.unknown.items()),
    )
    lines = {
        f"Corrected with {corrected.labels:,} labels, taken to be a random sample of these posts.": True,
        "The lexicon may have been trained on these labels, which would flatter it, so the shares come from "
        "the labels alone.": corrected.is_labels_alone,
        f"Left out {corrected.unmatched:,} labelled texts that are not among the posts.": corrected.unmatched,
        f"Left out {corrected.outside:,} that are outside the days or have no text of their own.": corrected.outside,
        f"{corrected.skipped:,} rows of the sheet were skipped by the coders; label them too, "
        "or the sample is not random.": corrected.skipped,
        f"Counted as neutral, being no emotion of the lexicon: {unknown}.": unknown,
        f"{few:,} of {len(labels):,} rows have fewer than {FEW_LABELS} labels, so their intervals are wide; "
        "label more posts or use longer periods.": few,
    }
    return [line for line, applies in lines.items() if applies]
