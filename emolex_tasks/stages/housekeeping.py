"""Deletes intermediate results that no build needs any more. Posts and releases are never touched."""

import time
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from emolex_tasks.common import storage
from emolex_tasks.config.build import STAGE_SETTINGS
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.stages.build.plan import Plan, plans_folder
from emolex_tasks.stages.cache import lock_of

CACHED_STAGES = (*STAGE_SETTINGS, "count_pairs")
ABANDONED_SECONDS = 2 * 24 * 3600
KEPT_PLANS = 30  # so that recent runs can be cleared and run again in Airflow
KEPT_SEGMENTATIONS = 2  # of each slice, so that trying another dictionary does not cost the usual one


def finish(workspace: Workspace, plan: Plan) -> None:
    """Note that a build is over, and clean up."""
    (plans_folder(workspace) / f"{plan.id}.done").touch()
    clean(workspace)


def clean(workspace: Workspace) -> None:
    """Keeps the output of running builds, and of the latest one so that a change of settings redoes little.

    Nothing is kept of a build that was planned before posts were last forgotten, since it may hold their text.
    """
    with workspace.lock("housekeeping"):
        # Listed before the plans are read: whatever a new plan makes after this is not in the list.
        folders = [path for stage in CACHED_STAGES for path in workspace.work.glob(f"{stage}/[!.]*")]
        per_slice = [path for kind in ("tokens", "marks") for path in workspace.work.glob(f"{kind}/[!.]*/")]
        forgotten = read_manifest(workspace).forgotten_revision
        running, latest = (
            [plan for plan in plans if plan.revision >= forgotten] for plans in _plans(workspace)
        )
        wanted = tuple(
            f"{plan.lang}-{mark}" for plan in (*running, *latest) for mark in plan.fingerprints.values()
        )
        for path in folders:
            if not path.name.startswith(wanted) and path.suffix != ".lock":
                storage.remove(path)
        _clean_slices(workspace, per_slice, running)
        _clean_temporary(workspace, wanted)


def _clean_temporary(workspace: Workspace, wanted: tuple[str, ...]) -> None:
    """What killed processes left. A stage holds its folder's lock while it writes, so a free lock means that."""
    for path in workspace.work.glob(f"*/{storage.TEMPORARY_PREFIX}*/"):
        target = path.with_name(path.name.removeprefix(storage.TEMPORARY_PREFIX).partition("-")[2])
        with suppress(Timeout), lock_of(target).acquire(blocking=False):
            storage.remove(path)
    for path in (path for stage in CACHED_STAGES for path in workspace.work.glob(f"{stage}/*.lock")):
        if not path.name.startswith(wanted) and not any(
            path.parent.glob(f"{storage.TEMPORARY_PREFIX}*{path.stem}")
        ):
            storage.remove(path)
    for pattern in ("work", "work/*", "releases/*"):
        for path in workspace.home.glob(f"{pattern}/{storage.TEMPORARY_PREFIX}*"):
            with suppress(FileNotFoundError):
                if _age(path) > ABANDONED_SECONDS:
                    storage.remove(path)


def _plans(workspace: Workspace) -> tuple[list[Plan], list[Plan]]:
    """The plans that may still be running, and each language's last finished one."""
    running, finished = [], []
    latest: dict[str, Path] = {}
    for path in sorted(plans_folder(workspace).glob("[a-z]*.json"), key=_age):
        if path.with_suffix(".done").exists() or _age(path) > ABANDONED_SECONDS:
            finished.append(path)
            latest.setdefault(path.stem.split("-")[0], path)
        else:
            running.append(path)
    for path in set(finished[KEPT_PLANS:]).difference(latest.values()):
        storage.remove(path)
        storage.remove(path.with_suffix(".done"))
    return [Plan.load(workspace, p.stem) for p in running], [
        Plan.load(workspace, p.stem) for p in latest.values()
    ]


def _clean_slices(workspace: Workspace, folders: list[Path], running: list[Plan]) -> None:
    live = read_manifest(workspace).slices
    in_use = {part.name for plan in running for part in plan.slices}
    segmented = {path.name.rpartition("-")[0] for path in folders}
    to_join = {name for part in live if part.name not in segmented for name in part.parts}
    wanted = to_join | {part.name for part in live}
    seen: dict[tuple[str, str], int] = {}
    for path in sorted(folders, key=_age):
        name = path.name.rpartition("-")[0]
        seen[path.parent.name, name] = rank = seen.get((path.parent.name, name), 0) + 1
        if name not in in_use and (name not in wanted or rank > KEPT_SEGMENTATIONS):
            storage.remove(path)
            storage.remove(path.with_name(f"{path.name}.lock"))


def _age(path: Path) -> float:
    """A time to come was set by a wrong clock, and must not make a file the newest for ever."""
    return abs(time.time() - path.stat().st_mtime)
