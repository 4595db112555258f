"""The files of a release that are made from its other files."""

from pathlib import Path

from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.spreadsheets import write_table_file


def write_release_files(folder: Path, previous: Path | None) -> None:
    write_table_file([Lexicon(folder).table], folder / "lexicon.csv")
