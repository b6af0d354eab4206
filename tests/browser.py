"""Headless Chromium, for tests that look at pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


def chromium_path():
    """Skips the test where there is no Chromium, except in CI, where it must be installed."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    return path


@contextmanager
def browser_page(width=1440, height=1000, **options):
    """A Playwright page, with a deadline that a loaded machine can meet."""
    path = chromium_path()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(180_000)
        yield page
