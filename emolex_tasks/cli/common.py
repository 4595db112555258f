"""Options and output that every command shares."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from emolex_tasks.common.errors import UserError

Home = Annotated[
    Path | None, typer.Option(envvar="EMOLEX_HOME", show_default="./workspace", help="The workspace folder.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Lang = Annotated[str | None, typer.Option(show_default="the workspace's only one", help="The language.")]
LexiconName = Annotated[
    str | None,
    typer.Option(
        "--lexicon",
        metavar="DIR|LANG|NUMBER",
        show_default="the current release, else the starter",
        help="A release's folder or number, or a language for its starter.",
    ),
]
FromDay = Annotated[str | None, typer.Option("--from", metavar="DATE", help="First local day, YYYY-MM-DD.")]
ToDay = Annotated[str | None, typer.Option("--to", metavar="DATE", help="Last local day, YYYY-MM-DD.")]


def parse_day(text: str | None) -> date | None:
    if text is None:
        return None
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise UserError(f"{text!r} is not a day; write it as YYYY-MM-DD") from error


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=1, default=str))


def tell(message: str) -> None:
    """A remark for the person, kept apart from the output that a program may read."""
    print(message, file=sys.stderr)


@contextmanager
def progress(message: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, nothing elsewhere. Yields a function that changes its message."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(message)) as status:
        yield lambda text: status.update(Text(text))
