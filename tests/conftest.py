import os
from pathlib import Path

import pytest
from hypothesis import settings

from emolex_tasks.config.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.at(tmp_path / "home").create()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("EMOLEX_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set EMOLEX_DATA to run this test")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `make test`, one worker takes a whole file in order, and one takes all that start an Airflow."""
    for item in items:
        group = "airflow" if item.get_closest_marker("scheduler") else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
