"""Airflow's own pages for the two DAGs, in Chromium."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from emolex_tasks.hosting.api import BUILD, INGEST, run_path
from emolex_tasks.releases.store import Releases
from tests.support.airflow import wait_until
from tests.support.nights import SETTINGS, archive, posts

pytestmark = pytest.mark.scheduler


@pytest.fixture(scope="module")
def page(browser, started):
    return started.logged_in(browser, timezone_id="Europe/Paris")


def trigger_form(page, dag_id):
    page.goto(f"/dags/{dag_id}")
    page.get_by_role("button", name=re.compile("^Trigger")).first.click()
    return page.get_by_role("dialog")


def page_of(run):
    return run_path(run).replace("/dagRuns/", "/runs/")


def test_the_days_picked_in_another_time_zone_are_the_days_that_run(page, up, home):
    for day in range(20, 24):
        archive(home, date(2020, 2, day), f"202002{day}_weibo.csv")
    before, current = posts(home), Releases(home, "zh").current()
    form = trigger_form(page, INGEST)
    expect(form.locator("input[value=backfill]")).to_be_disabled()
    form.locator("[name=element_date_from]").fill("2020-02-21")
    form.locator("[name=element_date_to]").fill("2020-02-22")
    form.get_by_text("A lexicon per").click()
    form.locator("#element_periods").click()
    page.get_by_role("option", name="month").click()
    form.get_by_role("button", name="Trigger", exact=True).click()
    expect(form).to_have_count(0)
    up.settle()
    run = up.api.runs(INGEST)[-1]
    page.goto(page_of(run))
    expect(page.get_by_text("Days 2020-02-21 to 2020-02-22, in Asia/Shanghai").first).to_be_visible()
    store = Releases(home, "zh")
    assert (posts(home), store.current()) == (before + 2, current)
    assert "2020-02-01_2020-02-29" in store.versions()[-1]


def test_a_number_out_of_range_is_refused_and_not_changed(page, up):
    runs = len(up.api.runs(BUILD))
    form = trigger_form(page, BUILD)
    field = form.locator("[name=element_max_rounds]")
    field.fill("20000")
    field.blur()
    form.get_by_role("button", name="Trigger", exact=True).click()
    expect(page.get_by_text("20000 is greater than the maximum of 10000").first).to_be_visible()
    expect(field).to_have_value("20000")
    assert len(up.api.runs(BUILD)) == runs


def test_a_mistake_in_the_settings_ends_the_log_with_its_line(page, up, home, mailbox):
    home.settings_file.write_text(f"{SETTINGS}approval = True\n")
    run = up.run(INGEST)
    line = f"line {len(SETTINGS.splitlines()) + 1}"
    assert run["state"] == "failed"
    assert line in wait_until(lambda: mailbox.about(run["dag_run_id"][:27]), "mail")
    log = up.api.call("GET", f"{run_path(run)}/taskInstances/plan/logs/1")["content"]
    assert not [entry for entry in log if "error_detail" in entry]
    page.goto(f"{page_of(run)}/tasks/plan")
    expect(page.get_by_test_id("state-reason-stat")).to_contain_text(line)
    expect(page.get_by_test_id("virtualized-list").get_by_text(line).last).to_be_in_viewport()


def test_a_release_is_rejected_asked_about_again_and_approved_as_it_was_reviewed(page, up, home, mailbox):
    home.settings_file.write_text(f"{SETTINGS}approval = true\n")
    store = Releases(home, "zh")
    before = store.current().name
    run = up.api.trigger(BUILD, {"tau": 0.21})

    def open_request():
        wait_until(lambda: "awaiting_input" in up.states(run).values(), lambda: up.states(run))
        page.goto(f"{page_of(run)}/tasks/lexicon.approve/mapped/0/required_actions")

    open_request()
    new = store.versions()[-1]
    assert mailbox.about(f"release {new} current?")
    entries = [f"{store.manifest(version)['entries']:,}" for version in (new, before)]
    expect(page.get_by_role("row", name="Entries").get_by_role("cell")).to_have_text(["Entries", *entries])
    expect(page.get_by_text("New words", exact=True)).to_be_visible()
    compare = page.get_by_role("link", name="Compare the two").get_attribute("href")
    page.get_by_role("button", name="Reject", exact=True).click()
    assert "it was rejected" in up.finished(run)["note"]
    assert store.current().name == before

    assert compare.endswith(f"release={new}&old={before}")
    page.goto(compare)
    expect(page.frame_locator("iframe").locator("main")).to_contain_text("What changed")

    up.clear(run, "lexicon.approve", 0)
    open_request()
    (dictionary := home.home / "dictionary.txt").write_text("一个新词\n", "utf-8")
    page.get_by_role("button", name="Approve", exact=True).click()
    run = up.finished(run)
    dictionary.unlink()
    assert (run["state"], store.current().name) == ("success", new)
    assert not re.search("rejected|waiting", run["note"])
    assert {event["name"] for event in up.events(run)} >= {"lexicon", "shares"}
