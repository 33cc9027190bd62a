import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Chromium otherwise calls its maker at every start.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert found, "Chromium is not on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=[*OFFLINE, "--disable-gpu"], timeout=300_000)
        yield browser
        browser.close()
