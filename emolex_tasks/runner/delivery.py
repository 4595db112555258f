"""The tasks that follow a language's current release: its daily shares, and its copy in object storage."""

from dataclasses import asdict

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.messages import Refreshed, Report


def languages_behind(workspace: Workspace) -> list[str]:
    """As after a rollback, a failed upload, or new posts whose build was held."""
    from emolex_tasks.releases.publishing import unpublished
    from emolex_tasks.stages.languages import languages_to_build
    from emolex_tasks.stages.shares import is_stale

    stale = [lang for lang in languages_to_build(workspace) if is_stale(workspace, lang)]
    return sorted({*stale, *unpublished(workspace)})


def shares(workspace: Workspace, lang: str) -> Refreshed:
    from emolex_tasks.stages import shares as stage

    result = stage.refresh_shares(workspace, lang)
    note = [f"The daily shares now run to {result.last}."] if result.changed and result.days else []
    return Refreshed(
        lines=stage.describe(result), note=note, event=asdict(result) if result.changed else None
    )


def upload(workspace: Workspace, lang: str) -> Report:
    from emolex_tasks.releases.publishing import publish_current

    address = publish_current(workspace, lang)
    lines = [
        f"The current release is at {address}." if address else "No release is current, so none was uploaded."
    ]
    return Report(lines=lines, note=lines)
