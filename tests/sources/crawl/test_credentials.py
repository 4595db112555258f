import subprocess
import sys
from types import SimpleNamespace

import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.settings import Settings, validated
from emolex_tasks.sources.crawl.credentials import credential_environment


def settings(**sources):
    return validated(Settings, {"sources": sources}, "emolex.toml")


def test_connections_give_each_enabled_source_its_own_variables_only():
    connections = {
        "emolex_weibo": SimpleNamespace(login=None, password="unused"),
        "emolex_x": SimpleNamespace(login="ignored", password="token"),
        "lab": SimpleNamespace(login="handle", password="word"),
    }
    enabled = settings(x={}, mastodon={}, bluesky={"connection": "lab"})
    names = ("weibo", "x", "mastodon", "bluesky")
    assert [credential_environment(enabled, connections.get, name) for name in names] == [
        {},
        {"EMOLEX_X_TOKEN": "token"},
        {},
        {"EMOLEX_BLUESKY_HANDLE": "handle", "EMOLEX_BLUESKY_PASSWORD": "word"},
    ]


def test_a_dag_file_can_import_it_without_the_heavy_libraries():
    code = "import sys, emolex_tasks.sources.crawl.credentials; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "pandas", "duckdb", "requests"} & set(modules)


@pytest.mark.parametrize(
    "source",
    [
        {"base_url": "http://example.org"},
        {"base_url": "example.org"},
        {"base_url": "https://user:s3cret@example.org"},
        {"base_url": "https://example.org/?access_token=s3cret"},
        {"token": "s3cret"},
        {"queries": {"xx": ["#sad"]}},
        {"max_posts": 0},
    ],
)
def test_unsafe_or_wrong_settings_are_refused_without_quoting_a_secret(source):
    with pytest.raises(UserError) as caught:
        settings(weibo=source)
    assert "s3cret" not in str(caught.value)
