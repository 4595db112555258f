"""Which lexicon a command means."""

from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.store import Releases


def choose_lexicon(workspace: Workspace, name: str | None, lang: str | None) -> tuple[Lexicon, str]:
    """A folder, a starter or a release's number if one is named; else the current release, else the starter.

    Also returns a few words that say which it is.
    """
    releases = Releases(workspace, resources.check_language(lang or "zh"))
    if name is None and (current := releases.current()):
        return Lexicon(current), f"the current {releases.lang} release, {current.name}"
    if name and name[0].isdecimal() and not Path(name).exists():
        path = releases.path(name)
        return Lexicon(path), f"the {releases.lang} release {path.name}"
    lexicon = Lexicon.load(name or releases.lang)
    if lang and lexicon.lang != lang:
        raise UserError(f"{name} is a {lexicon.lang} lexicon, but --lang is {lang}")
    is_starter = lexicon.folder.is_relative_to(resources.DATA)
    return (
        lexicon,
        f"the {lexicon.lang} starter lexicon" if is_starter else f"the lexicon in {lexicon.folder}",
    )
