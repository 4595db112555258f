"""The explorer in Chromium, inside one real `emolex up`."""

import csv
import re

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from plugins.emolex_explorer.routes import ROUTERS
from tests.support.airflow import USER, Up, wait_until
from tests.support.odd_lexicons import FORMULA, MARKUP, SCRIPT_POST, odd_workspace

pytestmark = pytest.mark.scheduler


@pytest.fixture(scope="module")
def up(browser, tmp_path_factory):
    with Up(odd_workspace(tmp_path_factory.mktemp("up") / "home").home) as up:
        up.wait_for_output("Ctrl-C")
        yield up


@pytest.fixture(scope="module")
def logged_in(browser, up):
    return up.logged_in(browser)


@pytest.fixture(scope="module")
def building(logged_in):
    """A build of one month is triggered from the form, and runs while the explorer is in use."""
    logged_in.goto("/dags/emolex_build")
    logged_in.get_by_role("button", name=re.compile("^Trigger")).first.click()
    form = logged_in.get_by_role("dialog")
    form.locator("[name=element_date_from]").fill("2024-01-01")
    form.locator("[name=element_date_to]").fill("2024-01-31")
    form.get_by_role("button", name="Trigger", exact=True).click()
    expect(form).to_have_count(0)


@pytest.fixture
def page(logged_in, building, up):
    """Also checks that the explorer asks for nothing from another host."""
    asked = []

    def note(request):
        asked.append(request.url)

    logged_in.on("request", note)
    yield logged_in
    logged_in.remove_listener("request", note)
    assert [url for url in asked if url.startswith("http") and not url.startswith(up.url)] == []


@pytest.fixture
def explorer(page):
    frame = page.frame_locator("iframe")
    if "/plugin/emolex" in page.url:
        frame.get_by_role("link", name="emolex", exact=True).click()
    else:
        page.get_by_role("link", name="Lexicon", exact=True).click()
    expect(frame.get_by_role("heading", level=1)).to_contain_text("Chinese")
    return frame


def search(explorer, word):
    explorer.get_by_role("searchbox").fill(word)
    explorer.get_by_role("searchbox").press("Enter")
    expect(explorer.get_by_role("heading", level=1)).to_have_text(word)


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value


def test_an_anonymous_request_to_any_route_is_refused(up):
    routes = [route for router in ROUTERS for route in router.routes]
    assert len(routes) > 10
    for route in routes:
        for method in route.methods:
            assert requests.request(method, f"{up.url}/emolex{route.path}").status_code == 401, route.path
    for path in ("docs", "openapi.json", "static/explorer.js"):
        assert requests.get(f"{up.url}/emolex/{path}").status_code == 404


def test_a_word_is_searched_by_keyboard_and_has_an_address(page, explorer):
    explorer.get_by_role("link", name="emolex").focus()
    page.keyboard.press("/")
    page.keyboard.insert_text("傷心")
    page.keyboard.press("Enter")
    expect(explorer.get_by_role("heading", level=1)).to_have_text("伤心")
    expect(explorer.locator(".distribution > span").first).to_have_text("sadness")
    expect(explorer.locator(".posts mark").first).to_have_text("伤心")
    expect(page).to_have_url(re.compile(r"/word\?q="))
    page.reload()
    expect(explorer.get_by_role("heading", level=1)).to_have_text("伤心")


def test_a_text_is_scored_and_is_there_after_back(page, explorer):
    explorer.get_by_role("link", name="Score a text").click()
    explorer.get_by_label("Score a text").fill("</textarea><b>半夜停电，好害怕")
    explorer.get_by_label("Score a text").press("Control+Enter")
    explorer.locator(".token.pushes", has_text="害怕").click()
    expect(explorer.get_by_role("heading", level=1)).to_have_text("害怕")
    page.evaluate("history.back()")
    expect(explorer.locator("#verdict")).to_have_text("fear")
    expect(explorer.locator(".token.pushes", has_text="害怕")).to_contain_text("fear")
    expect(explorer.get_by_label("Score a text")).to_have_value("</textarea><b>半夜停电，好害怕")


def test_markup_in_a_post_or_a_term_stays_text(explorer):
    search(explorer, "心旷神怡")
    expect(explorer.locator(".posts q", has_text="script")).to_have_text(SCRIPT_POST)
    expect(explorer.locator("main script")).to_have_count(0)
    for term in (MARKUP, FORMULA):
        search(explorer, term)
        expect(explorer.locator(".distribution > span").first).to_have_text("anger")
        expect(explorer.locator("img")).to_have_count(0)


def test_a_formula_stays_text_in_what_is_downloaded(page, explorer):
    explorer.get_by_role("link", name="Downloads").click()
    table = downloaded(page, explorer.get_by_role("link", name="Download CSV"))
    assert re.fullmatch(r"emolex-zh-\d{4}-\w+\.csv", table.suggested_filename)
    with table.path().open(encoding="utf-8-sig", newline="") as stream:
        assert [row["term"] for row in csv.DictReader(stream) if FORMULA in row["term"]] == [f"'{FORMULA}"]
    with downloaded(page, explorer.get_by_role("link", name="Download Excel")).path().open("rb") as stream:
        rows = openpyxl.load_workbook(stream, read_only=True).active.iter_rows(max_col=1)
        assert next(cell for (cell,) in rows if cell.value == FORMULA).data_type == "s"


def test_the_report_is_shown_and_both_follow_the_theme_of_airflow(page, explorer):
    explorer.get_by_role("link", name="Report").click()
    report = explorer.frame_locator("iframe")
    expect(report.get_by_role("heading", name="For a methods section")).to_be_visible()
    saved = downloaded(page, explorer.get_by_role("link", name="Download the report"))
    assert "Chinese emotion lexicon" in saved.path().read_text("utf-8")
    for theme, background in (("dark", "rgb(13, 19, 34)"), ("light", "rgb(247, 248, 250)")):
        # As another tab would announce it; the browser's own preference stays light.
        page.evaluate(
            "newValue => dispatchEvent(new StorageEvent('storage', {key: 'theme', newValue}))", theme
        )
        for frame in (explorer, report):
            expect(frame.locator("body")).to_have_css("background-color", background)


def test_a_build_from_the_form_shows_up_beside_the_last(up, explorer):
    store = Releases(Workspace.at(up.home), "zh")
    wait_until(lambda: len(store.versions()) == 2, "the release of the window")
    explorer.get_by_role("link", name="Compare").click()
    expect(explorer.get_by_label("From: Release 2")).to_contain_text("2024-01-01 to 2024-01-31")
    expect(explorer.get_by_role("link", name=re.compile("^Only in release 1"))).to_be_visible()


def test_a_link_opens_the_release_that_it_names(page):
    page.goto("/plugin/emolex/emolex/?lang=en&release=starter")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_have_text("English emotion words")


@pytest.mark.parametrize("address", ["/plugin/emolex/emolex/score", "/emolex/score"])
def test_an_ended_login_leads_to_the_login_page_and_back(browser, up, address):
    page = up.logged_in(browser)
    page.goto(address)
    explorer = page.frame_locator("iframe") if "plugin" in address else page
    explorer.get_by_label("Score a text").fill("好害怕")
    link = explorer.get_by_role("link", name="Score a text")
    page.context.clear_cookies()
    link.click()
    page.locator("input[name=username]").fill(USER)
    page.locator("input[name=password]").fill(up.password)
    page.keyboard.press("Enter")
    expect(explorer.locator("#verdict")).to_have_text("fear")
    page.context.close()
