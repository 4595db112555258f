"""Keeping a copy of each language's current release at the address in `publish_to`."""

import json
from pathlib import Path

from emolex_tasks.common import addresses, storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.published import PACKAGE_FILE, POINTER_FILE
from emolex_tasks.releases.store import Releases, released_languages


def publish_current(workspace: Workspace, lang: str) -> str | None:
    """Make the address name the current release. Returns what to give `Lexicon.load`, if there is one.

    The pointer is written last, so a reader gets the old release or the new one, whole. Calling this
    again is harmless, and finishes an upload that failed.
    """
    if not (folder := _destination(workspace, lang)):
        return None
    releases = Releases(workspace, lang)
    # The current release is read under the lock, so that a slow upload cannot undo a later rollback.
    with workspace.lock(f"publishing-{lang}"):
        if not (release := releases.current()):
            return None
        with addresses.reaching(folder):
            pointer = folder / POINTER_FILE
            if "history" in (before := storage.read_json(pointer) if pointer.exists() else {}):
                raise UserError(f"{folder} holds a workspace's own releases; give publish_to another folder")
            _upload(release, folder / release.name)
            if before.get("current") != release.name:
                storage.remove(_receipt(releases))
                _write(pointer, json.dumps({"current": release.name}).encode())
        storage.write_json(_receipt(releases), str(folder / release.name))
    return str(folder)


def unpublished(workspace: Workspace) -> list[str]:
    """The languages whose current release has not reached the address. The store is not asked."""
    behind = []
    for lang in released_languages(workspace):
        releases, folder = Releases(workspace, lang), _destination(workspace, lang)
        if folder and (release := releases.current()):
            receipt = _receipt(releases)
            if not receipt.exists() or storage.read_json(receipt) != str(folder / release.name):
                behind.append(lang)
    return behind


def _destination(workspace: Workspace, lang: str) -> Path | None:
    if not workspace.settings.publish_to:
        return None
    root = addresses.locate(workspace.settings.publish_to)
    return (root if addresses.is_remote(root) else workspace.home / root) / lang


def _receipt(releases: Releases) -> Path:
    """Holds the address of the release that was last published."""
    return releases.folder / "published.json"


def _upload(release: Path, copy: Path) -> None:
    """The package file goes last: where it is the same, the other files are too, unless one was deleted."""
    package = copy / PACKAGE_FILE
    is_same = package.exists() and package.read_bytes() == (release / PACKAGE_FILE).read_bytes()
    present = {path.name for path in copy.iterdir()} if is_same else set()
    for file in sorted(release.iterdir(), key=lambda file: file.name == PACKAGE_FILE):
        if file.name not in present:
            _write(copy / file.name, file.read_bytes())


def _write(target: Path, content: bytes) -> None:
    if not addresses.is_remote(target):
        with storage.atomic(target) as temporary:
            temporary.write_bytes(content)
        return
    try:
        target.write_bytes(content)  # an object store shows a file only once it is whole
    except FileNotFoundError:
        # Some stores need their folders made. On S3 that would also create a mistyped bucket.
        if not (root := target.parents[-1]).exists():
            raise UserError(f"{root} does not exist; create it, or correct publish_to") from None
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
