"""The workspace's settings, as far as they shape the DAGs."""

import os
from contextlib import suppress
from pathlib import Path

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.settings import Settings, read_toml, validated
from emolex_tasks.config.workspace import Workspace

SHAPING = ("timezone", "shards", "airflow")


def dag_settings(workspace: Workspace) -> Settings:
    """While emolex.toml has a mistake, the last good values.

    So the DAGs stay, with their schedule and notifications, and a run's first task reports the mistake.
    """
    path, kept = workspace.settings_file, workspace.work / "dag-settings.json"
    last_good = {}
    with suppress(OSError, UserError):
        last_good = storage.read_json(kept)
    with suppress(OSError, UserError):
        values = read_toml(path) if path.exists() else {}
        shaping = validated(Settings, {name: values[name] for name in SHAPING if name in values}, path)
        if (good := shaping.model_dump(mode="json", exclude_unset=True)) != last_good:
            last_good = good
            storage.write_json(kept, good)
    return Settings.model_validate(last_good)


if not os.environ.get("EMOLEX_HOME"):
    raise UserError("set EMOLEX_HOME to the workspace's folder for every Airflow component")

WORKSPACE = Workspace(Path(os.environ["EMOLEX_HOME"]).expanduser().resolve())  # unchecked: that is for tasks
SETTINGS = dag_settings(WORKSPACE)
