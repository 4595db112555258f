"""Copying releases out of the workspace, over nothing but earlier copies that no one has changed."""

import shutil
from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.published import PACKAGE_FILE


def check_target(workspace: Workspace, target: Path) -> None:
    if workspace.home.is_relative_to(target) or target.is_relative_to(workspace.releases):
        raise UserError(f"{target} holds the workspace or its releases; give --out a folder of its own")
    for folder in _language_folders(target) or [target]:
        if folder.exists() and (other := _first_other_file(folder)):
            raise UserError(f"{other} is no part of an unchanged release; give --out a new or empty folder")


def copy_releases(workspace: Workspace, releases: dict[str, Path], target: Path) -> list[Path]:
    """Several languages get a folder each. Returns the copies."""
    check_target(workspace, target)
    by_language = len(releases) > 1 or bool(_language_folders(target))
    copies = [target / lang if by_language else target for lang in releases]
    # File by file, since the folder itself may be a mount point or a shell's working directory.
    for folder in {target, *copies}:
        for file in filter(Path.is_file, list(folder.glob("*"))):
            file.unlink()
    for release, copy in zip(releases.values(), copies, strict=True):
        shutil.copytree(release, copy, dirs_exist_ok=True)
    return copies


def _language_folders(target: Path) -> list[Path]:
    """All that the folder holds, if that is a folder per language."""
    paths = list(target.glob("*"))
    return paths if all(path.name in resources.languages() and path.is_dir() for path in paths) else []


def _first_other_file(folder: Path) -> Path | None:
    if not folder.is_dir():
        return folder
    try:
        package = storage.read_json(folder / PACKAGE_FILE)
        is_ours = package["name"].startswith("emolex-")
        hashes = {file["path"]: file["hash"] for file in package["resources"]} if is_ours else {}
    except (OSError, UserError, KeyError, TypeError):
        hashes = {}

    def is_unchanged(path: Path) -> bool:
        if path.name not in hashes:
            return path.name == PACKAGE_FILE and bool(hashes)
        return hashes[path.name] == f"sha256:{storage.file_digest(path)}"

    return next((path for path in sorted(folder.iterdir()) if not is_unchanged(path)), None)
