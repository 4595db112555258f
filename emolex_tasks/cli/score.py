"""`emolex score` and `emolex show`."""

import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emolex_tasks.cli import shares
from emolex_tasks.cli.common import FromDay, Home, Json, Lang, LexiconName, ToDay, print_json, progress, tell
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn
from emolex_tasks.cli.source import reading_options, tell_rejected
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    Batches = Iterator[tuple[pa.Table, pa.Array, pa.Array | None]]

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps the bytes that it cannot decode


def score(
    texts: Annotated[
        list[str] | None, typer.Argument(help="Texts to score; or pipe in one per line.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="A file of texts, of any size, or its address.")
    ] = None,
    lexicon: LexiconName = None,
    lang: Annotated[
        str | None, typer.Option(show_default="each text's own", help="Score every text as this language.")
    ] = None,
    neutral: Annotated[bool, typer.Option(help="Say neutral for text with no emotion.")] = True,
    counts: Annotated[
        bool,
        typer.Option(
            "--counts", help="Add the number of words, a count per emotion, and the words that matched."
        ),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")
    ] = None,
    by: shares.By = None,
    corpus: shares.Corpus = False,
    first: FromDay = None,
    last: ToDay = None,
    labels: shares.Labels = None,
    plot: shares.Plot = None,
    drawn: shares.Drawn = None,
    smooth: shares.Smooth = None,
    methods: shares.Methods = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Give each text its emotion, probabilities, valence and intensity, by the lexicon of its language."""
    if texts and (file or corpus):
        raise UserError("give either texts to score or --file")
    workspace = Workspace.at(home)
    options = reading_options(text_column, date_column, encoding, day_order)
    source = shares.Source(workspace, file, corpus, lexicon, lang, first, last, options)
    request = shares.Request(source, by, labels, plot, drawn, smooth, methods)
    if request.is_for_shares():
        return shares.give_shares(request, out, neutral=neutral, as_json=as_json)
    if not (texts or file or not sys.stdin.isatty()):
        raise UserError("give either texts to score or --file")
    from emolex_tasks.cli.output import emit, protect_inputs
    from emolex_tasks.common.spreadsheets import check_table_name
    from emolex_tasks.lexicon.tables import scored
    from emolex_tasks.releases import choosing

    protect_inputs([out], [file, lexicon, workspace.releases, workspace.corpus])
    if out:
        check_table_name(out)
    chosen, which = choosing.choose_lexicon(workspace, lexicon, lang) if lexicon or lang else (None, "")
    router = choosing.choose_router(workspace)
    batches = _file_batches(file, options) if file else _text_batches(texts or _piped_lines())
    with progress("Scoring") if file and out else nullcontext():
        tables = scored(router if chosen is None else chosen, batches, neutral=neutral, counts=counts)
        emit(tables, out, as_json=as_json)
    return tell(f"Scored with {which or choosing.describe_routing(workspace, router)}.")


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
    yield pa.Table.from_arrays([column], ["text"]), column, None


def _file_batches(file: str, options: dict[str, Any]) -> "Batches":
    from emolex_tasks.lexicon.tables import language_labels
    from emolex_tasks.sources.files.tables import read_texts

    for table, texts in read_texts(file, on_reject=tell_rejected, **options):
        yield table, texts, language_labels(table)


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
