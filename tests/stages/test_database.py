"""Fetching posts from real PostgreSQL and MariaDB servers, and from SQLite."""

import errno
import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import make_url

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.settings import Settings, validated
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.sources.crawl.credentials import credential_environment
from emolex_tasks.sources.databases.connection import read_only
from emolex_tasks.stages.ingest import database as stage
from emolex_tasks.stages.ingest.crawl import crawl_source, describe_crawl
from tests.support.crawling import ONE_DAY, ZONE
from tests.support.databases import PASSWORD, USER
from tests.support.servers import Proxy

pytest_plugins = ["tests.support.databases"]
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")]

DAY = date(2024, 3, 2)
MIDNIGHT = datetime(2024, 3, 2, tzinfo=ZONE)
SECOND = timedelta(seconds=1)


def only(*kinds):
    return pytest.mark.parametrize("database", kinds, indirect=True)


def wall_clock(moment):
    return f"{moment:%Y-%m-%d %H:%M:%S}"


@only("postgresql")
def test_postgresql_does_not_compile_our_queries(database, tmp_path):
    with read_only(
        make_url(database.plain_url()).set(drivername="postgresql+psycopg"), tmp_path
    ) as connection:
        assert connection.exec_driver_sql("SHOW jit").scalar() == "off"


class Source:
    """[sources.store] in a workspace."""

    def __init__(self, workspace, database):
        self.workspace, self.database = workspace, database
        self.configure(table="posts")

    def configure(self, **settings):
        lines = [
            f"{key} = {json.dumps(value)}" for key, value in ({"lang": "en"} | settings).items() if value
        ]
        self.workspace.settings_file.write_text("\n".join(["[sources.store]", *lines]))

    def create(self, time_type=None):
        time_type = time_type or ("TIMESTAMP" if self.database.kind == "postgresql" else "DATETIME")
        self.database.run(f"CREATE TABLE posts (text TEXT, created_at {time_type} NULL, author TEXT)")
        return self

    def add(self, *rows):
        """Pairs of a text and its time as SQL text."""
        values = ", ".join(
            f"('{text}', {'NULL' if time is None else repr(time)}, 'author-1')" for text, time in rows
        )
        self.database.run(f"INSERT INTO posts VALUES {values}".replace(":", r"\:"))

    def add_days(self, days, each):
        noon = MIDNIGHT + timedelta(hours=12)
        self.add(
            *((f"post {n} {'x' * 100}", wall_clock(noon + n % days * ONE_DAY)) for n in range(days * each))
        )

    def run(self, first=DAY, last=None, nightly=False):
        return crawl_source(Workspace.at(self.workspace.home), "store", first, last or first, nightly=nightly)

    def posts(self):
        parts = read_manifest(self.workspace).slices
        return [post for part in parts for post in read_slice(self.workspace, part).to_pylist()]

    def texts(self):
        return sorted(post["text"] for post in self.posts())


@pytest.fixture
def source(workspace, database, monkeypatch):
    monkeypatch.setenv("EMOLEX_STORE_URL", database.plain_url())
    return Source(workspace, database)


@pytest.fixture
def proxy(source, monkeypatch):
    with Proxy(source.database.url.port) as proxy:
        monkeypatch.setenv("EMOLEX_STORE_URL", source.database.plain_url(port=proxy.port))
        yield proxy


@pytest.mark.parametrize(
    ("database", "time_type", "written", "timezone"),
    [
        ("postgresql", "TIMESTAMP", wall_clock, None),
        ("postgresql", "TIMESTAMP", lambda moment: wall_clock(moment.astimezone(UTC)), "UTC"),
        ("postgresql", "TIMESTAMPTZ", datetime.isoformat, None),
        ("postgresql", "BIGINT", lambda moment: int(moment.timestamp() * 1000), None),
        ("postgresql", "INTEGER", lambda moment: int(moment.timestamp()), None),
        ("postgresql", "TEXT", lambda moment: f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z", None),
        ("mysql", "DATETIME", wall_clock, None),
        ("mysql", "TIMESTAMP", lambda moment: wall_clock(moment - timedelta(hours=13)), None),
        ("mysql", "VARCHAR(30)", lambda moment: str(int(moment.timestamp())), None),
        ("mysql", "VARCHAR(30)", lambda moment: moment.isoformat(" "), None),
        ("sqlite", "DATETIME", wall_clock, None),
        ("sqlite", "REAL", datetime.timestamp, None),
        ("sqlite", "TEXT", lambda moment: f"{moment:%a %b %d %H:%M:%S %z %Y}", None),
    ],
    indirect=["database"],
)
def test_exactly_the_local_day_is_stored_however_times_are_kept(source, time_type, written, timezone):
    source.create(time_type).configure(table="posts", timezone=timezone)
    inside = {"first 😭": MIDNIGHT, "last 好": MIDNIGHT + ONE_DAY - SECOND}
    outside = {"before": MIDNIGHT - SECOND, "after": MIDNIGHT + ONE_DAY}
    source.add(*((text, written(moment)) for text, moment in (inside | outside).items()))
    assert source.run().error is None
    assert {post["text"]: post["time"] for post in source.posts()} == inside
    source.run(DAY - ONE_DAY, DAY + ONE_DAY)
    assert {post["text"]: post["time"] for post in source.posts()} == inside | outside
    assert {post["source"] for post in source.posts()} == {"store"}


def test_a_column_of_dates(source):
    source.create("DATE").add(("first", "2024-03-01"), ("second", "2024-03-02"), ("third", "2024-03-03"))
    assert source.run().counts.fetched == 1
    assert source.texts() == ["second"]


def test_late_rows_are_fetched_and_unchanged_days_are_not(source):
    source.create()
    assert source.run(DAY - 400 * ONE_DAY, nightly=True).status == "done"
    source.add_days(days=3, each=10)
    assert source.run(DAY + 2 * ONE_DAY, nightly=True).counts.stored == 30
    assert source.run(DAY + 3 * ONE_DAY, nightly=True).counts.fetched == 0

    source.add(("a year late", "2023-03-02 08:00:00"), ("in place of a deleted one", "2024-03-03 08:00:00"))
    source.database.run("DELETE FROM posts WHERE text LIKE 'post 1 %'")
    result = source.run(DAY + 4 * ONE_DAY, nightly=True)
    assert (result.counts.fetched, result.counts.stored) == (11, 2)
    assert "2023-03-02 and 2024-03-03 read again" in describe_crawl(result)[1]
    assert len(source.texts()) == len(set(source.texts())) == 32


def test_rows_with_no_time_or_another_spelling_are_not_lost(source):
    source.create("VARCHAR(30)").add(
        ("undated", None), ("blank", ""), ("iso", "2024-03-02 10:00"), ("", "2024-03-02 10:00")
    )
    assert source.run().counts.dropped == {"no_text": 1}
    assert source.run().counts.fetched == 0
    source.add(("slashes", "2024/3/2 10:00"), ("next day", "2024/3/3 0:00"))
    source.run()
    assert source.texts() == ["blank", "iso", "slashes", "undated"]
    assert source.run(DAY + ONE_DAY).counts.stored == 1


def test_a_query_is_run_as_written_and_a_new_one_reads_its_days_again(source):
    source.create().add(("a :b 5% off", "2024-03-02 10:00:00"), ("other", "2024-03-02 10:00:00"))
    query = "SELECT text AS words, created_at AS moment FROM posts WHERE text LIKE '{}' -- ours"
    columns = {"text_column": "words", "date_column": "moment"}
    source.configure(query=query.format("% :b 5%"), **columns)
    assert (source.run().error, source.texts()) == (None, ["a :b 5% off"])
    source.configure(query=query.format("%").replace("-- ours", ";\n"), **columns)
    assert source.run(DAY + ONE_DAY).counts.stored == 1


def test_a_crawler_s_table_needs_no_options_and_odd_names_stay_names(source):
    name = 'weibo; DROP TABLE "posts'
    quoted = source.database.engine.dialect.identifier_preparer.quote(name)
    source.database.run(f"CREATE TABLE {quoted} (微博id TEXT, 微博正文 TEXT, 发布时间 TEXT)")
    source.database.insert(name, [{"微博id": "7", "微博正文": "今天真开心", "发布时间": "2024-03-02 10:00"}])
    source.configure(table=name, lang=None)
    assert source.run().error is None
    assert [(post["lang"], post["source_id"]) for post in source.posts()] == [("zh", "7")]


@only("postgresql", "mysql")
def test_a_query_cannot_write(source):
    source.create().add(("kept", "2024-03-02 10:00:00"))
    source.database.run("CREATE SEQUENCE numbers")
    call = "nextval('numbers')" if source.database.kind == "postgresql" else "nextval(numbers)"
    source.configure(query=f"SELECT {call} AS id, text, created_at FROM posts")
    assert "read only" in source.run().error.lower().replace("-", " ")


@only("postgresql", "mysql")
def test_a_connection_cut_mid_read_keeps_whole_days_and_the_retry_gets_the_rest(source, proxy, monkeypatch):
    monkeypatch.setattr(stage, "COMMIT_ROWS", 1000)
    monkeypatch.setattr("emolex_tasks.sources.databases.table.BATCH_ROWS", 100)
    source.create().add_days(days=3, each=1000)
    proxy.cut_after(250_000)
    result = source.run(DAY, DAY + 2 * ONE_DAY, nightly=True)
    assert (result.status, result.counts.fetched, len(source.posts())) == ("retry", 1000, 1000)
    proxy.mend()
    assert source.run(DAY + 3 * ONE_DAY, nightly=True).counts.fetched == 2000
    assert len(source.texts()) == len(set(source.texts())) == 3000


@only("postgresql", "mysql")
def test_rows_are_streamed(source, proxy, monkeypatch):
    def count(_, batches):
        sizes.extend(map(len, batches))

    sizes = []
    monkeypatch.setattr("emolex_tasks.sources.databases.table.BATCH_ROWS", 100)
    monkeypatch.setattr(stage, "add_posts", count)
    source.create().add_days(days=1, each=3000)
    proxy.cut_after(200_000)  # a driver that read all the rows first would give no batch
    assert source.run().status == "retry"
    assert set(sizes) == {100}


@only("postgresql")
def test_a_process_killed_mid_read_loses_and_repeats_nothing(source, proxy):
    source.create().add_days(days=1, each=3000)
    code = (
        "import datetime, sys; from emolex_tasks.config.workspace import Workspace;"
        "from emolex_tasks.stages.ingest.crawl import crawl_source;"
        f"crawl_source(Workspace.at(sys.argv[1]), 'store', {DAY!r}, {DAY!r}, nightly=True)"
    )
    process = subprocess.Popen([sys.executable, "-c", code, source.workspace.home])
    proxy.cut_after(200_000, process.kill)
    assert process.wait() < 0
    assert source.run(DAY + ONE_DAY, nightly=True).counts.stored == len(source.posts()) == 3000


@only("postgresql")
@pytest.mark.parametrize("file", [".parquet", "manifest.json", "fetched.json"])
def test_a_full_disk_loses_and_repeats_nothing(source, monkeypatch, file):
    def fill(path):
        if path.name.endswith(file):
            raise OSError(errno.ENOSPC, "No space left on device")

    source.create().add_days(days=1, each=50)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("emolex_tasks.common.storage._flush", fill)
        source.run(nightly=True)
    assert source.run(DAY + ONE_DAY, nightly=True).status == "done"
    assert len(source.posts()) == 50


@only("postgresql")
def test_sources_that_run_together_store_each_row_once(source):
    source.create().add_days(days=1, each=2000)
    names = ["store", "copy", "store", "copy"]
    table = '[sources.{}]\ntable = "public.posts"\nurl_env = "EMOLEX_STORE_URL"\nlang = "en"\n'
    source.workspace.settings_file.write_text("".join(map(table.format, names[:2])))
    with ThreadPoolExecutor(4) as threads:
        results = list(
            threads.map(lambda name: crawl_source(Workspace.at(source.workspace.home), name, DAY, DAY), names)
        )
    assert [result.error for result in results] == [None] * 4
    assert sum(result.counts.stored for result in results) == len(source.posts()) == 2000


@only("postgresql", "mysql")
def test_an_airflow_connection_names_the_database(source, monkeypatch):
    source.create().add(("found", "2024-03-02 10:00:00"))
    url = source.database.url
    connection = SimpleNamespace(
        conn_type={"postgresql": "postgres", "mysql": "mysql"}[source.database.kind],
        **{"host": url.host, "port": url.port, "schema": url.database, "login": USER, "password": PASSWORD},
        extra_dejson={"cursor": "dictcursor", "connect_timeout": 30},
    )
    settings = Workspace.at(source.workspace.home).settings
    variables = credential_environment(settings, {"emolex_store": connection}.get, "store")
    monkeypatch.setenv("EMOLEX_STORE_URL", variables["EMOLEX_STORE_URL"])
    assert (source.run().error, source.texts()) == (None, ["found"])


@only("postgresql", "mysql")
def test_no_password_or_author_reaches_a_message_a_log_or_a_file(source, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    source.create().add(("found", "2024-03-02 10:00:00"))
    good = source.database.plain_url()
    results = []
    for url in (good, good.replace("s3cret", "s3cret2"), good.replace("%40", "@s3cret"), "s3cret"):
        monkeypatch.setenv("EMOLEX_STORE_URL", url)
        results.append(source.run())
    assert [bool(result.error) for result in results] == [False, True, True, True]
    files = [path.read_bytes() for path in source.workspace.home.rglob("*") if path.is_file()]
    written = repr([results, caplog.text, files, source.posts()])
    assert "s3cret" not in written
    assert "author-1" not in written


def test_a_wrong_table_or_column_is_named(source):
    source.database.run("CREATE TABLE notes (words TEXT, moment TEXT)")
    assert "posts" in source.run().error
    source.configure(table="notes")
    assert "under [sources.store]; the columns are words, moment" in source.run().error


@only("sqlite")
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "set EMOLEX_STORE_URL to its URL, or create the Airflow Connection emolex_store"),
        ("sqlite:///absent.db", "absent.db: no such file"),
        ("mysql://127.0.0.1/posts", "pip install 'emolex[mysql]'"),
        ("nosuchkind://127.0.0.1/posts", "install its SQLAlchemy driver"),
    ],
)
def test_a_missing_url_file_or_driver_is_named(source, monkeypatch, url, cause):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    monkeypatch.setenv("EMOLEX_STORE_URL", url)
    result = source.run()
    assert result.status == "failed"
    assert cause in result.error


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ({"twitter": {}}, "the services are"),
        ({"store": {"table": "a", "query": "b"}}, "either table or query"),
        ({"store": {"table": "a", "url_env": "mysql://a:s3cret@b/c"}}, "take a name"),
        ({"store": {"table": "a", "url": "mysql://a:s3cret@b/c"}}, "no such setting"),
        ({"store": {"table": "a", "timezone": "Beijing"}}, "not a time zone"),
        ({"../up": {"table": "a"}}, "lower-case letters"),
    ],
)
def test_wrong_settings_are_refused_without_quoting_a_secret(sources, cause):
    with pytest.raises(UserError, match=cause) as caught:
        validated(Settings, {"sources": sources}, "emolex.toml")
    assert "s3cret" not in str(caught.value)
