"""The explorer's own app in Chromium. test_browser.py has it inside Airflow."""

import csv
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from emolex_tasks.stages.shares import refresh_shares
from plugins.emolex_explorer.routes import create_app
from plugins.emolex_explorer.views.score import LONGEST_TEXT
from tests.support.odd_lexicons import odd_workspace, release, store

pytestmark = pytest.mark.slow
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = odd_workspace(tmp_path_factory.mktemp("home"))
    store(workspace, [(f"第{n}次停电，好害怕", "2024-01-10 12:00") for n in range(40)])
    release(workspace, starter=True)
    refresh_shares(workspace, "zh")
    return workspace


@pytest.fixture(scope="module")
def address(built):
    server = uvicorn.Server(uvicorn.Config(create_app(guard=lambda: None), log_config=None))
    with pytest.MonkeyPatch.context() as patch, socket.create_server(("127.0.0.1", 0)) as listener:
        patch.setenv("EMOLEX_HOME", str(built.home))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    errors = []
    with browser.new_context(base_url=address) as context:
        context.on("weberror", errors.append)
        yield context.new_page()
    assert errors == []


def score(page, text):
    page.goto("/score")
    page.get_by_label("Score a text").fill(text)
    page.get_by_role("button", name="Score", exact=True).click()


def choose(page, menu, name):
    page.locator(f"header summary[aria-label^={menu}]").click()
    page.locator("header .menu:visible").get_by_role("link", name=name).click()


def test_a_scored_text_outlasts_back_and_a_change_of_release_or_language(page):
    text = "半夜停电，好害怕"
    score(page, text)
    page.locator(".token.pushes", has_text="害怕").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("害怕")
    page.go_back()
    expect(page.locator("#verdict")).to_have_text("fear")
    choose(page, "Release", "Starter")
    expect(page.get_by_label("Release: Starter")).to_be_visible()
    expect(page.locator("#verdict")).to_have_text("fear")
    choose(page, "Language", "English")
    expect(page.get_by_label("Language: English")).to_be_visible()
    expect(page.get_by_label("Score a text")).to_have_value(text)


def test_a_text_that_is_too_long_stays_in_its_box(page):
    text = "哭了。" * (3 * LONGEST_TEXT)
    score(page, text)
    expect(page.get_by_role("alert")).to_contain_text("emolex score")
    assert page.get_by_label("Score a text").input_value() == text


def test_any_page_of_a_long_list_is_one_step_away(page):
    page.goto("/emotion?name=sadness&release=starter")
    pages = page.get_by_role("navigation", name="Pages")
    pages.get_by_label("Page").fill("12")
    pages.get_by_role("button", name="Go").click()
    expect(pages).to_contain_text("551 to 600")
    expect(page.get_by_label("Release: Starter")).to_be_visible()
    pages.get_by_role("link").nth(-2).click()
    expect(pages.get_by_role("link", name="Next")).to_have_count(0)


def test_a_click_on_a_spike_says_which_words_made_it(page):
    page.goto("/trends")
    page.get_by_label("From").fill("2024-01-01")
    page.get_by_label("To", exact=True).fill("2024-01-31")
    page.get_by_role("button", name="Show").click()
    page.locator("a.period[href$='2024-01-10']").click()
    expect(page.get_by_role("heading", name="Why fear moved")).to_be_visible()
    expect(page.locator(".shift tbody th").first).to_contain_text("怕")
    expect(page.locator(".posts q", has_text="停电").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Data as CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as stream:
        days = {row["day"]: row for row in csv.DictReader(stream)}
    assert {day[:7] for day in days} == {"2024-01"}
    assert float(days["2024-01-10"]["fear_low"]) > 0.5


def test_every_view_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("/")
    for view in page.locator("nav[aria-label=Views] a").evaluate_all("links => links.map(a => a.href)"):
        page.goto(view)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view
    page.goto("/downloads")
    buttons = page.locator("main").get_by_role("link", name="Download").all()
    assert len(buttons) > 10
    assert max(box["x"] + box["width"] for box in (b.bounding_box() for b in buttons)) <= PHONE["width"]
