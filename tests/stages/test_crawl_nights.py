"""A night that failed, was killed or never ran is fetched by a later one."""

import pytest

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.ingest import crawl as stage
from emolex_tasks.stages.ingest.crawl_log import describe_failure, failed_sources
from tests.support.crawling import DAY, NOON, ONE_DAY
from tests.support.services import BAD_GATEWAY, FakeBluesky, FakeX

pytest_plugins = ["tests.support.crawling"]


def ago(days):
    return DAY - days * ONE_DAY


def with_a_post_a_day(crawling, fake, days, **settings):
    service = crawling.start(fake, **settings)
    for back in range(days):
        service.add(f"{fake.name} {back} #sad", NOON - back * ONE_DAY)
    return service


def failures(crawling):
    return failed_sources(Workspace.at(crawling.workspace.home))


@pytest.mark.parametrize("outage", [BAD_GATEWAY, FakeX.NO_CREDIT])
def test_only_the_source_that_failed_fetches_that_night_again(crawling, outage):
    x = with_a_post_a_day(crawling, FakeX, 2)
    with_a_post_a_day(crawling, FakeBluesky, 2)
    x.outage = outage
    for name in ("x", "bluesky"):
        crawling.run(ago(1), source=name, nightly=True)
    (failure,) = failures(crawling)
    assert (failure.source, failure.days) == ("x", [ago(1)])
    assert f"tries {ago(1)} again" in describe_failure(failure)

    x.outage = None
    assert crawling.run(source="x", nightly=True).days == [ago(1), DAY]
    assert crawling.run(source="bluesky", nightly=True).days == [DAY]
    assert len(crawling.texts()) == 4
    assert failures(crawling) == []


def test_nights_that_were_killed_or_never_ran_are_fetched(crawling, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with_a_post_a_day(crawling, FakeX, 5)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stage.Crawler, "crawl", killed)
        crawling.run(ago(3), nightly=True)
    crawling.run(nightly=True)
    assert crawling.texts() == [f"x {back} #sad" for back in range(4)]


def test_a_backfill_makes_up_for_a_failed_night_and_adds_no_night_of_its_own(crawling):
    x = with_a_post_a_day(crawling, FakeX, 4)
    x.outage = BAD_GATEWAY
    crawling.run(ago(3))
    crawling.run(ago(1), nightly=True)
    x.outage = None
    crawling.run(ago(2))
    assert [failure.days for failure in failures(crawling)] == [[ago(1)]]
    crawling.run(ago(1))
    assert failures(crawling) == []
    assert crawling.run(nightly=True).days == [DAY]


def test_more_missed_nights_than_the_cap_has_pages_are_spread_over_later_runs(crawling):
    bluesky = with_a_post_a_day(crawling, FakeBluesky, 6, max_posts=40)
    crawling.run(ago(6), nightly=True)
    assert crawling.run(ago(1), nightly=True).days == [ago(4), ago(3), ago(2), ago(1)]
    assert crawling.run(nightly=True).days == [ago(5), DAY]
    assert len(crawling.texts()) == len(bluesky.served) == 6


def test_a_night_that_x_no_longer_reaches_is_named_once(crawling):
    with_a_post_a_day(crawling, FakeX, 1)
    crawling.run(ago(20), nightly=True)
    assert crawling.run(ago(1), nightly=True).counts.unreachable_days[0] == ago(19)
    assert crawling.run(nightly=True).days == [DAY]


def test_progress_saved_by_format_1_is_continued(crawling):
    x = crawling.start(FakeX, max_posts=150)
    x.add("#sad", NOON, count=200)
    month = crawling.workspace.crawl / "x" / f"{DAY:%Y-%m}.json"
    storage.write_json(month, {str(DAY): {"en #sad": [100, "100", False, 0]}})
    assert crawling.run(nightly=True).counts.fetched == 50
