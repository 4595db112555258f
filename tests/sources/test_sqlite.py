import gzip
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files.tables import read_texts

MOMENT = datetime(2020, 3, 1, 6, 5, tzinfo=UTC)
WEIBO_CRAWLER = """
    CREATE TABLE user (id, nick_name, bio);
    CREATE TABLE weibo (id, bid, screen_name, text, created_at, retweet_id);
    CREATE TABLE bins (id INTEGER PRIMARY KEY AUTOINCREMENT, ext, data);
    CREATE TABLE comments (id, bid, weibo_id, created_at, user_screen_name, text);
    CREATE TABLE reposts (id, bid, weibo_id, created_at, user_screen_name, text);
    INSERT INTO user VALUES (1, '甲', '简介');
    INSERT INTO bins VALUES (1, 'jpg', x'ffd8');
    INSERT INTO weibo VALUES (7, 'b', '甲', '正文', '2020-03-01 14:05:00', '');
    INSERT INTO comments VALUES (8, 'c', 7, '20-03-01 14:05', '乙', '评论');
"""
MEDIACRAWLER = """
    CREATE TABLE dy_creator (id, user_id, "desc", last_modify_ts);
    CREATE TABLE douyin_aweme (id, aweme_id, title, "desc", create_time, last_modify_ts);
    CREATE TABLE xhs_note_comment (id, comment_id, note_id, content, create_time, last_modify_ts);
    CREATE TABLE tieba_note (id, note_id, title, "desc", publish_time, last_modify_ts);
    CREATE TABLE log (message);
    INSERT INTO dy_creator VALUES (1, 1, '简介', 0);
    INSERT INTO log VALUES ('started');
    INSERT INTO douyin_aweme VALUES (1, 7, '正文', '正文', 1583042700, 0);
    INSERT INTO xhs_note_comment VALUES (1, 'c', 'n', '评论', 1583042700000, 0);
"""
OWN = """
    CREATE TABLE "my ""posts"" table" (text, created_at);
    CREATE TABLE log (message);
    CREATE VIEW again AS SELECT * FROM "my ""posts"" table";
    INSERT INTO "my ""posts"" table" VALUES ('正文', 1583042700), (233, '2020-03-01T06:05Z');
    INSERT INTO log VALUES ('started');
"""


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def posts_in(path, **options):
    batches = read_texts(path, with_time=True, timezone="Europe/Berlin", **options)
    return [
        post for _, texts, times in batches for post in zip(texts.to_pylist(), times.to_pylist(), strict=True)
    ]


@pytest.mark.parametrize("script", [WEIBO_CRAWLER, MEDIACRAWLER], ids=["weibo-crawler", "MediaCrawler"])
def test_a_crawlers_database_needs_no_options_and_is_not_changed(tmp_path, script):
    path = database(tmp_path / "crawl #1?.db", script)
    before = path.read_bytes()
    (packed := tmp_path / "crawl.db.gz").write_bytes(gzip.compress(before))
    assert posts_in(path) == posts_in(packed) == [("正文", MOMENT), ("评论", MOMENT)]
    assert path.read_bytes() == before


def test_posts_are_not_guessed_among_differently_named_texts(tmp_path):
    path = database(tmp_path / "own.sqlite", OWN)
    with pytest.raises(UserError, match=r"table\.text', 'log\.message'.*--text-column"):
        posts_in(path)
    assert posts_in(path, text_column="text") == [("正文", MOMENT), ("233", MOMENT)]
    assert posts_in(path, text_column="log.message") == [("started", None)]
    with pytest.raises(UserError, match=r"no table with a column 'words'.*'log'"):
        posts_in(path, text_column="words")


def test_rows_that_a_running_crawler_has_committed_are_read(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "live.db")) as crawler:
        crawler.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (text); INSERT INTO t VALUES ('a');")
        crawler.execute("INSERT INTO t VALUES ('not committed')")
        assert posts_in(path) == [("a", None)]


def test_a_cut_database_is_refused(tmp_path):
    path = database(tmp_path / "cut.db", WEIBO_CRAWLER)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(UserError, match=r"cut\.db cannot be read"):
        posts_in(path)
