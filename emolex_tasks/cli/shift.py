"""`emolex shift`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from emolex_tasks.cli.common import FromDay, Home, Json, Lang, LexiconName, ToDay, print_json, progress, tell
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn
from emolex_tasks.cli.source import Corpus, File, Source, reading_options
from emolex_tasks.config.workspace import Workspace


def shift(
    before: Annotated[
        str,
        typer.Argument(help="A period: 2024-02-04, 2024-02 or 2024-02-01..2024-02-03. With --by, a group."),
    ],
    after: Annotated[str, typer.Argument(help="The period or group to compare with it.")],
    emotion: Annotated[str, typer.Option(help="An emotion, or valence.")] = "valence",
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare two values of this column.")
    ] = None,
    file: File = None,
    corpus: Corpus = False,
    first: FromDay = None,
    last: ToDay = None,
    words: Annotated[int, typer.Option(min=1, help="How many words to list.")] = 20,
    out: Annotated[Path | None, typer.Option(help="Write the words to a .csv, .xlsx or other table.")] = None,
    plot: Annotated[
        Path | None, typer.Option(show_default="beside --out", help="Draw the words to a .png, .svg or .pdf.")
    ] = None,
    lexicon: LexiconName = None,
    lang: Lang = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """List the words that account for a change in an emotion, between two periods or two groups."""
    from emolex_tasks.analysis import shift as shifts
    from emolex_tasks.analysis.posts import Grouping
    from emolex_tasks.cli.output import emit

    reading = reading_options(text_column, date_column, encoding, day_order)
    source = Source(Workspace.at(home), file, corpus, lexicon, lang, first, last, reading)
    source.check_outputs(out, plot := plot or (out and out.with_suffix(".png")))
    days, names = source.days, (before, after)
    periods = [] if by else [shifts.parse_period(name, days.zone) for name in names]
    sides = list(map(shifts.group_side, names) if by else map(shifts.period_side, periods))
    with progress("Scoring"):
        _, batches = source.read(Grouping(None, by), wanted=periods)
        result = shifts.shift_of(days.select(batches), emotion, names, sides, words)
    if out or not as_json:
        table = result.to_table()
        if not out and sys.stdout.isatty():  # which shows numbers to two decimals
            table = table.set_column(1, "contribution", [[f"{x:+.4f}" for x in table[1].to_pylist()]])
        emit([table], out, as_json=as_json)
    else:
        totals = {"change": result.change, "rest": result.rest, "timezone": days.zone}
        print_json(vars(result) | totals | {"words": result.words.to_pylist()})
    tell(result.describe())
    tell(source.summary() + f" Times are in {days.zone}." * (days.is_bounded or not by))
    if plot:
        from emolex_tasks.analysis import figures

        figures.save(figures.shift_figure(result), plot)
        tell(f"Drew the words to {plot}")
