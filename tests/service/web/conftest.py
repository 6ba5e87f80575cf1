import json

import pytest
from chromium import CHROMIUM, chromium, watched_page
from live_server import LiveServer
from scripts import write_script

TRAIN = """
print("<img src=x onerror=alert(1)> \\x1b[31mstarting\\x1b[0m")
report(descend(30))
"""
# It trains half way, prints more than the page shows of a log, and waits twice for a file.
SLOW = """
def wait_for(name):
    sys.stdout.flush()
    while not os.path.exists(os.path.join(GATES, name)):
        time.sleep(0.05)

print("the first line")
for step, loss in enumerate(descend(40)):
    if step == 18:
        sys.stdout.flush()
        time.sleep(1)  # Progress is sent with a loss, twice a second at most.
    print(f"loss={loss}")
    if step % 4 == 3:
        print(f"val_acc={71 - loss}")
    if step == 19 and lr > 1e-6:
        print("filler\\n" * 40_000, "half way")
        wait_for("one")
        print("a later line")
        wait_for("two")
"""
BROKEN = 'sys.exit("=1+1 <script>alert(1)</script>")'


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server with the commands `train`, `broken` and `slow`, whose gates are its home's files."""
    folder = tmp_path_factory.mktemp("site")
    config = ""
    slow = SLOW.replace("GATES", repr(str(folder / "home")))
    for name, body in {"train": TRAIN, "broken": BROKEN, "slow": slow}.items():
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
