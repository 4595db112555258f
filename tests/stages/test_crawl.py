import logging
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.sources.crawl import client
from emolex_tasks.stages.ingest import crawl as stage
from emolex_tasks.text.packs import search_terms
from tests.support.crawling import DAY, MIDNIGHT, NOON, ONE_DAY, ZONE
from tests.support.services import (
    BAD_GATEWAY,
    CUT,
    HTML_PAGE,
    SECRET,
    STALL,
    FakeBluesky,
    FakeMastodon,
    FakeWeibo,
    FakeX,
    Reply,
)

pytest_plugins = ["tests.support.crawling"]

every_service = pytest.mark.parametrize("fake", [FakeWeibo, FakeX, FakeMastodon, FakeBluesky])


def test_no_source_is_on_by_default(crawling):
    with pytest.raises(UserError, match=r"no \[sources.x\]"):
        crawling.run(source="x")
    assert not crawling.workspace.crawl.exists()


def test_reversed_days_are_refused(crawling):
    with pytest.raises(UserError, match="after its end"):
        crawling.run(DAY, DAY - ONE_DAY, source="x")


@every_service
def test_stores_exactly_the_local_day_in_one_slice_and_only_once(crawling, fake):
    service = crawling.start(fake)
    second = timedelta(seconds=1)
    service.add("before #sad", MIDNIGHT - second)
    service.add("first #sad", MIDNIGHT)
    service.add("midday #sad", NOON, count=230)
    service.add("last #sad", MIDNIGHT + ONE_DAY - second)
    service.add("after #sad", MIDNIGHT + ONE_DAY)

    result = crawling.run()

    assert Counter(crawling.texts()) == {"first #sad": 1, "midday #sad": 230, "last #sad": 1}
    assert {(post["source"], post["lang"]) for post in crawling.posts()} == {(fake.name, "en")}
    assert stage.describe_crawl(result) == [f"{fake.name}: 232 fetched for {DAY}, 232 stored"]
    assert len(read_manifest(crawling.workspace).slices) == 1
    asked = len(service.requests)
    assert crawling.run().status == "done"
    assert len(service.requests) == asked


def test_nights_that_only_crawl_do_not_pile_up_small_slices(crawling, monkeypatch):
    monkeypatch.setattr("emolex_tasks.corpus.store.MANY_SMALL_SLICES", 3)
    service = crawling.start(FakeBluesky)
    for ago in range(3):
        service.add(f"night {ago} #sad", NOON - ago * ONE_DAY)
    for ago in range(3):
        crawling.run(DAY - ago * ONE_DAY, DAY - ago * ONE_DAY)
    assert sorted(crawling.texts()) == [f"night {ago} #sad" for ago in range(3)]
    assert len(read_manifest(crawling.workspace).slices) == 1


@every_service
def test_the_cap_is_shared_by_language_then_query_and_unused_shares_pass_on(crawling, fake):
    queries = {"en": ["#sad", "#joy", "#rare"], "de": ["#wut"]}
    service = crawling.start(fake, queries, max_posts=400)
    for text, lang, count in [
        ("#sad", "en", 300),
        ("#joy", "en", 300),
        ("#rare", "en", 20),
        ("#wut", "de", 300),
    ]:
        service.add(text, NOON, lang=lang, count=count)
    crawling.run()
    assert Counter(crawling.texts()) == {"#wut": 200, "#sad": 90, "#joy": 90, "#rare": 20}
    assert len(service.served) == 400


def test_a_cap_too_small_for_every_query_takes_other_queries_each_day(crawling):
    tags = [f"#tag{letter}" for letter in "abcdefghijklmnopqrst"]
    x = crawling.start(FakeX, {"en": tags}, max_posts=20, full_archive=True)
    days = [datetime(2024, 3, day, 4, tzinfo=UTC) for day in range(1, 9)]
    for noon in days:
        for tag in tags:
            x.add(tag, noon, count=10)
        crawling.run(noon.date())
    assert len(x.served) == 160
    assert len(set(crawling.texts())) >= 8


def test_a_range_shares_one_cap_even_when_it_is_called_again(crawling):
    x = crawling.start(FakeX, max_posts=90)
    for back in range(3):
        x.add(f"#sad {back}", NOON - back * ONE_DAY, count=100)
    x.faults[2] = x.rate_limited(900)
    assert crawling.run(DAY - 2 * ONE_DAY, DAY).resume_at
    crawling.clock.sleep(901)
    crawling.run(DAY - 2 * ONE_DAY, DAY)
    assert Counter(crawling.texts()) == {"#sad 0": 30, "#sad 1": 30, "#sad 2": 30}
    assert len(x.served) == 90


@every_service
def test_a_raised_cap_fetches_only_new_posts(crawling, fake):
    service = crawling.start(fake, max_posts=35)
    service.add("#sad", NOON, count=200)
    assert crawling.run().counts.stored == 30
    crawling.configure(service, max_posts=150)
    assert crawling.run().counts.stored == 120
    assert len(service.served) == len(set(service.served)) == 150


def test_a_cap_too_small_for_the_days_is_refused(crawling):
    weibo = crawling.start(FakeWeibo, max_posts=50)
    assert "raise it" in crawling.run(DAY - 9 * ONE_DAY, DAY).error
    assert not weibo.requests


def test_a_day_that_is_not_over_is_left_for_later(crawling):
    x = crawling.start(FakeX)
    result = crawling.run(datetime.now(ZONE).date() + ONE_DAY)
    assert result.status == "skipped"
    assert "not over yet" in stage.describe_crawl(result)[1]
    assert not x.requests


@pytest.mark.slow
def test_queries_come_from_the_language_packs(crawling):
    weibo = crawling.start(FakeWeibo, queries=None)
    weibo.add(f"今天{search_terms('zh')[0]}", NOON, lang="zh")
    crawling.run()
    assert {request.params["q"].strip("#") for request in weibo.requests} == {
        term.strip("#") for term in search_terms("zh")
    }
    assert [post["lang"] for post in crawling.posts()] == ["zh"]


def test_a_source_with_no_language_says_how_to_name_one(crawling):
    crawling.start(FakeX, queries=None)
    assert "languages" in crawling.run().error


@pytest.mark.slow
@every_service
@pytest.mark.parametrize("fault", [BAD_GATEWAY, CUT, HTML_PAGE, STALL, Reply(200, {"unexpected": 1})])
def test_one_transient_error_loses_and_repeats_nothing(crawling, monkeypatch, fake, fault):
    if fault is STALL:
        monkeypatch.setattr(client, "TIMEOUT_SECONDS", (10, 0.5))
    service = crawling.start(fake)
    service.add("#sad", NOON, count=250)
    service.faults[3] = fault
    assert crawling.run().status == "done"
    assert len(crawling.posts()) == len(service.served) == 250


@pytest.mark.slow
@every_service
def test_a_lasting_fault_keeps_what_came_and_the_retry_goes_on_from_there(crawling, fake):
    service = crawling.start(fake)
    service.add("#sad", NOON, count=250)
    service.faults = dict.fromkeys(range(3, 7), BAD_GATEWAY)
    assert "502" in crawling.run().error
    assert 0 < len(crawling.posts()) == len(service.served) < 250
    assert crawling.run().status == "done"
    assert len(crawling.posts()) == len(service.served) == 250


@pytest.mark.parametrize("fake", [FakeX, FakeMastodon, FakeBluesky])
def test_a_short_rate_limit_is_slept_through(crawling, fake):
    service = crawling.start(fake)
    service.add("#sad", NOON, count=250)
    service.faults[3] = service.rate_limited(10)
    assert crawling.run().resume_at is None
    assert len(crawling.clock.slept) == 1
    assert len(crawling.posts()) == 250


@pytest.mark.slow
@every_service
def test_a_long_rate_limit_is_handed_back_and_remembered(crawling, fake):
    service = crawling.start(fake)
    service.add("#sad", NOON, count=250)
    service.faults[3] = service.rate_limited(900)
    result = crawling.run()
    assert result.resume_at > datetime.now(UTC)
    assert (result.status, result.error, crawling.clock.slept) == ("waiting", None, [])
    assert 0 < len(crawling.posts()) < 250

    assert crawling.run().resume_at == result.resume_at
    assert len(service.requests) == 3

    crawling.clock.sleep(3700)
    assert crawling.run().resume_at is None
    assert len(crawling.posts()) == len(service.served) == 250


def test_a_bad_source_stops_no_other(crawling):
    weibo, x, mastodon, bluesky = map(crawling.start, (FakeWeibo, FakeX, FakeMastodon, FakeBluesky))
    weibo.secret, x.outage, mastodon.outage = "another", CUT, mastodon.rate_limited(900)
    bluesky.add("#sad", NOON)
    statuses = {name: crawling.run(source=name).status for name in crawling.tables}
    assert statuses == {"weibo": "failed", "x": "retry", "mastodon": "waiting", "bluesky": "done"}
    assert crawling.texts() == ["#sad"]


@every_service
def test_wrong_credentials_fail_at_once_and_say_what_to_set(crawling, fake):
    service = crawling.start(fake)
    service.secret = "another"
    cause = crawling.run().error
    assert all(name in cause for name in (*service.environment, f"emolex_{fake.name}"))
    assert len(service.requests) == 1


@pytest.mark.parametrize("token", ["", "two\nlines", "“quoted”"])
def test_a_missing_or_mangled_token_is_not_sent(crawling, monkeypatch, token):
    x = crawling.start(FakeX)
    monkeypatch.setenv("EMOLEX_X_TOKEN", token)
    assert "EMOLEX_X_TOKEN" in crawling.run().error
    assert not x.requests


@pytest.mark.slow
@every_service
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_no_credential_or_author_reaches_a_log_the_result_or_a_file(crawling, caplog, fake, status):
    caplog.set_level(logging.DEBUG)
    service = crawling.start(fake)
    service.add("#sad", NOON, count=250)
    echo = Reply(status, dict.fromkeys(["error", "error_code", "title", "detail", "message"], SECRET))
    service.faults = {3: CUT} | dict.fromkeys(range(4, 9), echo)
    result = crawling.run()
    files = [path.read_bytes() for path in crawling.workspace.home.rglob("*") if path.is_file()]
    written = repr([result, stage.describe_crawl(result), caplog.text, files, crawling.posts()])
    assert crawling.posts()
    assert SECRET not in written
    assert "author-1" not in written


@every_service
def test_a_redirect_is_not_followed(crawling, fake):
    service = crawling.start(fake)
    with fake() as other:
        service.outage = Reply(307, headers={"Location": f"{other.url}/?access_token={SECRET}"})
        assert "base_url" in crawling.run().error
        assert not other.requests


def test_pages_spooled_before_a_crash_are_stored_and_not_bought_again(crawling, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    x = crawling.start(FakeX)
    x.add("#sad", NOON, count=250)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stage, "add_posts", crash)
        crawling.run()
    spool = crawling.workspace.crawl / "x" / "spool.jsonl"
    assert b"author-1" not in spool.read_bytes()
    spool.write_bytes(spool.read_bytes()[:-100])  # the last page was cut short

    counts = crawling.run().counts

    assert (counts.recovered, counts.fetched, counts.stored) == (200, 50, 250)
    assert len(crawling.posts()) == 250


def test_a_source_that_another_run_is_crawling_waits(crawling):
    x = crawling.start(FakeX)
    with crawling.workspace.lock("crawl-x"):
        assert crawling.run().resume_at
    assert not x.requests


@pytest.mark.slow
def test_a_year_of_state_is_a_file_a_month(crawling):
    weibo = crawling.start(FakeWeibo)
    first = DAY.replace(year=2023, month=1, day=1)
    crawling.run(first, first + 364 * ONE_DAY)
    assert len(weibo.requests) == 365
    assert len(list((crawling.workspace.crawl / "weibo").iterdir())) == 12
