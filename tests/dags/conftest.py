import json
import shlex
import sys

import pytest

from emolex_tasks.config.workspace import Workspace
from tests.support.airflow import SAMPLE, Up
from tests.support.browser import browser
from tests.support.mailbox import Mailbox
from tests.support.nights import SETTINGS, YESTERDAY, archive
from tests.support.services import SECRET

__all__ = ["browser"]

# The stages' interpreter. It dies once if the workspace holds a file named after the task's function.
PYTHON = f"""#!/bin/sh
if rm "$EMOLEX_HOME/crash-$4" 2>/dev/null; then kill -9 $$; fi
exec {shlex.quote(sys.executable)} "$@"
"""


@pytest.fixture(scope="package")
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("dags") / "情感 词典").create()
    workspace.settings_file.write_text(SETTINGS)
    (workspace.home / "python.sh").write_text(PYTHON)
    (workspace.home / "python.sh").chmod(0o755)
    return workspace


@pytest.fixture(scope="package")
def started(home, mailbox):
    archive(home, YESTERDAY)
    (home.home / "crash-build.count_pairs").touch()
    token = {"AIRFLOW_CONN_EMOLEX_X": json.dumps({"conn_type": "generic", "password": SECRET})}
    with Up(home.home, SAMPLE, environment=mailbox.environment | token | {"PATH": "/usr/bin:/bin"}) as up:
        up.wait_for_output("Ctrl-C")
        yield up


@pytest.fixture
def up(started, home):
    yield started
    home.settings_file.write_text(SETTINGS)
    started.settle()
