"""Headless Chromium, with pages that note their console errors and stay on their server."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
PATIENCE_MS = 60_000


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # No name resolves, so a page that asks for another host is noted and reaches nothing.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, origin, **options):
    """A page with `errors`, from its console, and `strays`, the requests that left `origin`."""
    with browser.new_context(**{"viewport": DESKTOP, **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.errors, page.strays = [], []
        own = (origin, "data:", "blob:")
        context.on("request", lambda sent: sent.url.startswith(own) or page.strays.append(sent.url))
        context.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        context.on("weberror", lambda event: page.errors.append(str(event.error)))
        yield page


def wait_until_drawn(page):
    """Wait for an answer, and for Plotly to have drawn each of its figures."""
    expect(page.locator(".answer h2")).to_be_visible()
    expect(page.locator(".plot:not(:has(.cartesianlayer .xtick))")).to_have_count(0)
