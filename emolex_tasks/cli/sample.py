"""`emolex sample`."""

from pathlib import Path
from typing import Annotated

import typer

from emolex_tasks.cli.common import FromDay, Home, Json, Lang, LexiconName, ToDay, print_json, progress
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn
from emolex_tasks.cli.source import Corpus, File, Source, reading_options
from emolex_tasks.config.workspace import Workspace


def sample(
    file: File = None,
    corpus: Corpus = False,
    size: Annotated[
        int, typer.Option("--size", "-n", min=1, max=100_000, help="How many posts to draw.")
    ] = 300,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and posts give the same sample.")] = 0,
    coders: Annotated[int, typer.Option(min=1, max=9, help="How many people will label each post.")] = 1,
    out: Annotated[Path, typer.Option(help="A new .xlsx workbook, or a .csv.")] = Path("sample.xlsx"),
    first: FromDay = None,
    last: ToDay = None,
    lexicon: LexiconName = None,
    lang: Lang = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Draw random posts into a workbook to label, for `evaluate --labels` and `score --by --labels`."""
    from emolex_tasks.analysis import sample as sampling
    from emolex_tasks.analysis.posts import Grouping

    reading = reading_options(text_column, date_column, encoding, day_order)
    source = Source(Workspace.at(home), file, corpus, lexicon, lang, first, last, reading)
    source.check_outputs(out)
    with progress("Drawing"):
        _, batches = source.read(Grouping(), every_day=True)
        drawn = sampling.draw_sample(source.days.select(batches), size, seed)
    sampling.write_sample(drawn, out, coders)
    if as_json:
        return print_json({"out": str(out), "rows": len(drawn.posts), "among": drawn.among, "seed": seed})
    columns = " and ".join(sampling.label_columns(coders))
    print(f"Drew {len(drawn.posts):,} of {drawn.among:,} posts into {out}, with seed {seed}.")
    return print(
        f"Fill in {columns} with one of: {', '.join(drawn.classes)}. Then give the file as --labels."
    )
