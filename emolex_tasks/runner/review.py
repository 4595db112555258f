"""A release beside the current one, for the person who approves it."""

from pathlib import Path

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.messages import Release, Review

WORDS_PER_EMOTION = 10
NONE = "–"


def review(workspace: Workspace, release: Release) -> Review:
    from emolex_tasks.releases.store import Releases

    store = Releases(workspace, release.lang)
    folder, current = store.path(release.version), store.current()
    new, old = _figures(folder), _figures(current) if current else {}
    return Review(
        note=[f"Release {release.version} is waiting under Required Actions."],
        current=current.name if current else None,
        figures=[(name, new.get(name, NONE), old.get(name, NONE)) for name in new | old],
        new_words=_new_words(folder, current),
    )


def _figures(folder: Path) -> dict[str, str]:
    from emolex_tasks.releases.manifest import read_release_manifest

    manifest = read_release_manifest(folder)
    sentences = manifest.metrics.get("sentences") or {}
    return {
        "Method": manifest.method,
        "Posts": f"{manifest.funnel.posts:,}",
        "Entries": f"{manifest.entries:,}",
        **({"Macro-F1": f"{sentences['macro_f1']:.3f}"} if sentences else {}),
        "Measured on": manifest.metrics["measured_on"],
    }


def _new_words(folder: Path, current: Path | None) -> dict[str, list[str]]:
    """The best supported learned words that the current release lacks, or has under another emotion."""
    import pyarrow.compute as pc

    from emolex_tasks.lexicon.draft import read_entries
    from emolex_tasks.releases.learned import has_origins, learned_words

    entries, before = read_entries(folder), read_entries(current) if current else None
    if has_origins(entries):
        words = learned_words(entries, before).filter(pc.field("is_recent"))
    else:  # a method with no starter takes every entry from the corpus
        words = entries.filter(~pc.field("term").isin(before["term"])) if before else entries
    terms = words.group_by("emotion", use_threads=False).aggregate([("term", "list")]).sort_by("emotion")
    return {row["emotion"]: row["term_list"][:WORDS_PER_EMOTION] for row in terms.to_pylist()}
