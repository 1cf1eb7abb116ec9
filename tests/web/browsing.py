"""The machine's own Chromium, headless and kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()
