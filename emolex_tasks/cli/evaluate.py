"""`emolex evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from emolex_tasks.cli.build import Emotions, scheme_argument
from emolex_tasks.cli.common import Home, Json, Lang, print_json, progress
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace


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
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Measure a lexicon on labelled sentences, against a reference lexicon, or both."""
    import pyarrow as pa

    from emolex_tasks.analysis.evaluate import evaluate_lexicon
    from emolex_tasks.cli.output import draw
    from emolex_tasks.evaluation import measure

    if not (labels or reference):
        raise UserError("give --labels, --reference or both")
    with progress("Measuring"):
        result = evaluate_lexicon(
            Workspace.at(home), lexicon, labels, reference, lang, scheme_argument(emotions)
        )
    if as_json:
        return print_json(result)
    print(f"Measured {result['lexicon']}, which has {result['entries']:,} entries.")
    print(*measure.describe(result), sep="\n")
    if ignored := result.get("ignored_labels"):
        print(f"Left out, as no class of the lexicon: {', '.join(f'{n:,} {x}' for x, n in ignored.items())}.")
    if "sentences" in result:
        print()
        draw(
            pa.Table.from_pylist(
                [{"emotion": name, **row} for name, row in result["sentences"]["classes"].items()]
            )
        )
    return None
