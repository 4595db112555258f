"""`emolex score` and `emolex show`."""

import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emolex_tasks.cli.common import Home, Json, Lang, LexiconName, print_json, progress, tell
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    Batches = Iterator[tuple[pa.Table, pa.Array]]

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps the bytes that it cannot decode

_NOT_CHINESE = re.compile(r"(?=.*?[^\W\d] [^\W\d])[^一-鿿]+")


def score(
    texts: Annotated[
        list[str] | None, typer.Argument(help="Texts to score; or pipe in one per line.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A file of texts, of any size.")] = None,
    lexicon: LexiconName = None,
    lang: Lang = None,
    neutral: Annotated[bool, typer.Option(help="Say neutral for text with no emotion.")] = True,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="day|week|month|year|COLUMN", help="Give emotion shares instead of rows."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(show_default="beside --out", help="Draw the shares to a .png, .svg or .pdf."),
    ] = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Give each text its emotion, a second one, and a probability per emotion."""
    from emolex_tasks.analysis import scoring
    from emolex_tasks.cli.output import emit
    from emolex_tasks.common.spreadsheets import check_table_name
    from emolex_tasks.config.emotions import NEUTRAL
    from emolex_tasks.releases.choosing import choose_lexicon

    if (texts and file) or not (texts or file or not sys.stdin.isatty()):
        raise UserError("give either texts to score or --file")
    if (by and not file) or (plot and not by):
        raise UserError("--by needs --file" if by else "--plot needs --by")
    if file and out and out.resolve() == file.resolve():
        raise UserError(f"--out would overwrite {file}; choose another name")
    if out:
        check_table_name(out)
    workspace = Workspace.at(home)
    chosen, which = choose_lexicon(workspace, lexicon, lang)
    options = {
        "text_column": text_column,
        "date_column": date_column,
        "encoding": encoding,
        "day_order": day_order,
    }
    batches = _file_batches(workspace, file, by, options) if file else _text_batches(texts or _piped_lines())
    tables = scoring.scored(chosen, batches, neutral=neutral)
    with progress("Scoring") if file and (out or by) else nullcontext():
        if by:
            from emolex_tasks.analysis.share_plot import check_plot_name, plot_shares

            if plot := plot or (out and out.with_suffix(".png")):
                check_plot_name(plot)
            tables = iter([table := scoring.shares(tables, chosen.emotions + [NEUTRAL] * neutral, by)])
            if plot:
                plot_shares(table, plot)
                tell(f"Drew the shares to {plot}")
        emit(tables, out, as_json=as_json)
    tell(f"Scored with {which}.")
    if texts and not (lang or lexicon) and all(map(_NOT_CHINESE.fullmatch, texts)):
        tell("That text is not Chinese, so the result means little. Name its language, as in --lang en.")


def _piped_lines() -> list[str]:
    if not (lines := [line.rstrip(b"\r\n") for line in sys.stdin.buffer]):
        raise UserError("give either texts to score or --file")
    return [line.decode(sys.stdin.encoding, "surrogateescape") for line in lines]


def _text_batches(texts: list[str]) -> "Batches":
    import pyarrow as pa

    from emolex_tasks.common import arrow

    if any(map(_UNDECODED.search, texts)):
        raise UserError("the text is not in this terminal's encoding; save it to a file and give --file")
    column = arrow.strings(texts)
    yield pa.Table.from_arrays([column], ["text"]), column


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


def show(
    word: Annotated[str, typer.Argument(help="A word to look up, or a text to explain.")],
    lexicon: LexiconName = None,
    lang: Lang = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Show a word's entry; for anything else, what each of its terms adds to its score."""
    import pyarrow as pa

    from emolex_tasks.cli.output import draw
    from emolex_tasks.config.emotions import NEUTRAL
    from emolex_tasks.releases.choosing import choose_lexicon

    chosen, which = choose_lexicon(Workspace.at(home), lexicon, lang)
    if entry := chosen.entry(word):
        if as_json:
            return print_json(entry)
        print(f"{entry['term']} in {which}")
        for emotion in sorted(chosen.emotions, key=entry.__getitem__, reverse=True):
            print(f"  {emotion:<18}{entry[emotion]:.3f} {'█' * round(30 * entry[emotion])}")
        facts = {
            name: value for name, value in entry.items() if name not in ("term", *chosen.emotions) and value
        }
        return print("  " + ", ".join(f"{name} {value}" for name, value in facts.items()))
    if not chosen.scorer.score([word]).has_evidence[0]:
        raise UserError(f"{word!r} is not in {which}")
    terms, rows = chosen.contributions(word)
    table = pa.table(
        {"term": terms, **dict(zip([*chosen.emotions, NEUTRAL], rows.astype(float).round(3).T, strict=True))}
    )
    if as_json:
        return print_json({"term": word, "contributions": table.to_pylist()})
    print(f"{word} is not an entry of {which}. When it is scored, its terms add:")
    return draw(table)
