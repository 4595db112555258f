"""`emolex ingest` and `emolex forget`: posts into the corpus, and out of it."""

from typing import TYPE_CHECKING, Annotated

import typer

from emolex_tasks.cli.common import FromDay, Home, Json, ToDay, parse_day, print_json, progress, tell
from emolex_tasks.common.errors import UserError
from emolex_tasks.common.plurals import counted
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    from emolex_tasks.config.ingest import ImportSettings

TextColumn = Annotated[
    str | None,
    typer.Option(help="The column with the text: a name, a number from 1, or a dotted JSON field."),
]
DateColumn = Annotated[
    str | None,
    typer.Option(help="The column with the time: a name, a number from 1, or a dotted JSON field."),
]
Encoding = Annotated[str | None, typer.Option(show_default="detected", help="Such as utf-8 or gbk.")]
DayOrder = Annotated[str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 03/04/20.")]


def import_options(
    lang: str | None,
    text_column: str | None,
    date_column: str | None,
    encoding: str | None,
    day_order: str | None,
) -> "ImportSettings":
    from emolex_tasks.config.ingest import ImportSettings
    from emolex_tasks.config.settings import validated

    given = {"text_column": text_column, "date_column": date_column, "encoding": encoding}
    return validated(ImportSettings, given | {"lang": lang, "day_order": day_order}, "options")


def ingest(
    files: Annotated[
        list[str], typer.Argument(help="Files, folders, globs or addresses such as s3://bucket/posts.")
    ],
    lang: Annotated[
        str | None, typer.Option(show_default="detected", help="The language of posts that name none.")
    ] = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Also bring back the files' posts that were forgotten.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Add the posts in some files to the corpus, each once."""
    from emolex_tasks.stages.ingest import files as stage

    def report(account: stage.Account) -> None:
        if as_json:
            print_json(account.as_json())
        else:
            print(*stage.describe_account(account), sep="\n")

    options = import_options(lang, text_column, date_column, encoding, day_order)
    try:
        with progress("Importing posts"):
            account = stage.ingest_files(Workspace.at(home), files, options, restore=restore)
    except stage.FilesRefused as refusal:
        if refusal.account.files + len(refusal.account.set_aside) > 1:
            report(refusal.account)
        raise
    report(account)


def forget(
    source: Annotated[
        list[str] | None, typer.Option(help="A file or folder that was imported, or a service.")
    ] = None,
    first_day: FromDay = None,
    last_day: ToDay = None,
    text: Annotated[list[str] | None, typer.Option(help="A post's whole text.")] = None,
    post_id: Annotated[list[str] | None, typer.Option("--id", help="A post's id at its source.")] = None,
    file: Annotated[str | None, typer.Option(help="A file of the posts to forget, matched by text.")] = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    damaged: Annotated[
        bool, typer.Option("--damaged", help="Give up corpus files that cannot be read.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the posts.")] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Remove the posts that meet all the given conditions from the corpus."""
    from emolex_tasks.stages.ingest import forget as stage

    workspace = Workspace.at(home)
    if not workspace.marker.exists():
        raise UserError(f"{workspace.home} is not a workspace; name yours with --home")
    if damaged:
        if source or first_day or last_day or text or post_id or file:
            raise UserError("--damaged goes with no other condition")
        forgot = stage.forget_damaged(workspace, dry_run=dry_run)
    else:
        options = import_options(None, text_column, None, encoding, None)
        texts = stage.texts_to_forget(text or [], file, options)
        selection = stage.Selection(
            source or [], parse_day(first_day), parse_day(last_day), texts, post_id or []
        )
        with progress("Looking through the corpus"):
            forgot = stage.forget(workspace, selection, options, dry_run=dry_run)
    if as_json:
        unmatched = {"unmatched_texts": forgot.unmatched_texts, "unmatched_ids": forgot.unmatched_ids}
        print_json({"forgotten": forgot.posts, "dry_run": dry_run} | unmatched)
    elif not forgot.posts:
        print("No stored post matches; nothing was removed.")
        if (text or file) and not (dry_run or source or first_day or last_day):
            print("The texts that you gave will be kept out of later imports.")
    else:
        after = "Import their files again to get them back" if damaged else "The next build leaves them out"
        posts = counted(forgot.posts, "post")
        print(f"Would forget {posts}." if dry_run else f"Forgot {posts}. {after}.")
        if forgot.unmatched_texts:
            tell(f"No stored post matches {counted(forgot.unmatched_texts, 'text')} that you gave.")
        if forgot.unmatched_ids:
            tell(f"No stored post matches these ids: {', '.join(forgot.unmatched_ids)}")
    # A range of days may well be empty, but a name that fits nothing is probably wrong.
    if not (forgot.posts or dry_run) and (source or text or post_id or file):
        raise typer.Exit(1)
