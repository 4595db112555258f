"""Which of a workspace's languages the pipeline works on."""

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.releases.store import released_languages


def languages_to_build(workspace: Workspace) -> list[str]:
    """A language with a release stays up to date, however few posts it has."""
    manifest = read_manifest(workspace)
    released = set(released_languages(workspace)).intersection(manifest.posts_by_language())
    return workspace.settings.languages or sorted(released.union(manifest.languages()))
