"""`emolex hashtags`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from emolex_tasks.cli.common import Home, Json
from emolex_tasks.config.workspace import Workspace


def hashtags(
    view: Annotated[
        Literal["side", "top", "posts", "all"],
        typer.Argument(
            help="side: the languages side by side. top: the best hashtags, with scores. "
            "posts: posts per class. all: every hashtag of every language."
        ),
    ] = "side",
    lang: Annotated[
        list[str] | None, typer.Option(show_default="each with an soa release", help="A language to show.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=10**6, help="Hashtags per class and language.")] = 10,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.")
    ] = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Compare the languages' hashtag lexicons, which `build --method soa` makes."""
    from emolex_tasks.cli.output import emit
    from emolex_tasks.releases import side_by_side as views
    from emolex_tasks.resources import check_language

    lexicons = views.hashtag_lexicons(Workspace.at(home), list(map(check_language, lang or [])))
    if view == "posts":
        table = views.class_posts(lexicons)
    elif view == "side":
        table = views.side_by_side(lexicons, top)
    else:
        table = views.ranked(lexicons, top if view == "top" else None)
    emit([table], out, as_json=as_json)
