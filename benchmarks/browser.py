"""A real Chromium, for the screenshot and the tests of the web pages."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, sync_playwright


@contextmanager
def chromium(*arguments: str) -> Iterator[Browser]:
    """The system's if it has one, else Playwright's own."""
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=installed, args=["--disable-quic", *arguments])) as browser,
    ):
        yield browser
