"""A workspace that crawls loopback services, and what it stored. PYTEST_DONT_REWRITE"""

from contextlib import ExitStack
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.sources.crawl import client
from emolex_tasks.stages.ingest.crawl import crawl_source

ZONE = ZoneInfo("Asia/Shanghai")
DAY = datetime.now(ZONE).date() - timedelta(days=2)
MIDNIGHT = datetime.combine(DAY, time(), ZONE).astimezone(UTC)
NOON = MIDNIGHT + timedelta(hours=12)
ONE_DAY = timedelta(days=1)
SAD = {"en": ["#sad"]}


class Clock:
    """The client's `time`: sleeping moves it on at once."""

    def __init__(self):
        self.slept = []

    def time(self):
        return datetime.now(UTC).timestamp() + sum(self.slept)

    def sleep(self, seconds):
        self.slept.append(seconds)


class Crawling:
    def __init__(self, workspace, monkeypatch, servers):
        self.workspace, self.monkeypatch, self.servers = workspace, monkeypatch, servers
        self.tables = {}
        self.clock = Clock()
        monkeypatch.setattr(client, "time", self.clock)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(self, fake, queries=SAD, **settings):
        service = self.servers.enter_context(fake())
        for name, value in service.environment.items():
            self.monkeypatch.setenv(name, value)
        self.configure(service, queries, **settings)
        return service

    def configure(self, service, queries=SAD, **settings):
        self.tables[service.name] = service.settings(queries, **settings)
        self.workspace.settings_file.write_text("".join(self.tables.values()), "utf-8")

    def run(self, first=DAY, last=None, *, source=None, nightly=False):
        name = source or next(iter(self.tables))
        return crawl_source(Workspace.at(self.workspace.home), name, first, last or first, nightly=nightly)

    def posts(self):
        slices = read_manifest(self.workspace).slices
        return [post for part in slices for post in read_slice(self.workspace, part).to_pylist()]

    def texts(self):
        return sorted(post["text"] for post in self.posts())


@pytest.fixture
def crawling(workspace, monkeypatch):
    with ExitStack() as servers:
        yield Crawling(workspace, monkeypatch, servers)
