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
# Its curvature is its width, so its edge is 2/width.
WIDE = """
width, wd, x = int(sys.argv[2]), float(sys.argv[3]), [1.0, 1.0]
print("the width is", width)
for _ in range(40):
    print(f"loss={x[0] * x[0] + x[1] * x[1] + (wd - 3) ** 2 / 100}")
    x = [x[0] - lr * width * x[0], x[1] - lr * width * x[1] / 100]
"""
OFFERED = """
vary.wd = {low = 0.0, high = 10.0, current = 0}
vary.width = {low = 1, high = 512, current = 8}
"""
BROKEN = 'sys.exit("=1+1 <script>alert(1)</script>")'


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server with four commands. The gates of `slow` are its home's files."""
    folder = tmp_path_factory.mktemp("site")
    config = ""
    slow = SLOW.replace("GATES", repr(str(folder / "home")))
    for name, body in {"train": TRAIN, "broken": BROKEN, "slow": slow}.items():
        argv, cwd = write_script(folder / name, body), str(folder / name)
        config += f"[commands.{name}]\nargv = {json.dumps(argv)}\ncwd = {json.dumps(cwd)}\n"
    argv = json.dumps([*write_script(folder / "wide", WIDE), "{width}", "{wd}"])
    config += f"[commands.wide]\nargv = {argv}\ncwd = {json.dumps(str(folder / 'wide'))}{OFFERED}"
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
