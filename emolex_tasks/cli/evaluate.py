"""`emolex evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emolex_tasks.cli.build import Emotions, scheme_argument
from emolex_tasks.cli.common import Home, Json, Lang, print_json, progress
from emolex_tasks.cli.ingest import Encoding
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    from emolex_tasks.analysis.evaluate import Evaluation


def evaluate(
    lexicon: Annotated[
        str | None,
        typer.Argument(
            show_default="the current release",
            help="A release, a starter's language, or anyone's lexicon file.",
        ),
    ] = None,
    labels: Annotated[Path | None, typer.Option("--labels", "--test", help="Labelled sentences.")] = None,
    reference: Annotated[
        Path | None, typer.Option(help="A lexicon to compare words with, such as DUTIR.")
    ] = None,
    lang: Lang = None,
    emotions: Emotions = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column with the text, by name or number.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(help="The column with the label, by name or number.")
    ] = None,
    label_names: Annotated[
        str | None,
        typer.Option(
            help="What numeric labels mean: anger,fear,joy (from 0), 1=anger,2=fear, or a file of names."
        ),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Measure a lexicon on labelled sentences, against a reference lexicon, or both."""
    from emolex_tasks.analysis.evaluate import evaluate_lexicon
    from emolex_tasks.evaluation import measure

    if not (labels or reference):
        raise UserError("give --labels, --reference or both")
    with progress("Measuring"):
        result = evaluate_lexicon(
            Workspace.at(home),
            lexicon,
            labels,
            reference,
            lang,
            scheme_argument(emotions),
            text_column=text_column,
            label_column=label_column,
            label_names=label_names,
            encoding=encoding,
        )
    if as_json:
        return print_json(result)
    print(f"Measured {result['lexicon']}, which has {result['entries']:,} entries.")
    if "all_rows" in result:
        _print_all_rows(result)
        print("\nAs in the papers, on emotional sentences without emoticons:")
    return print(*measure.describe(result), sep="\n")


def _print_all_rows(result: "Evaluation") -> None:
    import pyarrow as pa

    from emolex_tasks.cli.output import draw

    rows = result["all_rows"]
    low, high = rows["macro_f1_interval"]
    print(
        f"All {rows['sentences']:,} rows: accuracy {rows['accuracy']:.3f}, kappa {_kappa(rows['kappa'])}, "
        f"macro-F1 {rows['macro_f1']:.3f} ({low:.3f} to {high:.3f})."
    )
    for pair in result.get("coders", []):
        print(
            f"{' and '.join(pair['coders'])} agree on {pair['agreement']:.1%} of {pair['texts']:,} rows, "
            f"kappa {_kappa(pair['kappa'])}."
        )
    if ignored := result["ignored_labels"]:
        print(f"Left out, as no class of the lexicon: {', '.join(f'{n:,} {x}' for x, n in ignored.items())}.")
    if trained := result.get("trained_on"):
        print(f"Left out {trained:,} rows that the lexicon was trained on.")
    print()
    draw(pa.Table.from_pylist([{"emotion": name, **row} for name, row in rows["classes"].items()]))
    print("\nConfusion matrix, with the labels down and the lexicon's answers across:")
    names = list(rows["classes"])
    draw(pa.table([names, *list(zip(*rows["confusion"], strict=True))[:-1]], ["label", *names]))


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
