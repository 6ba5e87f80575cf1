"""How the page's time to draw grows with a study's trials, and with the number of jobs.

    python benchmarks/page.py

Real servers and headless Chromium. A time runs from the click, or from the start of loading the
page, to the frame after everything is drawn. Sizes take turns, and each time is a median.
"""

import secrets
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import select

from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.home import Home

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from chromium import chromium, watched_page
from live_server import LiveServer

ROUNDS = 7
SIZES = [(50, 100), (2000, 10_000)]
"""A study's trials, and all jobs."""

# Without a hash to go to, it times the load that is under way.
TIME = """async ([hash, selector, count]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const began = hash ? performance.now() : 0;
    if (hash) location.hash = hash;
    while (document.querySelectorAll(selector).length < count) await frame();
    await frame();
    await frame();
    return performance.now() - began;
}"""
STUDY_DRAWN = (".plot:has(.scatterlayer .trace)", 3)
LIST_DRAWN = ("tbody a[href^='#/jobs/']", 50)


def fill(server, trials, total):
    """Run a study, copy its row until there are `total` jobs, and return its id."""
    search = {"name": "random", "trials": trials, "low": 1e-6, "high": 1e-2, "refine": False}
    spec = {"problem": "rosenbrock", "search": search, "steps": 200}
    job = server.client.jobs.wait(server.client.jobs.submit(spec).id)
    assert job.result["trials"] == trials
    with Service.open(Home(server.home)) as service, service.db.write("fill") as connection:
        row = dict(connection.execute(select(jobs)).mappings().one())
        del row["number"], row["idempotency_key"]
        copies = [row | {"id": secrets.token_hex(6)} for _ in range(total - 1)]
        connection.execute(jobs.insert(), copies)
    return job.id


def times(page, url, place, drawn):
    """Milliseconds to draw `place` on a fresh load, and again on a click within the page."""
    page.goto("about:blank")
    page.goto(f"{url}/{place}", wait_until="commit")
    loaded = page.evaluate(TIME, [None, *drawn])
    page.evaluate(TIME, ["#/datasets", ".drop", 1])
    return loaded, page.evaluate(TIME, [place, *drawn])


def measure(stack, folder):
    browser, sites = stack.enter_context(chromium()), []
    for trials, total in SIZES:
        server = stack.enter_context(LiveServer(folder / f"home-{trials}"))
        page = stack.enter_context(watched_page(browser, server.url))
        page.goto(server.link)
        sites.append((page, server.url, fill(server, trials, total)))
    found = {"study": ([], []), "list": ([], [])}
    for _ in range(ROUNDS):
        for size, (page, url, job_id) in enumerate(sites):
            found["study"][size].append(times(page, url, f"#/jobs/{job_id}", STUDY_DRAWN))
            found["list"][size].append(times(page, url, "#/jobs", LIST_DRAWN))
    return found


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        found = measure(stack, Path(folder))
    about = {"study": "a study, 50 and 2,000 trials", "list": "the list, 100 and 10,000 jobs"}
    print("| view | reached by | small, ms | large, ms | ratio |\n|---|---|---|---|---|")
    for view, sizes in found.items():
        for index, way in enumerate(["loading the page", "a click"]):
            small, large = (statistics.median(pair[index] for pair in size) for size in sizes)
            print(f"| {about[view]} | {way} | {small:.0f} | {large:.0f} | {large / small:.2f} |")


if __name__ == "__main__":
    main()
