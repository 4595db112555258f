import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from emolex_tasks.corpus.schema import POST
from emolex_tasks.sources.files import layouts
from emolex_tasks.sources.files.tables import read_post_rows
from emolex_tasks.sources.languages import Detector

MOMENT = datetime(2020, 3, 1, 6, 5, tzinfo=UTC)
LOCAL, ISO, LONG = "2020-03-01 14:05", "2020-03-01T06:05:00.000Z", "Sun Mar 01 06:05:00 +0000 2020"
X_REPOST = {"id": "7", "author_id": "1", "text": "RT @a: so…", "created_at": ISO, "lang": "en"}
RETWEETED = {"type": "retweeted", "id": "6"}
MASTODON = {"uri": "7", "spoiler_text": "", "created_at": ISO, "language": "pt-BR", "reblog": None} | {
    "content": '<p>bom<br />dia</p><p><a href="x">#<span>feliz</span></a></p>'
}
BLUESKY = {"uri": "7", "cid": "c", "record": {"text": "hola", "createdAt": ISO, "langs": ["es-MX", "en"]}}
WEIBO = {"id": 7, "mid": "7", "text": "好", "created_at": LONG, "retweeted_status": {"text": "原文"}}
SPIDER_REPOST = "转发理由:好\n原始用户: 甲\n转发内容: 惨"
UNIX = int(MOMENT.timestamp())
X_WEB_REPOST = {"full_text": "RT @a: so…", "created_at": LONG, "lang": "en"} | {
    "retweeted_status_result": {"result": {"legacy": {"full_text": "so glad"}}}
}
TELEGRAM = {"id": 7, "type": "message", "date": LOCAL, "date_unixtime": str(UNIX), "from": "a"} | {
    "forwarded_from": "b",
    "text": ["Я не ", {"type": "bold", "text": "рад"}],
}

# name: (content, text, language, is a repost)
FILES = {
    "weibo-search.csv": (f"id,bid,微博正文,发布时间,retweet_id\n7,b,ok,{LOCAL},6\n", "ok", "zh", True),
    "weibo-crawler.csv": (
        f"id,bid,正文,日期,完整日期,是否原创,源微博正文\n7\t,b,好,2020-03-01,{LOCAL},True\n",
        "好",
        "zh",
        False,
    ),
    "weibo-crawler.json": (
        {
            "user": {},
            "weibo": [{"id": 7, "bid": "b", "screen_name": "a", "text": "好", "full_created_at": LOCAL}],
        },
        *("好", "zh", False),
    ),
    "weiboSpider.csv": (
        f'微博id,微博正文,是否为原创微博,发布时间\n7,"{SPIDER_REPOST}",False,{LOCAL}\n',
        *("好//@甲:惨", "zh", True),
    ),
    "weiboSpider.json": (
        {
            "user": {},
            "weibo": [{"id": "7", "content": SPIDER_REPOST, "publish_time": LOCAL, "original": False}],
        },
        *("好//@甲:惨", "zh", True),
    ),
    "WeiboSpider.jsonl": (
        {"_id": "7", "mblogid": "m", "content": "好[哈哈]", "created_at": LOCAL, "is_retweet": False},
        *("好[哈哈]", "zh", False),
    ),
    "MediaCrawler.jsonl": (
        {"note_id": "7", "content": "好", "create_time": 1583071500, "create_date_time": f"{LOCAL}:00+08:00"},
        *("好", "zh", False),
    ),
    "weibo-api.json": ({"ad": [{"id": 1}], "statuses": [WEIBO]}, "好", "zh", True),
    "twarc2-page.jsonl": (
        {
            "data": [X_REPOST | {"referenced_tweets": [RETWEETED]}],
            "includes": {"tweets": [{"id": "6", "text": "so glad"}]},
        },
        *("RT @a: so glad", "en", True),
    ),
    "twarc2-flat.jsonl": (
        X_REPOST | {"referenced_tweets": [RETWEETED | {"text": "so glad"}]},
        *("RT @a: so glad", "en", True),
    ),
    "twarc.csv": (
        f"id,referenced_tweets.retweeted.id,created_at,text,lang\n7,6,{ISO},a\\nb,fr\n",
        "a\nb",
        "fr",
        True,
    ),
    "x-v1.jsonl": (
        {
            "id_str": "7",
            "created_at": LONG,
            "text": "cut…",
            "extended_tweet": {"full_text": "whole"},
            "lang": "de",
        },
        *("whole", "de", False),
    ),
    "snscrape.jsonl": (
        {"_type": "Tweet", "id": 7, "date": ISO, "rawContent": "ciao", "content": "ciao", "lang": "it"},
        *("ciao", "it", False),
    ),
    "tweets.js": (
        "window.YTD.tweets.part0 = "
        + json.dumps(
            [{"tweet": {"id_str": "7", "full_text": "RT @a: hi", "created_at": LONG, "lang": "en"}}], indent=1
        ),
        *("RT @a: hi", "en", True),
    ),
    "mastodon.json": ([MASTODON], "bom\ndia\n#feliz", "pt", False),
    "bluesky.json": ({"posts": [BLUESKY], "cursor": "1"}, "hola", "es", False),
    "weiboSpider-deleted.csv": (
        f'微博id,微博正文,是否为原创微博,发布时间\n7,"转发理由:好\n转发内容: 已删除",False,{LOCAL}\n',
        *("好//@:已删除", "zh", True),
    ),
    "WeiboSpider-comment.jsonl": (
        {"_id": 7, "content": "好", "created_at": LOCAL, "comment_user": {}},
        *("好", "zh", False),
    ),
    "douyin.csv": (
        f"aweme_id,title,desc,create_time,last_modify_ts\n7,好,好,{UNIX},1\n",
        *("好", "zh", False),
    ),
    "xiaohongshu.json": (
        [{"note_id": "7", "title": "周末", "desc": "好", "time": UNIX * 1000, "last_modify_ts": 1}],
        *("周末\n好", "zh", False),
    ),
    "bilibili-comments.jsonl": (
        {"comment_id": "7", "video_id": "1", "content": "好", "create_time": UNIX, "last_modify_ts": 1},
        *("好", "zh", False),
    ),
    "tieba.csv": (f"note_id,title,desc,publish_time,tieba_name\n7,好,,{LOCAL},吧\n", "好", "zh", False),
    "zeeschuimer-x.ndjson": (
        {"item_id": "7", "timestamp_collected": 1, "data": {"rest_id": "7", "legacy": X_WEB_REPOST}},
        *("RT @a: so glad", "en", True),
    ),
    "zeeschuimer-tiktok.ndjson": (
        {"item_id": "7", "data": {"id": "7", "desc": "ура", "createTime": UNIX, "author": {}}},
        *("ура", "ru", False),
    ),
    "zeeschuimer-instagram.ndjson": (
        {"item_id": "7", "data": {"code": "7", "caption": {"text": "ура"}, "taken_at": UNIX}},
        *("ура", "ru", False),
    ),
    "telegram.json": (
        {"name": "a", "type": "public_channel", "messages": [TELEGRAM]},
        "Я не рад",
        "ru",
        True,
    ),
    "reddit-submissions.ndjson": (
        {"id": "7", "subreddit": "a", "created_utc": str(UNIX), "title": "ура", "selftext": "[removed]"},
        *("ура", "ru", False),
    ),
    "jetstream-v2.jsonl": (
        {"$type": "message", "payload": {"cid": "7", "time": "2021-01-01", "record": BLUESKY["record"]}},
        *("hola", "es", False),
    ),
    # Its zone column holds the offset at the time of the crawl, not of the post.
    "twint-tabs.csv": (
        "id\tconversation_id\tcreated_at\tdate\ttime\ttimezone\ttweet\tlanguage\tretweet\n"
        "7\t7\t2020-03-01 07:05:00 CET\t2020-03-01\t07:05:00\t+0200\thi, you\ten\tTrue\n",
        *("hi, you", "en", True),
    ),
    "twint.csv": ("id,date,time,tweet,language\n7,2020-03-01,01:05:00,hi,English\n", "hi", "en", False),
}


def posts_in(path, lang=None):
    return [
        post
        for batch in read_post_rows(path)
        for post in layouts.posts_of(
            batch.rows, batch.layout, batch.times("America/New_York"), "s", lang, Detector()
        ).posts.to_pylist()
    ]


@pytest.mark.parametrize("name", FILES)
def test_each_crawlers_file_is_read_with_no_options(tmp_path, name):
    content, text, lang, is_repost = FILES[name]
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    assert posts_in(tmp_path / name, "ru") == [
        {"text": text, "time": MOMENT, "lang": lang, "source": "s", "source_id": "7", "is_repost": is_repost}
    ]


def test_weibospiders_text_file(tmp_path):
    user = "用户信息\n用户昵称：甲\n用户id: 1\n微博数: 2\n\n原创微博内容: \n"
    end = f"\n微博位置: 无\n发布时间: {LOCAL}\n点赞数: 1   转发数: 0   评论数: 0\n发布工具: 网页\n\n"
    (tmp_path / "1.txt").write_text(f"{user}一\n二{end}{user}三{end}", "gbk")
    assert [(post["text"], post["time"]) for post in posts_in(tmp_path / "1.txt")] == [
        ("一\n二", MOMENT),
        ("三", MOMENT),
    ]


@pytest.mark.parametrize(
    ("layout", "record", "text", "lang"),
    [
        ("weibo-api", WEIBO | {"longText": {"longTextContent": "很长"}}, "很长", "zh"),
        ("x-v2", X_REPOST | {"note_post": {"text": "long"}, "lang": "und"}, "long", "ru"),
        ("mastodon", MASTODON, "bom\ndia\n#feliz", "pt"),
        ("bluesky", BLUESKY, "hola", "es"),
    ],
)
def test_a_services_objects_become_posts(layout, record, text, lang):
    posts = layouts.posts_from_records([record, {}], layout, source="live", lang="ru")
    assert posts.schema == POST
    assert [(post["text"], post["time"], post["lang"]) for post in posts.to_pylist()] == [
        (text, MOMENT, lang)
    ]
    assert layouts.posts_from_records([], layout, source="live", lang=None) == POST.empty_table()


@pytest.mark.parametrize(
    "labelled",
    [
        {"今天很开心": "zh", "😀": "zh", "233": "zh", "good morning everyone": "en"},
        {"NA": "zh", "233": "zh"},
        {"Hoy estoy muy contenta porque viene mi familia": "es", "qué pena": "es", "😀": "es"},
        {
            "Je suis tellement heureuse de vous revoir ce soir": "fr",
            "Ich bin heute wirklich traurig und müde": "de",
            "今日はとても楽しかったです": "ja",
        },
    ],
)
def test_a_posts_language_is_judged_with_its_file(labelled):
    assert Detector()(pa.array(list(labelled))).to_pylist() == list(labelled.values())


def test_real_crawlers_files_are_dated_throughout(real_data):
    for path in sorted((real_data / "files").iterdir()):
        if path.suffix != ".xml":
            posts = posts_in(path)
            assert len(posts) >= 8, path.name
            assert all(post["time"] for post in posts), path.name
