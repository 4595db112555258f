"""`emolex export`."""

from pathlib import Path
from typing import Annotated

import typer

from emolex_tasks.cli.common import Home, Json, Lang, LexiconName, print_json
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

_BINARY = {".xlsx", ".parquet"}


def export(
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            show_default="by the ending of --out, else csv",
            help="csv, xlsx, parquet, json, mlrw, nrc, liwc, quanteda, tidytext, cntext, nrclex, vader or jieba.",
        ),
    ] = None,
    lexicon: LexiconName = None,
    lang: Lang = None,
    out: Annotated[
        Path | None,
        typer.Option(show_default="a new name in this folder", help="A file, or a folder for it."),
    ] = None,
    min_strength: Annotated[
        float | None,
        typer.Option(
            show_default="all entries; for a format with no weights, the clear ones",
            help="Leave out the entries weaker than this, from 0 to 1.",
        ),
    ] = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Write a lexicon in the format of another tool."""
    from emolex_tasks.cli.output import protect_inputs
    from emolex_tasks.releases.choosing import choose_lexicon
    from emolex_tasks.releases.exports import find_format

    if min_strength is not None and not 0 <= min_strength <= 1:
        raise UserError(f"--min-strength is {min_strength}; give a number from 0 to 1")
    out = (out or Path()).expanduser()
    ending = "" if out.is_dir() else out.suffix.lower()
    chosen_format = find_format(format_name or ending.removeprefix(".") or "csv")
    if ending and ending != chosen_format.suffix and _BINARY & {ending, chosen_format.suffix}:
        raise UserError(
            f"{out} would not open as {chosen_format.name}; end its name in {chosen_format.suffix}"
        )
    workspace = Workspace.at(home)
    chosen, which = choose_lexicon(workspace, lexicon, lang)
    path = out / chosen_format.file_name(chosen) if out.is_dir() else out
    if path.resolve().parent == chosen.folder or path.resolve().is_relative_to(workspace.releases):
        raise UserError(f"{path} is inside a release, which never changes; give --out another folder")
    protect_inputs([path], [chosen.folder, workspace.settings_file, workspace.corpus])
    entries = chosen_format.entries(chosen, min_strength)
    if not len(entries):
        raise UserError(
            f"no entry of {which} is strong enough for {chosen_format.name}; lower --min-strength"
        )
    with storage.atomic(path, durable=False) as temporary, temporary.open("wb") as stream:
        chosen_format.write(chosen, entries, stream)
    if as_json:
        print_json(
            {"out": str(path), "format": chosen_format.name, "entries": len(entries), "of": len(chosen)}
        )
    else:
        print(f"Wrote {len(entries):,} of the {len(chosen):,} entries of {which} to {path}")
        print(f"Load it with: {chosen_format.usage.format(path.as_posix())}")
        if chosen.lang == "zh" and chosen_format.name in ("quanteda", "tidytext"):
            print("R splits many Chinese entries; docs/exports.md has a tokenizer that keeps them whole.")
