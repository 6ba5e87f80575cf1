import json

import pytest
from chromium import CHROMIUM, chromium, watched_page
from live_server import LiveServer
from scripts import write_script

TRAIN = """
print("<img src=x onerror=alert(1)> \\x1b[31mstarting\\x1b[0m")
report(descend(30))
"""
BROKEN = 'sys.exit("=1+1 <script>alert(1)</script>")'


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server with two commands, `train` and `broken`."""
    folder = tmp_path_factory.mktemp("site")
    config = ""
    for name, body in {"train": TRAIN, "broken": BROKEN}.items():
        argv, cwd = write_script(folder / name, body), str(folder / name)
        config += f"[commands.{name}]\nargv = {json.dumps(argv)}\ncwd = {json.dumps(cwd)}\n"
    with LiveServer(folder / "home", config) as server:
        yield server


# Not for the session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs chromium on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    """A page opened from the printed link. It must log no error, and ask no other host."""
    with watched_page(browser, site.url) as opened:
        opened.goto(site.link)
        yield opened
        assert opened.errors == []
        assert opened.strays == []
