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


def take_refusals(page):
    """Chromium logs each refused request. Take those lines out of the page's errors."""
    refusals = [error for error in page.errors if error.startswith("Failed to load resource")]
    page.errors[:] = [error for error in page.errors if error not in refusals]
    return refusals


def shown_job(page, server):
    """The job that the page has gone to, once it has ended."""
    page.wait_for_url("**/#/jobs/*")
    return server.client.jobs.wait(page.url.rpartition("/")[2])


def open_job(page, server, spec):
    """Run a job by REST, and go to its page."""
    job = server.client.jobs.wait(server.client.jobs.submit(spec).id)
    page.goto(f"{server.url}/#/jobs/{job.id}")
    expect(page.get_by_role("heading", level=1)).to_have_text(spec["name"])
    wait_until_drawn(page)
    return job
