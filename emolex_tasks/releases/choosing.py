"""Which lexicon a command means."""

from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.store import Releases, released_languages


def choose_language(workspace: Workspace, lang: str | None) -> str:
    """The language that was named, else the workspace's only one. Among several or none, Chinese is the default."""
    if lang:
        return resources.check_language(lang)
    found = released_languages(workspace) or _stored_languages(workspace)
    if not found or "zh" in found:
        return "zh"
    if len(found) > 1:
        raise UserError(f"the workspace has {', '.join(found)}; choose one with --lang")
    return found[0]


def _stored_languages(workspace: Workspace) -> list[str]:
    if not workspace.corpus.exists():
        return []
    from emolex_tasks.corpus.manifest import read_manifest  # loads pydantic, which is slow

    return [lang for lang in read_manifest(workspace).languages() if lang in resources.languages()]


def choose_lexicon(workspace: Workspace, name: str | None, lang: str | None) -> tuple[Lexicon, str]:
    """A folder, a starter or a release's number if one is named; else the current release, else the starter.

    Also returns a few words that say which it is.
    """
    if name is None or (name[:1].isdecimal() and not Path(name).exists()):
        releases = Releases(workspace, choose_language(workspace, lang))
        if name:
            path = releases.path(name)
            return Lexicon(path), f"the {releases.lang} release {path.name}"
        if current := releases.current():
            return Lexicon(current), f"the current {releases.lang} release, {current.name}"
        name = releases.lang
    lexicon = Lexicon.load(name)
    if lang and lexicon.lang != lang:
        raise UserError(f"{name} is a {lexicon.lang} lexicon, but --lang is {lang}")
    is_starter = lexicon.folder.is_relative_to(resources.DATA)
    return (
        lexicon,
        f"the {lexicon.lang} starter lexicon" if is_starter else f"the lexicon in {lexicon.folder}",
    )
