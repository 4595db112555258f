"""Databases through the DAG, under a real scheduler."""

import pytest

from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.hosting.api import INGEST
from tests.support.databases import PASSWORD, USER
from tests.support.nights import SETTINGS
from tests.support.servers import Proxy

pytest_plugins = ["tests.support.databases"]
pytestmark = pytest.mark.scheduler

SOURCES = """
[sources.warehouse]
table = "posts"
lang = "de"
[sources.crawler]
connection = "shared_mysql"
query = "SELECT * FROM posts"
lang = "de"
"""


def add(database, text, day, count=1):
    rows = [{"text": f"{text} {n} {'sehr ' * 20}", "created_at": f"{day} 12:00:00"} for n in range(count)]
    database.insert("posts", rows)


def stored(home):
    return sum(part.posts for part in read_manifest(home).of("de"))


def cut():
    raise ConnectionResetError


def test_a_backfill_survives_a_cut_connection_and_the_next_run_finds_late_rows(
    up, home, postgresql_server, mysql_server
):
    warehouse, crawler = postgresql_server.new_database(), mysql_server.new_database()
    for database, time_type in ((warehouse, "TIMESTAMP"), (crawler, "DATETIME")):
        database.run(f"CREATE TABLE posts (text TEXT, created_at {time_type})")
        for day in ("2022-06-01", "2022-06-02", "2022-06-03"):
            add(database, database.kind, day, 1000)
    home.settings_file.write_text(SETTINGS + SOURCES)

    with Proxy(warehouse.url.port) as first, Proxy(crawler.url.port) as second:
        for name, kind, database, proxy in (
            ("emolex_warehouse", "postgres", warehouse, first),
            ("shared_mysql", "mysql", crawler, second),
        ):
            place = {"host": "127.0.0.1", "port": proxy.port, "schema": database.url.database}
            login = {"connection_id": name, "conn_type": kind, "login": USER, "password": PASSWORD}
            up.api.call("POST", "/connections", place | login)
            proxy.cut_after(100_000, cut)
        backfill = up.run(INGEST, date_from="2022-06-01", date_to="2022-06-02")
        assert (backfill["state"], stored(home)) == ("success", 4000)
        assert [up.task(backfill, "crawl", name)["try_number"] for name in ("warehouse", "crawler")] == [2, 2]

        add(warehouse, "late", "2022-06-01")
        later = up.run(INGEST)
    assert (later["state"], stored(home)) == ("success", 4001)
    assert "warehouse: 2022-06-01 read again" in later["note"]
    logs = [path.read_text("utf-8") for path in up.airflow_home.folder.rglob("*.log")]
    assert any("could not be read" in log for log in logs)
    assert not any("s3cret/for" in log or "s3cret%2Ffor" in log for log in logs)
