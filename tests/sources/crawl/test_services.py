"""What is particular to each service."""

import traceback
from datetime import date, timedelta

import pytest

from emolex_tasks import resources
from emolex_tasks.config.sources import XSettings
from emolex_tasks.sources.crawl.client import Client
from emolex_tasks.sources.crawl.errors import TransientError
from emolex_tasks.sources.crawl.loop import MOST_EMPTY_PAGES
from emolex_tasks.sources.crawl.service import Day
from emolex_tasks.stages.ingest.crawl import SERVICES, describe_crawl
from tests.support.crawling import DAY, NOON, ONE_DAY
from tests.support.services import SECRET, FakeBluesky, FakeMastodon, FakeWeibo, FakeX, Reply

pytest_plugins = ["tests.support.crawling"]


def empty_x_page(cursor, headers=None):
    return Reply(200, {"meta": {"result_count": 0, "next_token": cursor}}, headers or {})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("weibo", ["[泪]", "😭", ":D", "#sad#", "Wut", "fed up"]),
        ("x", [None, "😭", None, "#sad", '"Wut"', '"fed up"']),
        ("bluesky", [None, "😭", None, "#sad", '"Wut"', '"fed up"']),
        ("mastodon", [None, None, None, "#sad", "#wut", None]),
    ],
)
def test_each_service_is_asked_only_for_terms_that_it_can_find(name, expected):
    service = SERVICES[name](XSettings(base_url="http://127.0.0.1"))
    assert [service.search_text(term) for term in ["[泪]", "😭", ":D", "#sad", "Wut", "fed up"]] == expected


def test_a_day_follows_daylight_saving():
    day = Day.of(date(2026, 3, 29), "Europe/Berlin")
    assert day.end - day.start == timedelta(hours=23)


def test_a_network_error_does_not_carry_the_url(crawling):
    weibo = crawling.start(FakeWeibo)
    client = Client(weibo.url.replace("http:", "https:"))  # the handshake fails
    with pytest.raises(TransientError) as caught:
        client.send("/", params={"access_token": SECRET})
    assert caught.value.__context__ is None
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_netrc_does_not_replace_the_token(crawling, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    x = crawling.start(FakeX)
    crawling.run()
    assert [request.bearer for request in x.requests] == [SECRET]


def test_weibo_stops_at_its_thousandth_result(crawling):
    weibo = crawling.start(FakeWeibo)
    weibo.add("#sad", NOON, count=1100)
    crawling.run()
    assert (len(weibo.requests), len(crawling.posts())) == (20, 1000)


def test_weibo_goes_past_an_empty_page_and_a_server_fault(crawling):
    weibo = crawling.start(FakeWeibo)
    weibo.add("#sad", NOON, count=70)
    weibo.faults = {1: Reply(200, {"statuses": [], "total_number": 70}), 2: weibo.error("10001", 200)}
    assert crawling.run().counts.stored == 20


@pytest.mark.parametrize(
    ("code", "cause"), [(10004, "IP address"), (10005, "commercial search"), (10014, "commercial search")]
)
def test_weibo_names_a_refused_address_or_a_missing_permission(crawling, code, cause):
    weibo = crawling.start(FakeWeibo, {"zh": ["a", "b"]})
    weibo.outage = weibo.error(code)
    result = crawling.run()
    assert cause in result.error
    assert (result.counts.bad_queries, len(weibo.requests)) == ({}, 1)


@pytest.mark.slow
@pytest.mark.parametrize("lang", resources.languages())
def test_x_accepts_every_shipped_query(crawling, lang):
    crawling.start(FakeX, queries=None, languages=[lang])
    result = crawling.run()
    assert (result.status, result.counts.bad_queries) == ("done", {})


def test_x_is_asked_for_both_kinds_of_chinese_and_quotes_emoji_with_a_variant(crawling):
    queries = [SERVICES["x"](XSettings()).search_text(term) for term in ("❤", "☺\ufe0f", "😭")]
    assert queries == ['"❤"', '"☺\ufe0f"', "😭"]
    x = crawling.start(FakeX, {"zh": [queries[0], "☺"]})
    x.add("开心❤", NOON, lang="zh-CN")
    x.add("開心❤", NOON, lang="zh-TW")
    assert list(crawling.run().counts.bad_queries) == ["☺"]
    assert [post["lang"] for post in crawling.posts()] == ["zh", "zh"]


@pytest.mark.parametrize(("word", "requests"), [("post", 2), ("tweet", 3)])
def test_x_gives_long_posts_whole_under_either_spelling_of_its_fields(crawling, word, requests):
    x = crawling.start(FakeX)
    x.word = word
    x.add(text := "#sad " + "so " * 200 + "long", NOON, count=150)
    crawling.run()
    assert (crawling.texts(), len(x.requests)) == ([text] * 150, requests)


@pytest.mark.parametrize("field", ["created_at", "lang", "text"])
def test_x_stops_at_the_first_page_that_lacks_a_field_and_the_day_stays_open(crawling, field):
    x = crawling.start(FakeX)
    x.add("#sad", NOON, count=250)
    x.withheld = [field]
    assert field in crawling.run().error
    assert len(x.requests) == 1
    x.withheld = []
    assert crawling.run().counts.stored == 250


def test_mastodon_counts_only_the_posts_that_it_keeps(crawling):
    mastodon = crawling.start(FakeMastodon, max_posts=100)
    for n in range(1000):
        mastodon.add("#sad", NOON + timedelta(seconds=n), account={"indexable": n % 5 == 0})
    result = crawling.run()
    assert 90 < result.counts.stored <= 100
    assert f"{result.counts.stored * 4} by authors who do not allow indexing" in describe_crawl(result)[0]


def test_a_mastodon_hashtag_with_nothing_to_keep_ends_and_leaves_the_others_their_share(crawling):
    mastodon = crawling.start(FakeMastodon, {"en": ["#closed", "#open"]}, max_posts=100)
    mastodon.add("#closed", NOON, count=3000, account={"indexable": False})
    mastodon.add("#open", NOON, count=200)
    assert crawling.run().counts.stored >= 40
    assert len(mastodon.served) <= 1000
    assert crawling.run().counts.fetched == 0


def test_x_goes_past_an_empty_page(crawling):
    x = crawling.start(FakeX)
    x.add("#sad", NOON, count=5)
    x.faults[1] = empty_x_page("0")
    assert crawling.run().counts.stored == 5


@pytest.mark.parametrize(
    ("cursors", "requests"), [("aaaa", 2), ("ababab", 3), (range(100), MOST_EMPTY_PAGES)]
)
def test_endless_cursors_end(crawling, cursors, requests):
    x = crawling.start(FakeX)
    x.faults = {n: empty_x_page(str(cursor)) for n, cursor in enumerate(cursors, 1)}
    assert crawling.run().status == "done"
    assert len(x.requests) == requests


@pytest.mark.parametrize("reply", [FakeX.NO_CREDIT, FakeX.USAGE_CAPPED])
def test_x_fails_at_once_on_a_spent_quota_and_goes_on_once_it_is_paid(crawling, reply):
    x = crawling.start(FakeX)
    x.add("#sad", NOON, count=150)
    x.faults[2] = reply
    result = crawling.run()
    assert "add credit" in result.error
    assert (result.resume_at, len(x.requests), len(crawling.posts())) == (None, 2, 100)
    assert crawling.run().counts.stored == 50


def test_x_retries_soon_after_a_429_with_calls_left(crawling):
    x = crawling.start(FakeX)
    x.faults[1] = x.rate_limited(900, remaining=200)
    assert crawling.run().status == "done"


def test_the_last_call_of_a_window_starts_the_wait(crawling):
    x = crawling.start(FakeX)
    x.faults[1] = empty_x_page("0", x.rate_limited(900).headers)
    assert crawling.run().resume_at
    assert len(x.requests) == 1


def test_x_says_that_an_old_day_is_out_of_reach_and_the_archive_reaches_it(crawling):
    x = crawling.start(FakeX)
    x.add("#sad", NOON - 30 * ONE_DAY, count=600)
    old = DAY - 30 * ONE_DAY
    assert f"x: {old} not crawled: older than" in describe_crawl(crawling.run(old))[1]
    assert not x.requests
    crawling.configure(x, full_archive=True, max_posts=1000)
    assert crawling.run(old).counts.stored == 600
    assert len(x.requests) == 2


def test_a_refused_query_is_named_and_the_others_go_on(crawling):
    x = crawling.start(FakeX, {"en": ["(broken", "#sad"]})
    x.add("#sad", NOON)
    result = crawling.run()
    assert "'(broken'" in describe_crawl(result)[1]
    assert (result.status, crawling.texts()) == ("done", ["#sad"])


def test_when_every_query_is_refused_the_source_fails_and_the_day_stays_open(crawling):
    x = crawling.start(FakeX, {"en": [f"#sad{n}" for n in range(50)]})
    x.add("#sad49", NOON)
    x.outage = Reply(400, {"title": "Invalid Request"})
    assert "every query" in crawling.run().error
    assert len(x.requests) == 10
    x.outage = None
    assert crawling.run().counts.stored == 1


def test_mastodon_accounts_for_each_post_that_it_leaves_out(crawling):
    mastodon = crawling.start(FakeMastodon)
    mastodon.add("kept #sad", NOON)
    for account in ({"bot": True}, {"indexable": False}, {"noindex": True}):
        mastodon.add(f"{account} #sad", NOON, account=account)
    mastodon.add("traurig #sad", NOON, lang="de")
    mastodon.add("悲しい #sad", NOON, lang="ja")
    mastodon.add("relayed late #sad", NOON, created_at="2020-01-01T00:00:00.000Z")
    counts = crawling.run().counts
    assert crawling.texts() == ["kept #sad"]
    assert counts.dropped == {"bot": 1, "not_indexable": 2, "other_day": 1, "unusable": 2}
    assert counts.fetched == 7 == counts.stored + sum(counts.dropped.values())


def test_mastodon_asks_once_for_a_hashtag_that_languages_share(crawling):
    mastodon = crawling.start(FakeMastodon, {"en": ["#sad"], "de": ["#sad", "#unused"]})
    mastodon.add("so #sad", NOON)
    mastodon.add("traurig #sad", NOON, lang="de")
    crawling.run()
    assert sorted(post["lang"] for post in crawling.posts()) == ["de", "en"]
    assert len(mastodon.served) == 2


def test_mastodon_reads_the_public_timeline_with_no_token(crawling, monkeypatch):
    mastodon = crawling.start(FakeMastodon, {"en": ["*"]})
    monkeypatch.delenv("EMOLEX_MASTODON_TOKEN")
    mastodon.add("no hashtag here", NOON)
    crawling.run()
    assert crawling.texts() == ["no hashtag here"]


def test_mastodon_sends_nothing_to_a_host_in_a_link(crawling):
    mastodon = crawling.start(FakeMastodon)
    mastodon.add("#sad", NOON, count=100)
    with FakeMastodon() as other:
        mastodon.link_url = other.url
        assert crawling.run().counts.stored == 100
        assert not other.requests


def test_a_disabled_mastodon_feed_is_not_a_quiet_day(crawling):
    mastodon = crawling.start(FakeMastodon)
    mastodon.add("#sad", NOON)
    mastodon.access = "disabled"
    assert "disabled" in crawling.run().error
    mastodon.access = "public"
    assert crawling.run().counts.stored == 1


def test_a_wrong_mastodon_address_is_not_a_quiet_day(crawling):
    mastodon = crawling.start(FakeMastodon)
    crawling.configure(mastodon, base_url=f"{mastodon.url}/home")
    assert "base_url" in crawling.run().error


@pytest.mark.parametrize("change", [{}, {"id": "AbC123"}])
def test_a_mastodon_server_that_ignores_the_day_says_so(crawling, change):
    mastodon = crawling.start(FakeMastodon)
    mastodon.add("#sad", NOON + 2 * ONE_DAY, **change)
    mastodon.outage = Reply(200, mastodon.records(mastodon.posts))
    assert "past day" in crawling.run().error
    assert not crawling.posts()


@pytest.mark.parametrize(("expired", "logins"), [([3], 1), ([3, 4], 2)])
def test_bluesky_renews_its_session_and_logs_in_again_only_if_that_fails(crawling, expired, logins):
    bluesky = crawling.start(FakeBluesky)
    bluesky.add("#sad", NOON, count=150)
    bluesky.faults = dict.fromkeys(expired, bluesky.EXPIRED)
    assert crawling.run().counts.stored == 150
    assert sum(request.path.endswith("createSession") for request in bluesky.requests) == logins


@pytest.mark.parametrize(
    "record",
    [
        None,
        {"text": ""},
        {"text": 5, "createdAt": 5, "langs": 5},
        {"text": "half an emoji \ud83d", "createdAt": NOON.isoformat()},
        {"text": "ancient", "createdAt": "0001-01-01T00:00:00Z"},
        {"text": "far off", "createdAt": "9999-12-31T23:59:59-12:00"},
        {"text": "ambiguous", "createdAt": "01/02/2024"},
    ],
)
def test_one_odd_post_does_not_cost_the_page(crawling, record):
    bluesky = crawling.start(FakeBluesky)
    bluesky.add("good #sad", NOON)
    bluesky.add("#sad", NOON, record=record)
    assert crawling.run().status == "done"
    assert "good #sad" in crawling.texts()
