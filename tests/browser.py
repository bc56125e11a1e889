"""A real browser for the pages that evenhand writes: Playwright, with Chromium from PATH."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def opened(path, **options):
    """The page at `path`. Fails on leaving if it had an error, opened a dialog or loaded anything."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    address, faults = Path(path).resolve().as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url))
        page.goto(address)
        yield page
    assert faults == []
