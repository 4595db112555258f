"""Which lexicon a command means."""

from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError
from emolex_tasks.common.plurals import counted
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.multilingual import Lexicons, Router
from emolex_tasks.releases.store import Releases, released_languages


def choose_language(workspace: Workspace, lang: str | None) -> str:
    """The language that was named, else the workspace's only one. Among several or none, Chinese is the default."""
    if lang:
        return resources.check_language(lang)
    found = _likely_languages(workspace)
    if len(found) > 1:
        raise UserError(f"the workspace has {', '.join(found)}; choose one with --lang")
    return found[0]


def _likely_languages(workspace: Workspace) -> list[str]:
    found = released_languages(workspace) or _stored_languages(workspace)
    return found if found and "zh" not in found else ["zh"]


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
        lexicon = Lexicon.load(releases.path(name) if name else releases.current() or releases.lang)
    else:
        lexicon = Lexicon.load(name)
        if lang and lexicon.lang != resources.check_language(lang):
            raise UserError(f"{name} is a {lexicon.lang} lexicon, but --lang is {lang}")
    return lexicon, describe_lexicon(workspace, lexicon)


def choose_router(workspace: Workspace) -> Router:
    """For one file of texts in any language: each language's current release, else its starter."""
    current = {lang: Releases(workspace, lang).current() for lang in released_languages(workspace)}
    releases = {lang: folder for lang, folder in current.items() if folder}
    return Router(Lexicons(releases, _likely_languages(workspace)[0]))


def describe_lexicon(workspace: Workspace, lexicon: Lexicon) -> str:
    releases, folder = Releases(workspace, lexicon.lang), lexicon.folder
    if folder.is_relative_to(resources.DATA):
        return f"the {lexicon.lang} starter lexicon"
    if folder.parent != releases.folder.resolve():
        version = lexicon.manifest.get("version") if (folder / "manifest.json").exists() else None
        return f"the lexicon in {folder}" + (f", release {version}" if version else "")
    if (current := releases.current()) and current.name == folder.name:
        return f"the current {lexicon.lang} release, {folder.name}"
    return f"the {lexicon.lang} release {folder.name}"


def describe_routing(workspace: Workspace, router: Router) -> str:
    """Which lexicons scored how many texts, and how many texts were in a language with none."""
    named = {lexicon.lang: describe_lexicon(workspace, lexicon) for lexicon in router.used()}
    if len(router.texts) > 1:
        named = {lang: f"{name} ({counted(router.texts[lang], 'text')})" for lang, name in named.items()}
    said = "; ".join(named.values()) or "no lexicon"
    if lacking := {lang: count for lang, count in router.texts.items() if lang not in named}:
        commonest = ", ".join(sorted(lacking, key=lambda lang: -lacking[lang])[:5])
        texts = counted(sum(lacking.values()), "text")
        said += f". No emotion for {texts} in a language with no lexicon, such as {commonest}"
    return said
