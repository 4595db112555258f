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
    """The best attested entries that neither the current release nor the starter has under that emotion."""
    from emolex_tasks.lexicon.draft import read_entries

    entries = read_entries(folder).to_pandas()
    if "origin" in entries:
        entries = entries[entries["origin"] != "starter"]
    if current:
        known = read_entries(current).to_pandas().set_index(["word", "emotion"]).index
        entries = entries[~entries.set_index(["word", "emotion"]).index.isin(known)]
    ranked = entries.sort_values("evidence" if "evidence" in entries else "posts", ascending=False)
    best = ranked.groupby("emotion", observed=True)["word"]
    return {str(emotion): list(words[:WORDS_PER_EMOTION]) for emotion, words in best}
