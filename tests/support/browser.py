"""Chromium, for the tests of pages. Import `browser` into a test file to use it."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.airflow import require

PATIENCE_MS = 60_000
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


# Not for the whole session: Playwright keeps an event loop running, which `asyncio.run` in other tests refuses.
@pytest.fixture(scope="module")
def browser():
    path = require(next(filter(None, map(shutil.which, BROWSERS)), None), "Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
