import os

import pytest
from live_server import LiveServer
from postgres import Postgres, programs
from samples import commands_config

from halfstep.service.core import Service
from halfstep.service.home import Home

DATABASES = ["sqlite", "postgresql"]


@pytest.fixture(scope="session")
def postgres():
    if programs() is None:
        pytest.skip("needs PostgreSQL's initdb, and halfstep's postgres extra")
    with Postgres() as running:
        yield running


def new_database(request):
    return None if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture(params=DATABASES)
def database(request):
    """The URL of an empty PostgreSQL database, and then None for SQLite."""
    return new_database(request)


@pytest.fixture
def open_service(tmp_path, database):
    """Opens the test's home with no server, on each database in turn."""
    opened = []

    def open_it(config=""):
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home" / "config.toml").write_text(config)
        opened.append(Service(Home(tmp_path / "home"), database).prepared())
        return opened[-1]

    yield open_it
    for service in opened:
        service.close()


@pytest.fixture
def service(open_service):
    return open_service()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Starts one server for each database, when it is first wanted, and keeps it."""
    started = {}

    def server_for(kind, database):
        if kind not in started:
            folder = tmp_path_factory.mktemp(kind)
            limits = "workers = 2\n[limits]\nbody_mb = 1\nupload_mb = 4\n"
            config = limits + commands_config(folder / "project")
            started[kind] = LiveServer(folder / "home", config, database()).__enter__()
        return started[kind]

    yield server_for
    for server in started.values():
        server.__exit__()


def left_idle(server):
    yield server
    for state in ("queued", "running"):
        for job in server.client.jobs.list(state=state, limit=1000).jobs:
            server.client.jobs.cancel(job.id)


@pytest.fixture(params=DATABASES)
def server(request, servers):
    """A server that tests share, on each database in turn."""
    yield from left_idle(servers(request.param, lambda: new_database(request)))


@pytest.fixture
def site(servers):
    """The shared server on SQLite, for what has nothing to do with the database."""
    yield from left_idle(servers("sqlite", lambda: None))


@pytest.fixture
def work(tmp_path, monkeypatch):
    """An empty working folder for the command line, with a home of its own."""
    for name in [name for name in os.environ if name.startswith("HALFSTEP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HALFSTEP_HOME", str(tmp_path / "home"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"
