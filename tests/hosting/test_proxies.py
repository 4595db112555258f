import os
import urllib.request

import pytest

from emolex_tasks.hosting.home import AirflowHome

PROXY = "http://127.0.0.1:3128"


@pytest.fixture
def proxies_seen(workspace, monkeypatch):
    """By a component, on a system that like macOS asks its own settings only if no variable names a proxy."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def seen(system):
        monkeypatch.setattr(
            urllib.request, "getproxies", lambda: urllib.request.getproxies_environment() or dict(system)
        )
        for name, value in AirflowHome(workspace).environment().items():
            monkeypatch.setenv(name, value)
        return urllib.request.getproxies()

    return seen


def test_the_systems_proxy_is_kept_for_all_but_loopback(proxies_seen):
    assert proxies_seen({"https": PROXY}) == {"https": PROXY, "no": "127.0.0.1"}


def test_the_users_own_exceptions_are_kept(proxies_seen, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", "intranet")
    assert proxies_seen({}) == {"https": PROXY, "no": "intranet,127.0.0.1"}


def test_with_no_proxy_nothing_is_set(proxies_seen):
    assert proxies_seen({}) == {}
